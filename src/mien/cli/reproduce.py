"""`mien reproduce`."""

from pathlib import Path

import click

from mien.cli.messages import say, show_log, with_progress
from mien.cli.options import device_option
from mien.errors import UsageError, alternatives, needs_extra
from mien.papers import EXPERIMENTS


@click.command()
@click.argument("name", metavar="|".join(EXPERIMENTS), help="The paper.")
@click.option(
    "--data", type=Path, required=True, metavar="DIR", help="The folder that holds the data sets."
)
@click.option(
    "--output",
    "-o",
    type=Path,
    required=True,
    metavar="DIR",
    help="The folder for the page and its parts.",
)
@click.option("--quick", is_flag=True, help="Run the same code on few faces and steps.")
@click.option(
    "--photo",
    type=Path,
    metavar="FILE",
    help="For sex: a photo on which to draw the two classifiers.",
)
@device_option
@click.option(
    "--overwrite", is_flag=True, help="Start anew, in place of going on from an earlier run."
)
def reproduce(
    name: str,
    data: Path,
    output: Path,
    quick: bool,
    photo: Path | None,
    device: str | None,
    overwrite: bool,
) -> None:
    """Work out a paper's tables and figures, ours beside its own. The same call resumes."""
    if name not in EXPERIMENTS:
        raise UsageError(f"there is no experiment {name!r}; choose {alternatives(EXPERIMENTS)}")
    if photo and name != "sex":
        raise UsageError("--photo serves only mien reproduce sex")
    with needs_extra(EXPERIMENTS[name], f"mien reproduce {name}"):
        from mien.analysis.analyzer import analyze
        from mien.media.picture import take_over_pillow
        from mien.papers.experiment import PAGE, Experiment
        from mien.papers.page import publish
        from mien.training.devices import usable_device

    take_over_pillow()
    show_log()
    usable_device(device or "auto")
    if photo and not analyze(photo).faces:
        raise UsageError(f"{photo} shows no face")
    experiment = Experiment(name, data, output, quick, device or "auto", photo, with_progress)
    experiment.open(overwrite)
    if (output / PAGE).exists():
        say(f"{output / PAGE} is finished already; --overwrite starts anew")
    else:
        say(f"wrote {publish(experiment)}")
