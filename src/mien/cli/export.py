"""`mien export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mien.cli.messages import counted, say
from mien.cli.options import Overwrite, check_output
from mien.errors import UsageError, needs_extra
from mien.files import replacing


def export(
    model: Annotated[
        Path, Argument(metavar="MODEL", help="A model from mien train --method pixel-boost.")
    ],
    header: Annotated[
        Path | None, Option("--c", metavar="OUT.h", help="The C header to write.")
    ] = None,
    comparisons: Annotated[
        int | None,
        Option(metavar="N", help="Keep the first N comparisons of each label. Default: all."),
    ] = None,
    pairs: Annotated[
        Path | None,
        Option(metavar="OUT.png", help="Draw the first label's pixel pairs on the mean face."),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a pixel-boost model as C99 for microcontrollers: integers only, no dependencies."""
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
