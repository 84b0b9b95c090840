"""`mien blur`."""

import sys
from collections import Counter
from contextlib import closing
from pathlib import Path

import click

from mien.analysis.settings import BLUR_MIN_SCORE
from mien.cli import INTERRUPTED
from mien.cli.analyzer_options import threads_option
from mien.cli.messages import counted, say, with_progress
from mien.cli.options import check_output, overwrite_option


@click.command()
@click.argument(
    "paths", nargs=-1, required=True, metavar="PATH...", help="Pictures, videos or folders."
)
@click.option(
    "--output", "-o", type=Path, required=True, metavar="DIR", help="Where the copies go."
)
@click.option(
    "--style",
    type=click.Choice(["blur", "mosaic", "solid"]),
    default="blur",
    help="What takes a face's place.",
)
@click.option(
    "--review",
    type=Path,
    metavar="OUT.html",
    help="Write a page of the copies, the doubtful first.",
)
@click.option(
    "--min-score",
    default=BLUR_MIN_SCORE,
    metavar="P",
    help="Hide whatever is this likely to be a face.",
)
@threads_option
@click.option("--resume", is_flag=True, help="Go on from an earlier run with the same -o.")
@overwrite_option
def blur(
    paths: tuple[str, ...],
    output: Path,
    style: str,
    review: Path | None,
    min_score: float,
    threads: int | None,
    resume: bool,
    overwrite: bool,
) -> None:
    """Copy pictures and videos with their faces hidden. Some are missed, so look at the result."""
    from mien.analysis.analyzer import Analyzer
    from mien.batch.blur.job import BlurJob
    from mien.batch.blur.mirror import Mirror
    from mien.batch.blur.run import BlurRun
    from mien.media.picture import take_over_pillow

    take_over_pillow()
    check_output(review, ".html", overwrite or resume)
    analyzer = Analyzer(answers=["box"], min_score=min_score, threads=threads)
    job = BlurJob(analyzer, Mirror(paths, output), style)
    with BlurRun(paths, job, review, overwrite, resume) as run:
        try:
            results = with_progress(
                run.results(), run.worklist.total, int(run.done), lambda: run.done
            )
            with closing(results):
                for failure in filter(None, results):
                    say(f"{failure.source}: {failure.error}")
            run.write_review()
        except KeyboardInterrupt:
            say("stopped; add --resume to go on")
            sys.exit(INTERRUPTED)
        say("; ".join(filter(None, [*_outcome(run.tally, output), run.finder.report()])))
    sys.exit(1 if run.tally["failed"] else 0)


def _outcome(tally: Counter[str], output: Path) -> list[str]:
    kinds = [counted(tally[f"{kind}s"], kind) for kind in ("picture", "video") if tally[f"{kind}s"]]
    remarks = {
        "faceless": "with no face found",
        "failed": "failed, and not copied",
        "earlier": "done earlier",
    }
    return [
        f"wrote {' and '.join(kinds) or 'nothing'} to {output}",
        *(f"{tally[kind]:,} {remark}" for kind, remark in remarks.items() if tally[kind]),
    ]
