"""An experiment's page, with each table as CSV and each picture as PNG beside it."""

import base64
import csv
import importlib
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path

from matplotlib.figure import Figure
from PIL import Image

from mien.evaluation.layout import Table
from mien.evaluation.page import table_html, write_page
from mien.files import replacing
from mien.papers.experiment import PAGE, Experiment, slug


@dataclass(frozen=True)
class Plate:
    title: str
    picture: Image.Image | Figure
    caption: str = ""


# A string is a paragraph.
Block = str | Table | Plate


def table(
    title: str,
    headers: Sequence[str],
    rows: Iterable[Sequence[str | tuple[str, str]]],
    caption: str = "",
) -> Table:
    """A cell is its text, or that and a remark to go under it, such as an interval."""
    cells = [[(cell, "") if isinstance(cell, str) else cell for cell in row] for row in rows]
    return Table(title, list(headers), cells, caption)


def publish(experiment: Experiment) -> Path:
    """Run what is left of an opened experiment, and write its page."""
    paper = importlib.import_module(f"{__package__}.{experiment.name.replace('-', '_')}")
    if experiment.quick:
        experiment.note("A quick run: it shows that the code works, and its figures mean little.")
    sections = [_written(block, experiment.out) for block in paper.run(experiment)]
    notes = [f"<p class=hint>{escape(note)}</p>" for note in experiment.notes]
    write_page(experiment.out / PAGE, paper.TITLE, [*notes, *sections])
    return experiment.out / PAGE


def _written(block: Block, folder: Path) -> str:
    """The block's HTML, once its own file is written."""
    if isinstance(block, str):
        return f"<p>{escape(block)}</p>"
    if isinstance(block, Table):
        with (
            replacing(folder / f"{slug(block.title)}.csv") as partial,
            open(partial, "w", newline="", encoding="utf-8") as file,
        ):
            rows = ([value for value, _ in row] for row in block.rows)
            csv.writer(file).writerows([block.headers, *rows])
        return table_html(block)
    encoded = io.BytesIO()
    if isinstance(block.picture, Figure):
        block.picture.savefig(encoded, format="png", dpi=110, bbox_inches="tight")
    else:
        block.picture.save(encoded, "PNG")
    with replacing(folder / f"{slug(block.title)}.png") as partial:
        partial.write_bytes(encoded.getvalue())
    return (
        f'<h2>{escape(block.title)}</h2><figure class=plate><img alt="{escape(block.title)}" '
        f'src="data:image/png;base64,{base64.b64encode(encoded.getvalue()).decode()}">'
        f"<figcaption>{escape(block.caption)}</figcaption></figure>"
    )
