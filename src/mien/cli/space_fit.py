"""`mien space fit`."""

from pathlib import Path

import click

from mien.cli.messages import counted, say, show_log
from mien.cli.options import check_output, cropped_option, device_option, overwrite_option
from mien.cli.space_common import linear_extra, photos_argument, reading, seed_option
from mien.errors import UsageError


@click.command()
@photos_argument
@click.option(
    "--output", "-o", type=Path, required=True, metavar="SPACE", help="The file to write."
)
@click.option("--shape", type=click.IntRange(1), default=10, metavar="N", help="Shape components.")
@click.option(
    "--appearance", type=click.IntRange(1), default=50, metavar="N", help="Appearance components."
)
@click.option(
    "--size", type=click.IntRange(32, 512), default=128, metavar="PX", help="A face's side."
)
@click.option("--grey", is_flag=True, help="Model the HSV value channel only.")
@click.option("--autoencoder", is_flag=True, help="Train autoencoders in place of PCA.")
@click.option(
    "--dropout",
    type=float,
    default=0.0,
    metavar="P",
    help="The share that the appearance autoencoder drops.",
)
@click.option(
    "--steps", type=int, metavar="N", help="Training steps. Default: by the number of faces."
)
@seed_option
@device_option
@cropped_option
@overwrite_option
def fit(
    data: Path,
    output: Path,
    shape: int,
    appearance: int,
    size: int,
    grey: bool,
    autoencoder: bool,
    dropout: float,
    steps: int | None,
    seed: int,
    device: str | None,
    cropped: bool,
    overwrite: bool,
) -> None:
    """Fit a model of shape and appearance. A test split stays unseen."""
    # The file may have any ending.
    check_output(output, ".space" if output.is_dir() else output.suffix.lower(), overwrite)
    with linear_extra():
        from mien.datasets import read_photos
        from mien.space.autoencoders import SIDE_STEP, AppearanceAutoencoder, ShapeAutoencoder
        from mien.space.combined import FaceSpace
        from mien.space.linear import Eigenfaces, ShapeModes
        from mien.space.storage import save

    if autoencoder:
        if grey or size % SIDE_STEP:
            raise UsageError(f"--autoencoder needs colour, and a size that {SIDE_STEP} divides")
        model = FaceSpace(
            ShapeAutoencoder(shape, 0.0, steps, seed, device or "auto"),
            AppearanceAutoencoder(appearance, dropout, steps, seed, device or "auto"),
        )
    elif dropout or steps is not None or device not in (None, "cpu"):
        raise UsageError("--dropout, --steps and --device serve only --autoencoder")
    else:
        model = FaceSpace(ShapeModes(shape), Eigenfaces(appearance, colour=not grey))
    dataset = read_photos(data)
    if (test := dataset.splits == "test").any() and not test.all():
        say(f"keeping the {counted(test.sum(), 'picture')} of the test split unseen")
        dataset = dataset.take(~test)
    model.check(len(dataset))
    show_log()
    with reading(cropped) as reader:
        faces = reader.faces(dataset, size)
        save(model.fit(faces), output)
        say(f"wrote {output}, from {counted(len(faces), 'face')}")
