"""`mien space`: the commands that take a face space."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from mien.cli.messages import say
from mien.cli.options import AsJson, Cropped, Overwrite, check_output
from mien.cli.space_blends import average, morph
from mien.cli.space_common import Png, Seed, linear_extra, reading, show, write
from mien.cli.space_fit import fit
from mien.errors import UsageError

space = typer.Typer(
    help="Model, reconstruct, generate and morph faces.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

Space = Annotated[Path, Argument(metavar="SPACE", help="A file from mien space fit.")]
ClassName = Annotated[
    str | None,
    Option("--label", metavar="NAME", help="A two-class label, a class, or LABEL=CLASS."),
]


space.command()(fit)


@space.command()
def reconstruct(
    space: Space,
    data: Annotated[Path, Argument(metavar="PHOTO|DATA", help="One photo, or many.")],
    output: Png,
    count: Annotated[int, Option(metavar="N", min=1, help="How many faces to show.")] = 20,
    cropped: Cropped = False,
    as_json: AsJson = False,
    overwrite: Overwrite = False,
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
def sample(
    space: Space,
    output: Png,
    count: Annotated[int, Option(metavar="N", min=1, help="How many faces.")] = 20,
    seed: Seed = 0,
    overwrite: Overwrite = False,
) -> None:
    """Generate new faces."""
    check_output(output, ".png", overwrite)
    with linear_extra():
        from mien.space import sheets, storage

    model = storage.load(space)
    sheets.check_sheet(count, model.mask_.shape)
    write(sheets.grid(model.sample(count, seed).pictures), output)


@space.command()
def traverse(
    space: Space,
    output: Png,
    part: Annotated[
        Literal["shape", "appearance"] | None, Option(help="Only this part's variables.")
    ] = None,
    count: Annotated[
        int | None, Option(metavar="N", min=1, help="Only the first N variables of a part.")
    ] = None,
    steps: Annotated[int, Option(metavar="N", min=2, help="Faces in a row.")] = 10,
    overwrite: Overwrite = False,
) -> None:
    """Show what each variable does. It runs over two standard deviations either way."""
    check_output(output, ".png", overwrite)
    with linear_extra():
        from mien.space import sheets, storage

    parts = [part] if part else ["shape", "appearance"]
    write(sheets.traversals(storage.load(space), parts, count, steps), output)


@space.command()
def edit(
    space: Space,
    photo: Annotated[Path, Argument(metavar="PHOTO", help="The face to change.")],
    output: Png,
    label: ClassName = None,
    amounts: Annotated[
        list[float] | None,
        Option(
            "--amount",
            metavar="X",
            help="1 is the way from the other faces' mean to the class's. Repeatable. "
            "Default: -2 to 2.",
        ),
    ] = None,
    data: Annotated[
        Path | None,
        Option("--data", metavar="DATA", help="Labelled photos. Default: the space's own labels."),
    ] = None,
    cropped: Cropped = False,
    overwrite: Overwrite = False,
) -> None:
    """Move a face along a label's direction."""
    check_output(output, ".png", overwrite)
    amounts = amounts or [-2, -1, -0.5, 0, 0.5, 1, 2]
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
def discriminate(
    space: Space,
    data: Annotated[Path, Argument(metavar="DATA", help="Labelled photos.")],
    output: Png,
    label: ClassName = None,
    cropped: Cropped = False,
    as_json: AsJson = False,
    overwrite: Overwrite = False,
) -> None:
    """Tell two classes apart. Fisher's discriminant is measured on unseen faces."""
    check_output(output, ".png", overwrite)
    with linear_extra():
        from mien.datasets import read_photos
        from mien.space import classes, fisher, plots, storage

    model, dataset = storage.load(space), read_photos(data)
    key, _ = classes.two_sides(dataset, label)
    with reading(cropped) as reader:
        found = fisher.discriminate(model, reader.faces(dataset, *model.layout), key)
        plots.write_discrimination(found, output)
        say(f"wrote {output}")
        show(found.to_dict(), as_json)


space.command()(average)
space.command()(morph)
