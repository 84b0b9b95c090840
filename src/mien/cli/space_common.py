"""What the commands of `mien space` share."""

import json
import sys
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mien.cli.messages import say, say_first, with_progress
from mien.errors import needs_extra
from mien.text import printable

if TYPE_CHECKING:
    from PIL import Image

    from mien.space.reading import FaceReader

photos_argument = click.argument(
    "data", type=Path, metavar="DATA", help="A folder of photos, a CSV file, or a known data set."
)
png_option = click.option(
    "--output", "-o", type=Path, required=True, metavar="OUT.png", help="The picture to write."
)
seed_option = click.option(
    "--seed",
    type=click.IntRange(0, 2**32 - 1),
    default=0,
    metavar="N",
    help="Seeds the random choices.",
)


def linear_extra() -> AbstractContextManager[None]:
    return needs_extra("learn", "mien space")


@contextmanager
def reading(cropped: bool) -> Iterator["FaceReader"]:
    """Name the photos that were left out, and end with status 1 if one of them was faulty."""
    from mien.media.picture import take_over_pillow
    from mien.space.reading import FaceReader

    take_over_pillow()
    reader = FaceReader(cropped, with_progress)
    try:
        yield reader
    finally:
        say_first([f"left out {item}" for item in reader.left_out])
    if not all(item.missed for item in reader.left_out):
        sys.exit(1)


def write(picture: "Image.Image", path: Path) -> None:
    from mien.space.stimuli import write_picture

    write_picture(picture, path)
    say(f"wrote {path}")


def show(figures: Mapping[str, Any], as_json: bool) -> None:
    """One line of JSON or, on a terminal, one row a figure."""
    if as_json or not sys.stdout.isatty():
        print(json.dumps(figures))
        return
    for name, figure in figures.items():
        if isinstance(figure, dict):
            figure = "{value:.1%} (95% interval {low:.1%} to {high:.1%})".format(**figure)
        print(f"{name.replace('_', ' '):{max(map(len, figures))}}  {printable(str(figure))}")
