"""`mien space average` and `mien space morph`, which need no fitted space."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mien.cli.messages import counted, say, with_progress
from mien.cli.options import Cropped, Overwrite, check_output
from mien.cli.space_common import Photos, Png, linear_extra, reading, write
from mien.errors import UsageError

Size = Annotated[int, Option(metavar="PX", min=32, max=2048, help="The picture's side.")]
Oval = Annotated[bool, Option("--oval", help="Show only an oval of the face, on grey.")]


def average(
    data: Photos,
    output: Png,
    name: Annotated[
        str | None,
        Option("--class", metavar="NAME", help="Only this class, yes/no label or LABEL=CLASS."),
    ] = None,
    size: Size = 512,
    oval: Oval = False,
    cropped: Cropped = False,
    overwrite: Overwrite = False,
) -> None:
    """Blend the faces of a folder, or of one class."""
    check_output(output, ".png", overwrite)
    with linear_extra():
        from mien.datasets import read_photos
        from mien.space import blending, classes

    dataset = read_photos(data)
    if name is not None:
        key = classes.choose_in(dataset, name)
        dataset = dataset.take(classes.sides(dataset, key) == 1)
        say(f"{key} has {counted(len(dataset), 'picture')}")
    with reading(cropped) as reader:
        write(blending.average(dataset, size, oval, reader), output)


def morph(
    first: Annotated[Path, Argument(metavar="A", help="The photo to start from.")],
    second: Annotated[Path, Argument(metavar="B", help="The photo to end at.")],
    output: Annotated[
        Path, Option("--output", "-o", metavar="DIR", help="The folder for the PNGs and the GIF.")
    ],
    steps: Annotated[
        int, Option(metavar="N", min=2, max=1000, help="How many pictures, with both ends.")
    ] = 11,
    shape_only: Annotated[bool, Option("--shape-only", help="Keep A's texture.")] = False,
    texture_only: Annotated[bool, Option("--texture-only", help="Keep A's shape.")] = False,
    size: Size = 512,
    oval: Oval = False,
    cropped: Cropped = False,
    overwrite: Overwrite = False,
) -> None:
    """Turn one face into another, in even steps."""
    if shape_only and texture_only:
        raise UsageError("choose --shape-only or --texture-only, not both")
    with linear_extra():
        from mien.space import blending, stimuli

    for path in (*stimuli.morph_files(output), output / stimuli.ANIMATION):
        check_output(path, path.suffix, overwrite)
    with reading(cropped) as reader:
        pictures = blending.morph(
            first,
            second,
            steps,
            "shape" if shape_only else "texture" if texture_only else None,
            size,
            oval,
            reader,
        )
        stimuli.write_morph(with_progress(pictures, steps), output)
    say(f"wrote {steps} pictures and {stimuli.ANIMATION} to {output}")
