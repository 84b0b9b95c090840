"""`mien analyze`."""

import sys
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path

import click

from mien.cli import INTERRUPTED
from mien.cli.analyzer_options import (
    answers_option,
    max_pixels_option,
    max_side_option,
    min_face_option,
    min_score_option,
    models_option,
    threads_option,
)
from mien.cli.messages import counted, say, show_log, with_progress
from mien.cli.options import cropped_option, overwrite_option
from mien.drawing.crop_styles import FILE_FORMATS, USUAL_SIZES, Cropping
from mien.errors import UsageError, needs_extra
from mien.media.limits import MAX_PIXELS
from mien.results import Result


@click.command()
@click.argument("paths", nargs=-1, metavar="PATH...", help="Pictures, videos or folders.")
@click.option(
    "--output",
    "-o",
    type=Path,
    metavar="FILE",
    help="Write .jsonl, .csv, .parquet, .coco.json, .html, or a .txt of paths.",
)
@click.option("--draw", type=Path, metavar="DIR", help="Save each input with its faces marked.")
@click.option("--crops", type=Path, metavar="DIR", help="Save each face, aligned.")
@click.option(
    "--crop-size",
    type=int,
    metavar="PX",
    help="A crop's side. Default: 256, 112 or 1024, by style.",
)
@click.option(
    "--crop-style",
    type=click.Choice(list(USUAL_SIZES)),
    default="mien",
    help="Where the face lies in a crop.",
)
@click.option(
    "--crop-format", type=click.Choice(FILE_FORMATS), default="jpg", help="A crop's file."
)
@click.option("--xmp", is_flag=True, help="Write each picture's faces into a sidecar beside it.")
@click.option("--where", metavar="EXPR", help='Keep only faces that match, as in "smiling > 0.8".')
@answers_option
@models_option
@cropped_option
@min_score_option
@min_face_option
@max_side_option
@max_pixels_option(MAX_PIXELS)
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
    crop_size: int | None,
    crop_style: str,
    crop_format: str,
    xmp: bool,
    where: str | None,
    answers: str,
    model: tuple[Path, ...],
    cropped: bool,
    min_score: float,
    min_face: float,
    max_side: int | None,
    max_pixels: int,
    fps: float | None,
    summary: Path | None,
    files_from: str | None,
    threads: int | None,
    cluster: str | None,
    resume: bool,
    overwrite: bool,
) -> None:
    """Describe every face. Landmarks, attributes, expression, age, sex, pose, eyes, quality."""
    if not paths and files_from is None:
        raise UsageError("name a picture, a video or a folder, or pass --files-from")
    from mien.analysis.analyzer import Analyzer
    from mien.batch.destinations import Destinations
    from mien.batch.executor import Executor, LocalExecutor
    from mien.batch.job import Job
    from mien.batch.run import Run
    from mien.media.picture import take_over_pillow

    take_over_pillow()
    analyzer = Analyzer(
        answers=answers,
        models=model,
        threads=threads,
        cropped=cropped,
        min_score=min_score,
        min_face=min_face,
        max_side=max_side,
        max_pixels=max_pixels,
        fps=fps,
    )
    given = chain(paths, () if files_from is None else _listed_paths(files_from))
    cropping = Cropping(crop_style, crop_size, crop_format)
    to = Destinations(output, draw, crops, where, overwrite, resume, summary, cropping, xmp)
    if cluster is None:
        executor: Executor = LocalExecutor(Job(analyzer, to))
    else:
        with needs_extra("cluster", "--cluster"):
            from mien.batch.cluster.executor import DaskExecutor
        show_log()
        executor = DaskExecutor(Job(analyzer, to), cluster)
    with Run(given, executor) as run:
        total, is_long = run.worklist.total, run.worklist.has_video or cluster
        position = (lambda: executor.done) if is_long else None
        if executor.has_older_answers:
            say("the rows that Mien 0.2.0 finished keep its answers; --overwrite makes them anew")
        if to.is_gallery and not where:
            _warn_of_a_full_gallery(total)
        try:
            results = with_progress(executor.results(), total, int(executor.done), position)
            with closing(results):
                _deliver(_telling_errors(results), analyzer.answers, to_stdout=output is None)
            run.write_outputs()
        except KeyboardInterrupt:
            say("stopped; add --resume to go on" if output else "stopped")
            sys.exit(INTERRUPTED)
        executor.tally["absent"] = run.worklist.count_absent()
        say("; ".join(filter(None, [*_outcome(executor.tally, where), run.passed_over])))
    sys.exit(1 if executor.tally["failed"] else 0)


def _listed_paths(listing: str) -> Iterator[str]:
    source = sys.stdin.fileno() if listing == "-" else listing
    with open(source, encoding="utf-8-sig", errors="surrogateescape") as lines:
        yield from (line.removesuffix("\n") for line in lines if line.strip())


def _warn_of_a_full_gallery(inputs: int) -> None:
    from mien.web.gallery import MAX_FACES

    if inputs > MAX_FACES:
        say(f"a gallery shows only the first {MAX_FACES:,} faces; --where chooses which")


def _telling_errors(results: Iterable[Result | None]) -> Iterator[Result]:
    for result in filter(None, results):
        if result.error:
            say(f"{result.source}: {result.error}")
        yield result


def _deliver(results: Iterable[Result], answers: Collection[str], to_stdout: bool) -> None:
    from mien.tables.writing import json_line

    if to_stdout and sys.stdout.isatty():
        from mien.tables.terminal import print_table

        print_table(results, answers)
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
        "absent": "can no longer be found, and their rows are kept (--overwrite drops them)",
        "sidecars written": "with a new sidecar",
        "sidecars left alone": "with an existing sidecar, which is left alone",
        "not shown": "faces are past the gallery's limit, and only in the journal",
    }
    return [
        f"{faces} in {' and '.join(places) or '0 pictures'}",
        *(f"{tally[kind]:,} {remark}" for kind, remark in remarks.items() if tally[kind]),
    ]
