"""Showing an audit, for `mien train` and `mien evaluate`."""

import json
import sys
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from mien.cli.messages import say
from mien.datasets.describing import UNREADABLE
from mien.evaluation import layout
from mien.evaluation.audit import MEAN, Audit
from mien.evaluation.report import write_report
from mien.text import printable

_MOST_LISTED = 20


def show_audit(audit: Audit, report: Path | None, as_json: bool, **extra: Any) -> int:
    """Print the figures, write the report, and return the exit status."""
    troubled = [item for item in audit.left_out if item.missed or item.detail]
    for item in troubled[:_MOST_LISTED]:
        say(str(item))
    if len(troubled) > _MOST_LISTED:
        say(f"and {len(troubled) - _MOST_LISTED:,} more, which --json lists")
    for line in (layout.headline(audit), *layout.remarks(audit)):
        say(line)
    if as_json or not sys.stdout.isatty():
        _say_headline_figures(audit)
        print(json.dumps(audit.to_dict() | extra))
    else:
        _print_tables(audit)
    if report:
        write_report(audit, report)
    return int(UNREADABLE in audit.left_out_counts)


def _say_headline_figures(audit: Audit) -> None:
    for name, scores in audit.labels.items():
        if "accuracy" in scores.figures and (name == MEAN or len(audit.labels) <= 6):
            accuracy, baseline = (
                scores.figures[key].value for key in ("accuracy", "majority_baseline")
            )
            say(f"{name}: accuracy {accuracy:.1%}, majority baseline {baseline:.1%}")


def _print_tables(audit: Audit) -> None:
    console = Console()
    for table in layout.tables(audit):
        if table.detail:
            continue
        shown = Table(
            box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True, padding=0
        )
        for index, header in enumerate(table.headers):
            shown.add_column(
                Text(printable(header)), justify="right" if index else "left", overflow="fold"
            )
        for row in table.rows:
            shown.add_row(
                *(
                    Text.assemble(printable(value), (span and f"\n{span}", "dim"))
                    for value, span in row
                )
            )
        console.print(Text(f"\n{printable(table.title)}".rstrip("\n"), "bold"), shown)
    say("Under each figure is its 95% interval.")
