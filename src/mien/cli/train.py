"""`mien train`."""

import sys
from pathlib import Path
from typing import Any

import click

from mien.cli.messages import say, show_log, with_progress
from mien.cli.options import (
    as_json_option,
    check_output,
    cropped_option,
    data_argument,
    device_option,
    overwrite_option,
    report_option,
)
from mien.errors import UsageError, needs_extra
from mien.methods import METHODS, method_named

_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@click.command()
@data_argument
@click.option(
    "--output",
    "-o",
    type=Path,
    required=True,
    metavar="MODEL.onnx",
    help="The model file to write.",
)
@click.option("--method", default="head", metavar="|".join(METHODS), help="How to learn.")
@click.option("--labels", metavar="NAME,...", help="The labels to learn. Default: all.")
@click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="NAME=VALUE",
    help="A setting of the method. Repeatable.",
)
@cropped_option
@click.option("--cross-validate", is_flag=True, help="Measure on every face, which takes six fits.")
@click.option("--seed", default=0, metavar="N", help="Seeds the split and the training.")
@device_option
@report_option
@as_json_option
@click.option("--resume", is_flag=True, help="Go on from a stopped run.")
@overwrite_option
def train(
    data: Path,
    output: Path,
    method: str,
    labels: str | None,
    settings: tuple[str, ...],
    cropped: bool,
    cross_validate: bool,
    seed: int,
    device: str | None,
    report: Path | None,
    as_json: bool,
    resume: bool,
    overwrite: bool,
) -> None:
    """Learn your own labels. The model file serves mien analyze --model."""
    estimator = method_named(method)(cropped=cropped, seed=seed)
    with needs_extra("learn", "mien train"):
        from mien.cli.audits import show_audit
        from mien.media.picture import take_over_pillow
        from mien.methods.train import checkpoints_of, train

    stopped = checkpoints_of(output).exists()
    check_output(output, ".onnx", overwrite or (resume and stopped))
    check_output(report, ".html", overwrite or (resume and stopped))
    if stopped and not (resume or overwrite):
        raise UsageError(
            f"{checkpoints_of(output)} holds a stopped run; pass --resume or --overwrite"
        )
    defaults = estimator.get_params()
    # A method with no such setting runs on the CPU anyway.
    placed = [f"device={device}"] if device and (device != "cpu" or "device" in defaults) else []
    estimator.set_params(**dict(_setting(text, defaults) for text in [*placed, *settings]))
    take_over_pillow()
    show_log()
    names = [name for name in (labels or "").split(",") if name.strip()]
    card, audit = train(
        data,
        output,
        estimator,
        labels=names,
        cross_validate=cross_validate,
        resume=resume,
        progress=with_progress,
    )
    status = show_audit(audit, report, as_json, terms=card.terms)
    say(f"wrote {output}" + (f"; its terms: {'; '.join(card.terms)}" if card.terms else ""))
    sys.exit(status)


def _setting(text: str, defaults: dict[str, Any]) -> tuple[str, Any]:
    """A name, and its value in the type of its default."""
    name, _, value = map(str.strip, text.partition("="))
    name = name.replace("-", "_")
    if name not in defaults:
        raise UsageError(f"this method has no setting {name!r}; it has {', '.join(defaults)}")
    kind = type(defaults[name])
    try:
        return name, _BOOLEANS[value.lower()] if kind is bool else kind(value)
    except (KeyError, ValueError) as error:
        raise UsageError(f"{name} takes a value like {defaults[name]}, not {value!r}") from error
