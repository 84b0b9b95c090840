"""Showing an audit, for `mien train` and `mien evaluate`."""

import json
import sys
from itertools import chain
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from mien.cli.messages import counted, say, say_first
from mien.datasets.describing import UNREADABLE
from mien.evaluation import layout, summary
from mien.evaluation.audit import Audit
from mien.evaluation.report import write_report
from mien.text import printable


def show_audit(audit: Audit, report: Path | None, as_json: bool, **extra: Any) -> int:
    """Print the figures, write the report, and return the exit status."""
    say_first([x for x in audit.left_out if x.missed or x.detail], ", which --json lists")
    for line in (summary.headline(audit), *summary.findings(audit), *summary.remarks(audit)):
        say(line)
    if as_json or not sys.stdout.isatty():
        print(json.dumps(audit.to_dict() | extra))
    else:
        _print_tables(audit)
    if audit.mistakes:
        say(f"{counted(len(audit.mistakes), 'mistake')}, which --report and --json list")
    if report:
        write_report(audit, report)
    return int(UNREADABLE in audit.left_out_counts)


def _print_tables(audit: Audit) -> None:
    console = Console()
    tables = [*layout.label_tables(audit), *layout.confusion_tables(audit)]
    tables += [table for by in audit.by.items() for table in layout.group_tables(*by)]
    for table in tables:
        if table.detail:
            continue
        console.print()
        for line, style in ((table.title, "bold"), (table.caption, "")):
            if line:
                console.print(Text(printable(line), style))
        for columns in _fitting_columns(table, console.width):
            console.print(_rich_table(table, columns))
    console.print(Text(f"\n{layout.INTERVALS}", "dim"))
    for title, meaning in layout.terms_in(tables):
        console.print(Text(f"{title}: {meaning}", "dim"))


def _fitting_columns(table: layout.Table, width: int) -> list[list[int]]:
    """A table that is too wide is cut into several, so that no figure is broken."""
    widths = [
        1 + max(map(len, chain(header.split(), *cells)))
        for header, cells in zip(table.headers, zip(*table.rows, strict=True), strict=True)
    ]
    parts = [[0, 1]]
    for index in range(2, len(widths)):
        if sum(widths[column] for column in (*parts[-1], index)) > width:
            parts.append([0])
        parts[-1].append(index)
    return parts


def _rich_table(table: layout.Table, columns: list[int]) -> Table:
    shown = Table(
        box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True, padding=0
    )
    for index in columns:
        header = Text("\n".join(printable(table.headers[index]).split()))
        shown.add_column(header, justify="right" if index else "left", overflow="fold")
    for row in table.rows:
        cells = (row[index] for index in columns)
        shown.add_row(
            *(Text.assemble(printable(text), (span and f"\n{span}", "dim")) for text, span in cells)
        )
    return shown
