"""`mien reproduce`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mien.cli.messages import say, show_log, with_progress
from mien.cli.options import Device
from mien.errors import UsageError, alternatives, needs_extra
from mien.experiments import EXPERIMENTS


def reproduce(
    name: Annotated[str, Argument(metavar="|".join(EXPERIMENTS), help="The paper.")],
    data: Annotated[Path, Option(metavar="DIR", help="The folder that holds the data sets.")],
    output: Annotated[
        Path, Option("--output", "-o", metavar="DIR", help="The folder for the page and its parts.")
    ],
    quick: Annotated[
        bool, Option("--quick", help="Run the same code on few faces and steps.")
    ] = False,
    photo: Annotated[
        Path | None,
        Option(metavar="FILE", help="For sex: a photo on which to draw the two classifiers."),
    ] = None,
    device: Device = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Start anew, in place of going on from an earlier run.")
    ] = False,
) -> None:
    """Work out a paper's tables and figures, ours beside its own. The same call resumes."""
    if name not in EXPERIMENTS:
        raise UsageError(f"there is no experiment {name!r}; choose {alternatives(EXPERIMENTS)}")
    if photo and name != "sex":
        raise UsageError("--photo serves only mien reproduce sex")
    with needs_extra(EXPERIMENTS[name], f"mien reproduce {name}"):
        from mien.analysis.analyzer import analyze
        from mien.experiments.publishing import publish
        from mien.experiments.study import PAGE, Study
        from mien.media.picture import take_over_pillow
        from mien.training.loop import usable_device

    take_over_pillow()
    show_log()
    usable_device(device or "auto")
    if photo and not analyze(photo).faces:
        raise UsageError(f"{photo} shows no face")
    study = Study(name, data, output, quick, device or "auto", photo, with_progress)
    study.open(overwrite)
    if (output / PAGE).exists():
        say(f"{output / PAGE} is finished already; --overwrite starts anew")
    else:
        say(f"wrote {publish(study)}")
