"""`mien evaluate`."""

import sys
from pathlib import Path

import click

from mien.cli.messages import with_progress
from mien.cli.options import (
    as_json_option,
    check_output,
    cropped_option,
    data_argument,
    overwrite_option,
    report_option,
)
from mien.errors import needs_extra


@click.command()
@data_argument
@click.option(
    "--model", type=Path, metavar="FILE", help="A model file. Default: the shipped networks."
)
@click.option(
    "--split", metavar="S", help="train, val, test or all. Default: test, if the data has it."
)
@click.option(
    "--by",
    multiple=True,
    metavar="COLUMN",
    help="Break each figure down by a column, or by two crossed as A+B. Repeatable.",
)
@cropped_option
@report_option
@as_json_option
@overwrite_option
def evaluate(
    data: Path,
    model: Path | None,
    split: str | None,
    by: tuple[str, ...],
    cropped: bool,
    report: Path | None,
    as_json: bool,
    overwrite: bool,
) -> None:
    """Show how far a model can be trusted on labelled pictures."""
    check_output(report, ".html", overwrite)
    with needs_extra("learn", "mien evaluate"):
        from mien.cli.audits import show_audit
        from mien.evaluation.evaluate import evaluate
        from mien.media.picture import take_over_pillow

    take_over_pillow()
    audit = evaluate(data, model, split=split, by=by, cropped=cropped, progress=with_progress)
    sys.exit(show_audit(audit, report, as_json))
