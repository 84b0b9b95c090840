"""An HTML page of tables and pictures that needs no other file."""

from collections.abc import Iterable
from datetime import date
from html import escape
from importlib.resources import files
from pathlib import Path

from mien import __version__
from mien.evaluation.layout import Table
from mien.files import replacing

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def write_page(path: Path, title: str, sections: Iterable[str]) -> None:
    """`title` is text, and `sections` are HTML."""
    page = (
        "<!doctype html><html lang=en><meta charset=utf-8>"
        '<meta name=viewport content="width=device-width, initial-scale=1">'
        f'<meta http-equiv=Content-Security-Policy content="{_POLICY}">'
        f"<title>{escape(title)}</title>"
        f"<style>{files(__package__).joinpath('report.css').read_text()}</style>"
        f"<main><h1>{escape(title)}</h1><p class=hint>Mien {__version__}, {date.today()}</p>"
        f"{''.join(sections)}</main></html>"
    )
    with replacing(path) as partial:
        partial.write_text(page, encoding="utf-8", errors="backslashreplace")


def table_html(table: Table, heading: str = "h2") -> str:
    head = "".join(f"<th scope=col>{escape(header)}</th>" for header in table.headers)
    body = "".join(
        f"<tr><th scope=row>{escape(name).replace('_', '_<wbr>')}</th>"
        + "".join(f"<td>{escape(value)}<small>{escape(span)}</small></td>" for value, span in cells)
        + "</tr>"
        for (name, _), *cells in table.rows
    )
    grid = f"<div class=scroll tabindex=0><table><thead>{head}<tbody>{body}</table></div>"
    title, caption = escape(table.title), escape(table.caption)
    if table.detail:
        return folded(f"<b>{title}</b> {caption}", grid)
    return (title and f"<{heading}>{title}</{heading}>") + (caption and f"<p>{caption}</p>") + grid


def folded(summary: str, content: str) -> str:
    """Both are HTML."""
    return content and f"<details><summary>{summary}</summary>{content}</details>"
