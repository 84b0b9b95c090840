"""`mien export`."""

from pathlib import Path

import click

from mien.cli.messages import counted, say
from mien.cli.options import check_output, overwrite_option
from mien.errors import UsageError, needs_extra
from mien.files import replacing


@click.command()
@click.argument(
    "model", type=Path, metavar="MODEL", help="A model from mien train --method pixel-boost."
)
@click.option("--c", "header", type=Path, metavar="OUT.h", help="The C header to write.")
@click.option(
    "--comparisons",
    type=int,
    metavar="N",
    help="Keep the first N comparisons of each label. Default: all.",
)
@click.option(
    "--pairs",
    type=Path,
    metavar="OUT.png",
    help="Draw the first label's pixel pairs on the mean face.",
)
@overwrite_option
def export(
    model: Path, header: Path | None, comparisons: int | None, pairs: Path | None, overwrite: bool
) -> None:
    """Write a pixel-boost model as C for microcontrollers. It is C99, with integers only."""
    if not (header or pairs):
        raise UsageError("name what to write: --c OUT.h, --pairs OUT.png, or both")
    check_output(header, ".h", overwrite)
    check_output(pairs, ".png", overwrite)
    with needs_extra("learn", "mien export"):
        from mien.methods.pixel_boost import PixelBoost
        from mien.methods.pixel_boost.header import c_header

    fitted = PixelBoost.load(model)
    if comparisons is not None:
        fitted = fitted.truncated(comparisons)
    if header:
        with replacing(header) as partial:
            partial.write_text(c_header(fitted, header.stem), encoding="ascii")
        say(f"wrote {header}, with {counted(fitted.comparisons, 'comparison')}")
    if pairs:
        with replacing(pairs) as partial:
            fitted.draw_pairs().save(partial, "PNG")
        say(f"wrote {pairs}")
