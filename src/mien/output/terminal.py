"""Results as a table for a terminal, printed as they come."""

from collections.abc import Iterable

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from mien.output import captions
from mien.results import Result

_WIDTHS = {"age": 11, "sex": 10, "expression": 13}
_WIDEST = 140


def print_table(results: Iterable[Result]) -> None:
    console = Console()
    # Widths are fixed, so that rows printed apart line up.
    spare = max(min(console.width, _WIDEST) - sum(_WIDTHS.values()) - 8, 16)
    widths = {"picture": spare // 2, **_WIDTHS, "visible": spare - spare // 2}
    for index, result in enumerate(results):
        table = Table(
            *(Column(name, width=width, overflow="fold") for name, width in widths.items()),
            box=None,
            pad_edge=False,
            show_header=index == 0,
        )
        moment = "" if result.time is None else f" {result.time:.2f} s"
        name = Text(captions.printable(result.source or "") + moment)
        for face in result.faces:
            words = captions.age(face), captions.sex(face), captions.expression(face)
            visible = ", ".join(captions.custom(face) + captions.visible(face))
            table.add_row(name, *words, Text(captions.track(face) + visible))
            name = Text()
        if not result.faces:
            table.add_row(name, Text("error", "red") if result.error else Text("no face", "dim"))
        with console.capture() as rendered:
            console.print(table)
        # A plain print is what a progress bar knows how to stay beneath.
        print(rendered.get().rstrip(), flush=True)
