"""The options of an `Analyzer`, which `analyze` and `serve` share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from mien.analysis.settings import MIN_FACE, MIN_SCORE
from mien.results.face import ANSWER_CHOICES, DEFAULT_ANSWERS

answers_option = click.option(
    "--answers",
    default=",".join(name for name in ANSWER_CHOICES if name in DEFAULT_ANSWERS),
    metavar="NAMES",
    help=f"Compute only these, of {', '.join(ANSWER_CHOICES)}.",
)
models_option = click.option(
    "--model",
    type=Path,
    multiple=True,
    metavar="FILE",
    help="Add the answers of a model from mien train. Repeatable.",
)
min_score_option = click.option(
    "--min-score",
    type=float,
    default=MIN_SCORE,
    metavar="P",
    help="The least probability that a detection is a face.",
)
min_face_option = click.option(
    "--min-face", type=float, default=MIN_FACE, metavar="PX", help="The least size of a face."
)
max_side_option = click.option(
    "--max-side",
    type=int,
    metavar="PX",
    help="Seek faces at this size, not at 640 and finer where needed.",
)
threads_option = click.option(
    "--threads", type=int, metavar="N", help="Pictures at once. Default: every usable core."
)


def max_pixels_option(default: int) -> Callable[[Any], Any]:
    return click.option(
        "--max-pixels", default=default, metavar="N", help="Refuse a picture with more pixels."
    )
