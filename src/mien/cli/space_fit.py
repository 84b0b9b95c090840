"""`mien space fit`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from mien.cli.messages import counted, say, show_log
from mien.cli.options import Cropped, Device, Overwrite, check_output
from mien.cli.space_common import Photos, Seed, linear_extra, reading
from mien.errors import UsageError


def fit(
    data: Photos,
    output: Annotated[Path, Option("--output", "-o", metavar="SPACE", help="The file to write.")],
    shape: Annotated[int, Option(metavar="N", min=1, help="Shape components.")] = 10,
    appearance: Annotated[int, Option(metavar="N", min=1, help="Appearance components.")] = 50,
    size: Annotated[int, Option(metavar="PX", min=32, max=512, help="A face's side.")] = 128,
    grey: Annotated[bool, Option("--grey", help="Model the HSV value channel only.")] = False,
    autoencoder: Annotated[
        bool, Option("--autoencoder", help="Train autoencoders in place of PCA.")
    ] = False,
    dropout: Annotated[
        float, Option(metavar="P", help="The share that the appearance autoencoder drops.")
    ] = 0.0,
    steps: Annotated[
        int | None, Option(metavar="N", help="Training steps. Default: by the number of faces.")
    ] = None,
    seed: Seed = 0,
    device: Device = None,
    cropped: Cropped = False,
    overwrite: Overwrite = False,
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
