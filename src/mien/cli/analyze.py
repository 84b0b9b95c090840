"""`mien analyze`."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from mien.analysis.settings import MIN_FACE, MIN_SCORE
from mien.cli.analyzer_options import MaxSide, MinFace, MinScore, Models, Threads
from mien.cli.messages import counted, say, show_log, with_progress
from mien.cli.options import Cropped, Overwrite
from mien.errors import UsageError, needs_extra
from mien.results import Result


def analyze(
    paths: Annotated[
        list[str] | None,
        Argument(metavar="PATH...", help="Pictures, videos or folders.", show_default=False),
    ] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Write .jsonl, .csv, .parquet or .html."),
    ] = None,
    draw: Annotated[
        Path | None, Option(metavar="DIR", help="Save each input with its faces marked.")
    ] = None,
    crops: Annotated[Path | None, Option(metavar="DIR", help="Save each face, aligned.")] = None,
    where: Annotated[
        str | None,
        Option(metavar="EXPR", help='Keep only faces that match, as in "smiling > 0.8".'),
    ] = None,
    model: Models = None,
    cropped: Cropped = False,
    min_score: MinScore = MIN_SCORE,
    min_face: MinFace = MIN_FACE,
    max_side: MaxSide = None,
    fps: Annotated[
        float | None,
        Option(metavar="N", help="Frames to describe in each second of a video. Default: all."),
    ] = None,
    summary: Annotated[
        Path | None, Option(metavar="OUT.csv", help="Write one row for each video and track.")
    ] = None,
    files_from: Annotated[
        str | None,
        Option(metavar="FILE", help="Read paths from a file, one a line; - is standard input."),
    ] = None,
    threads: Threads = None,
    cluster: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Spread the work over a Dask scheduler; local starts one."),
    ] = None,
    resume: Annotated[bool, Option("--resume", help="Go on from an earlier run with -o.")] = False,
    overwrite: Overwrite = False,
) -> None:
    """Describe every face: box, landmarks, 40 attributes, expression, age and sex."""
    if not paths and files_from is None:
        raise UsageError("name a picture, a video or a folder, or pass --files-from")
    from mien.analysis.analyzer import Analyzer
    from mien.media.picture import take_over_pillow
    from mien.output.destinations import Destinations
    from mien.output.run import Run

    take_over_pillow()
    analyzer = Analyzer(
        models=model or (),
        threads=threads,
        cropped=cropped,
        min_score=min_score,
        min_face=min_face,
        max_side=max_side,
        fps=fps,
    )
    given = chain(paths or (), () if files_from is None else _listed_paths(files_from))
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
            raise typer.Exit(130) from None
        say("; ".join(filter(None, [*_outcome(run.tally, where), run.passed_over])))
    raise typer.Exit(1 if run.tally["failed"] else 0)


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
