"""`mien space`: the commands that take a face space."""

from pathlib import Path
from typing import Literal

import click

from mien.cli.messages import say
from mien.cli.options import as_json_option, check_output, cropped_option, overwrite_option
from mien.cli.space_blends import average, morph
from mien.cli.space_common import linear_extra, png_option, reading, seed_option, show, write
from mien.cli.space_fit import fit
from mien.errors import UsageError

space = click.Group("space", help="Model, reconstruct, generate and morph faces.")

space_argument = click.argument(
    "space", type=Path, metavar="SPACE", help="A file from mien space fit."
)
class_name_option = click.option(
    "--label", metavar="NAME", help="A two-class label, a class, or LABEL=CLASS."
)


space.add_command(fit)


@space.command()
@space_argument
@click.argument("data", type=Path, metavar="PHOTO|DATA", help="One photo, or many.")
@png_option
@click.option(
    "--count", type=click.IntRange(1), default=20, metavar="N", help="How many faces to show."
)
@cropped_option
@as_json_option
@overwrite_option
def reconstruct(
    space: Path, data: Path, output: Path, count: int, cropped: bool, as_json: bool, overwrite: bool
) -> None:
    """Rebuild faces, and measure the error. Of data with a test split, it takes that."""
    check_output(output, ".png", overwrite)
    with linear_extra():
        from mien.datasets import read_photos
        from mien.space import sheets, storage

    model, dataset = storage.load(space), read_photos(data)
    dataset = dataset.split("test") or dataset
    sheets.check_sheet(2 * min(count, len(dataset)), model.mask_.shape)
    with reading(cropped) as reader:
        faces = reader.faces(dataset, *model.layout)
        shown = faces[:count]
        pairs = {"original": shown.pictures, "rebuilt": model.reconstruct(shown).pictures}
        write(sheets.comparison(pairs), output)
        errors = {name: round(error, 6) for name, error in model.errors(faces).items()}
        show({"faces": len(faces), **errors}, as_json)


@space.command()
@space_argument
@png_option
@click.option("--count", type=click.IntRange(1), default=20, metavar="N", help="How many faces.")
@seed_option
@overwrite_option
def sample(space: Path, output: Path, count: int, seed: int, overwrite: bool) -> None:
    """Generate new faces."""
    check_output(output, ".png", overwrite)
    with linear_extra():
        from mien.space import sheets, storage

    model = storage.load(space)
    sheets.check_sheet(count, model.mask_.shape)
    write(sheets.grid(model.sample(count, seed).pictures), output)


@space.command()
@space_argument
@png_option
@click.option(
    "--part", type=click.Choice(["shape", "appearance"]), help="Only this part's variables."
)
@click.option(
    "--count", type=click.IntRange(1), metavar="N", help="Only the first N variables of a part."
)
@click.option("--steps", type=click.IntRange(2), default=10, metavar="N", help="Faces in a row.")
@overwrite_option
def traverse(
    space: Path,
    output: Path,
    part: Literal["shape", "appearance"] | None,
    count: int | None,
    steps: int,
    overwrite: bool,
) -> None:
    """Show what each variable does. It runs over two standard deviations either way."""
    check_output(output, ".png", overwrite)
    with linear_extra():
        from mien.space import sheets, storage

    parts = [part] if part else ["shape", "appearance"]
    write(sheets.traversals(storage.load(space), parts, count, steps), output)


@space.command()
@space_argument
@click.argument("photo", type=Path, metavar="PHOTO", help="The face to change.")
@png_option
@class_name_option
@click.option(
    "--amount",
    "amounts",
    type=float,
    multiple=True,
    metavar="X",
    help="1 is the way from the other faces' mean to the class's. Repeatable. Default: -2 to 2.",
)
@click.option(
    "--data", type=Path, metavar="DATA", help="Labelled photos. Default: the space's own labels."
)
@cropped_option
@overwrite_option
def edit(
    space: Path,
    photo: Path,
    output: Path,
    label: str | None,
    amounts: tuple[float, ...],
    data: Path | None,
    cropped: bool,
    overwrite: bool,
) -> None:
    """Move a face along a label's direction."""
    check_output(output, ".png", overwrite)
    amounts = amounts or (-2, -1, -0.5, 0, 0.5, 1, 2)
    if not all(abs(amount) <= 100 for amount in amounts):
        raise UsageError("an amount must be from -100 to 100")
    with linear_extra():
        from mien.datasets import one_photo, read_photos
        from mien.space import classes, sheets, storage

    model, dataset = storage.load(space), data and read_photos(data)
    if not (dataset or model.directions_):
        raise UsageError(f"{space} knows no label's direction; name labelled photos with --data")
    key = (
        classes.two_sides(dataset, label)[0]
        if dataset
        else classes.choose(model.directions_, label, str(space))
    )
    with reading(cropped) as reader:
        face = reader.faces(one_photo(photo), *model.layout)
        way = model.direction(reader.faces(dataset, *model.layout), key) if dataset else key
        headers = [f"{amount:g}" for amount in amounts] if len(amounts) > 1 else []
        say(f"a positive amount moves towards {key}")
        write(sheets.sheet([model.edit(face, way, amounts).pictures], headers=headers), output)


@space.command()
@space_argument
@click.argument("data", type=Path, metavar="DATA", help="Labelled photos.")
@png_option
@class_name_option
@cropped_option
@as_json_option
@overwrite_option
def discriminate(
    space: Path,
    data: Path,
    output: Path,
    label: str | None,
    cropped: bool,
    as_json: bool,
    overwrite: bool,
) -> None:
    """Tell two classes apart. Fisher's discriminant is measured on unseen faces."""
    check_output(output, ".png", overwrite)
    with linear_extra():
        from mien.datasets import read_photos
        from mien.space import classes, fisher, plots, storage

    model, dataset = storage.load(space), read_photos(data)
    key, _ = classes.two_sides(dataset, label)
    with reading(cropped) as reader:
        discrimination = fisher.discriminate(model, reader.faces(dataset, *model.layout), key)
        plots.write_discrimination(discrimination, output)
        say(f"wrote {output}")
        show(discrimination.to_dict(), as_json)


space.add_command(average)
space.add_command(morph)
