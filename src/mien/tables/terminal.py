"""Results as a table for a terminal, printed as they come."""

from collections.abc import Collection, Iterable

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from mien.results import Result
from mien.results.face import ANSWERS, COLUMN_ORDER
from mien.results.result import captions_by_name
from mien.text import printable

_WIDEST = 140


def print_table(results: Iterable[Result], answers: Collection[str]) -> None:
    console = Console()
    # Widths are fixed, so that rows printed apart line up.
    fixed = {
        name: max(ANSWERS[name].caption_width, len(name))
        for name in COLUMN_ORDER
        if name in answers and ANSWERS[name].caption_width
    }
    spare = max(min(console.width, _WIDEST) - sum(fixed.values()) - 2 * len(fixed) - 2, 16)
    widths = {"picture": spare // 2, **fixed, "visible": spare - spare // 2}
    for index, result in enumerate(results):
        table = Table(
            *(Column(name, width=width, overflow="fold") for name, width in widths.items()),
            box=None,
            pad_edge=False,
            show_header=index == 0,
        )
        moment = "" if result.time is None else f" {result.time:.2f} s"
        name = Text(printable(result.source or "") + moment)
        for face in result.faces:
            cells = list(captions_by_name(face).values())
            # With no answer that has a caption, the box is all there is to show.
            table.add_row(name, *map(Text, cells if any(cells) else [f"a face at {face.box}"]))
            name = Text()
        if not result.faces:
            table.add_row(name, Text("error", "red") if result.error else Text("no face", "dim"))
        with console.capture() as rendered:
            console.print(table)
        # A plain print is what a progress bar knows how to stay beneath.
        print(rendered.get().rstrip(), flush=True)
