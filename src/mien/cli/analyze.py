"""`mien analyze`."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path

import click

from mien.cli.analyzer_options import (
    max_side_option,
    min_face_option,
    min_score_option,
    models_option,
    threads_option,
)
from mien.cli.messages import counted, say, show_log, with_progress
from mien.cli.options import cropped_option, overwrite_option
from mien.errors import UsageError, needs_extra
from mien.results import Result


@click.command()
@click.argument("paths", nargs=-1, metavar="PATH...", help="Pictures, videos or folders.")
@click.option(
    "--output", "-o", type=Path, metavar="FILE", help="Write .jsonl, .csv, .parquet or .html."
)
@click.option("--draw", type=Path, metavar="DIR", help="Save each input with its faces marked.")
@click.option("--crops", type=Path, metavar="DIR", help="Save each face, aligned.")
@click.option("--where", metavar="EXPR", help='Keep only faces that match, as in "smiling > 0.8".')
@models_option
@cropped_option
@min_score_option
@min_face_option
@max_side_option
@click.option(
    "--fps",
    type=float,
    metavar="N",
    help="Frames to describe in each second of a video. Default: all.",
)
@click.option(
    "--summary", type=Path, metavar="OUT.csv", help="Write one row for each video and track."
)
@click.option(
    "--files-from", metavar="FILE", help="Read paths from a file, one a line; - is standard input."
)
@threads_option
@click.option(
    "--cluster", metavar="ADDRESS", help="Spread the work over a Dask scheduler; local starts one."
)
@click.option("--resume", is_flag=True, help="Go on from an earlier run with -o.")
@overwrite_option
def analyze(
    paths: tuple[str, ...],
    output: Path | None,
    draw: Path | None,
    crops: Path | None,
    where: str | None,
    model: tuple[Path, ...],
    cropped: bool,
    min_score: float,
    min_face: float,
    max_side: int | None,
    fps: float | None,
    summary: Path | None,
    files_from: str | None,
    threads: int | None,
    cluster: str | None,
    resume: bool,
    overwrite: bool,
) -> None:
    """Describe every face. Box, landmarks, 40 attributes, expression, age and sex."""
    if not paths and files_from is None:
        raise UsageError("name a picture, a video or a folder, or pass --files-from")
    from mien.analysis.analyzer import Analyzer
    from mien.media.picture import take_over_pillow
    from mien.output.destinations import Destinations
    from mien.output.run import Run

    take_over_pillow()
    analyzer = Analyzer(
        models=model,
        threads=threads,
        cropped=cropped,
        min_score=min_score,
        min_face=min_face,
        max_side=max_side,
        fps=fps,
    )
    given = chain(paths, () if files_from is None else _listed_paths(files_from))
    to = Destinations(output, draw, crops, where, overwrite, resume, summary)
    if cluster is None:
        run = Run(analyzer, given, to)
    else:
        with needs_extra("cluster", "--cluster"):
            from mien.cluster.run import ClusterRun
        show_log()
        run = ClusterRun(analyzer, given, to, cluster)
    with run:
        total, is_long = run.worklist.total, run.worklist.has_video or cluster
        position = (lambda: run.done) if is_long else None
        if to.is_gallery and not where:
            _warn_of_a_full_gallery(total)
        try:
            with closing(with_progress(run.results(), total, int(run.done), position)) as done:
                _deliver(_telling_errors(done), to_stdout=output is None)
            run.write_output()
        except KeyboardInterrupt:
            say("stopped; add --resume to go on" if output else "stopped")
            sys.exit(130)
        say("; ".join(filter(None, [*_outcome(run.tally, where), run.passed_over])))
    sys.exit(1 if run.tally["failed"] else 0)


def _listed_paths(listing: str) -> Iterator[str]:
    source = sys.stdin.fileno() if listing == "-" else listing
    with open(source, encoding="utf-8-sig", errors="surrogateescape") as lines:
        yield from (line.removesuffix("\n") for line in lines if line.strip())


def _warn_of_a_full_gallery(inputs: int) -> None:
    from mien.output.gallery import MAX_FACES

    if inputs > MAX_FACES:
        say(f"a gallery shows only the first {MAX_FACES:,} faces; --where chooses which")


def _telling_errors(results: Iterable[Result | None]) -> Iterator[Result]:
    for result in filter(None, results):
        if result.error:
            say(f"{result.source}: {result.error}")
        yield result


def _deliver(results: Iterable[Result], to_stdout: bool) -> None:
    from mien.output.tables import json_line

    if to_stdout and sys.stdout.isatty():
        from mien.output.terminal import print_table

        print_table(results)
        return
    for result in results:
        if to_stdout:
            print(json_line(result), end="", flush=True)


def _outcome(tally: Counter[str], where: str | None) -> list[str]:
    faces = counted(tally["faces"], "matching face" if where else "face")
    places = [counted(tally["pictures"], "picture")] if tally["pictures"] else []
    if tally["videos"]:
        places.append(f"{counted(tally['frames'], 'frame')} of {counted(tally['videos'], 'video')}")
    remarks = {
        "failed": "could not be read",
        "earlier": "done earlier",
        "not shown": "faces are past the gallery's limit, and only in the journal",
    }
    return [
        f"{faces} in {' and '.join(places) or '0 pictures'}",
        *(f"{tally[kind]:,} {remark}" for kind, remark in remarks.items() if tally[kind]),
    ]
