"""`mien space average` and `mien space morph`, which need no fitted space."""

from pathlib import Path

import click

from mien.cli.messages import counted, say, with_progress
from mien.cli.options import check_output, cropped_option, overwrite_option
from mien.cli.space_common import linear_extra, photos_argument, png_option, reading, write
from mien.errors import UsageError

size_option = click.option(
    "--size", type=click.IntRange(32, 2048), default=512, metavar="PX", help="The picture's side."
)
oval_option = click.option("--oval", is_flag=True, help="Show only an oval of the face, on grey.")
grey_option = click.option("--grey", is_flag=True, help="Write shades of grey.")


@click.command()
@photos_argument
@png_option
@click.option(
    "--class", "name", metavar="NAME", help="Only this class, yes/no label or LABEL=CLASS."
)
@size_option
@oval_option
@grey_option
@cropped_option
@overwrite_option
def average(
    data: Path,
    output: Path,
    name: str | None,
    size: int,
    oval: bool,
    grey: bool,
    cropped: bool,
    overwrite: bool,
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
        write(blending.average(dataset, size, oval, reader, grey=grey), output)


@click.command()
@click.argument("first", type=Path, metavar="A", help="The photo to start from.")
@click.argument("second", type=Path, metavar="B", help="The photo to end at.")
@click.option(
    "--output",
    "-o",
    type=Path,
    required=True,
    metavar="DIR",
    help="The folder for the PNGs, the CSV and the GIF.",
)
@click.option(
    "--steps",
    type=click.IntRange(2, 1000),
    default=11,
    metavar="N",
    help="How many pictures, with both ends.",
)
@click.option("--shape-only", is_flag=True, help="Keep A's texture.")
@click.option("--texture-only", is_flag=True, help="Keep A's shape.")
@click.option(
    "--match-luminance", is_flag=True, help="Give every picture the same luminance and contrast."
)
@size_option
@oval_option
@grey_option
@cropped_option
@overwrite_option
def morph(
    first: Path,
    second: Path,
    output: Path,
    steps: int,
    shape_only: bool,
    texture_only: bool,
    match_luminance: bool,
    size: int,
    oval: bool,
    grey: bool,
    cropped: bool,
    overwrite: bool,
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
            grey=grey,
            match_luminance=match_luminance,
        )
        stimuli.write_morph(with_progress(pictures, steps), output)
    say(f"wrote {steps} pictures, {stimuli.LEVELS} and {stimuli.ANIMATION} to {output}")
