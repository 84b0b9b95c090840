"""`python -m mien.recipes`."""

import logging
from pathlib import Path
from typing import Any

import click

from mien.errors import MienError
from mien.recipes.retrain import LEARNING_RATE, NETWORKS, retrain


@click.command(help=retrain.__doc__, context_settings={"show_default": True})
@click.argument("name", type=click.Choice(NETWORKS))
@click.option("--data", type=Path, required=True, help="The folder that holds the data sets.")
@click.option(
    "--out", type=Path, required=True, help="The folder for weights, checkpoints and caches."
)
@click.option(
    "--minutes", type=click.FloatRange(0), default=60, help="0 only calibrates and exports."
)
@click.option("--steps", type=click.IntRange(1), help="End sooner, after so many steps.")
@click.option("--afresh", is_flag=True, help="Start from timm's pretrained weights.")
@click.option("--freeze-early-layers", is_flag=True, help="Keep the first layers, to save time.")
@click.option("--learning-rate", default=LEARNING_RATE)
@click.option("--weight-decay", type=float, default=0.05)
@click.option(
    "--keep", type=click.FloatRange(0, 1), default=0, help="The starting weights' share at the end."
)
@click.option(
    "--batches", type=click.IntRange(1), default=1, help="Take so many batches in each step."
)
@click.option(
    "--workers", type=click.IntRange(0), default=0, help="Processes that draw batches for a GPU."
)
@click.option("--seed", default=0)
@click.option("--device", default="auto")
def main(**options: Any) -> None:
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
    logging.getLogger("mien").setLevel(logging.INFO)
    try:
        retrain(**options)
    except MienError as error:
        raise SystemExit(f"mien: {error}") from None


if __name__ == "__main__":
    main()
