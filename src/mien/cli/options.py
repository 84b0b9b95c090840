"""Options that several commands share."""

import os
from pathlib import Path

import click

from mien.errors import UsageError

data_argument = click.argument(
    "data", type=Path, metavar="DATA", help="Class folders, a CSV file, or a known data set."
)
cropped_option = click.option(
    "--cropped", is_flag=True, help="Each picture is one face, tightly or loosely cut."
)
report_option = click.option(
    "--report",
    type=Path,
    metavar="OUT.html",
    help="Write a page with the tables, plots and worst mistakes.",
)
device_option = click.option(
    "--device", metavar="D", help="cpu or cuda. Default: CUDA where there is one."
)
as_json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print JSON, even on a terminal."
)
overwrite_option = click.option("--overwrite", is_flag=True, help="Replace existing outputs.")


def check_output(path: Path | None, suffix: str, overwrite: bool) -> None:
    """Refuse now what could not be written after the work."""
    if path is None:
        return
    if path.suffix.lower() != suffix or path.is_dir():
        raise UsageError(f"{path} must name a file that ends in {suffix}")
    if os.path.lexists(path) and not overwrite:
        raise UsageError(f"{path} exists; pass --overwrite to replace it")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise UsageError(f"cannot write {path}: {folder} is no folder that can be written to")
