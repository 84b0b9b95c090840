"""An audit as one HTML page that needs nothing else."""

import base64
import io
from html import escape
from itertools import chain
from pathlib import Path

import numpy as np
from PIL import ImageDraw

from mien.errors import PictureError
from mien.evaluation import layout
from mien.evaluation.audit import Audit
from mien.evaluation.mistakes import Mistake
from mien.evaluation.page import folded, table_html, write_page
from mien.evaluation.scoring import Scores
from mien.evaluation.summary import findings, headline, remarks
from mien.geometry import Crop
from mien.media.crop import cut, fine_enough
from mien.media.picture import Picture
from mien.parallel import ordered_map
from mien.tables.writing import csv_line

_THUMBNAIL = Crop(160, 160, span=2.0, drop=-0.15)
_LANDMARK_THUMBNAIL = Crop(320, 320, span=1.7)
_LABELLED_COLOUR, _PREDICTED_COLOUR = "#00e5ff", "#ff7a00"
_MOST_PICTURED = 200


def write_report(audit: Audit, path: Path) -> None:
    labels, confusions = list(layout.label_tables(audit)), list(layout.confusion_tables(audit))
    groups = {name: list(layout.group_tables(name, part)) for name, part in audit.by.items()}
    terms = layout.terms_in(chain(labels, *groups.values()))
    plots = [_plot(n, s) for n, s in layout.weakest_first(audit.labels).items() if s.reliability]
    left_out = sorted(audit.left_out, key=lambda item: not (item.missed or item.detail))
    sections = {
        "Figures": _tables(labels)
        + f"<p class=hint>{layout.INTERVALS}</p><dl>"
        + "".join(f"<div><dt>{title}<dd>{meaning}</div>" for title, meaning in terms)
        + "</dl>",
        **{f"By {name}": _tables(tables) for name, tables in groups.items()},
        "Classes": _tables([table for table in confusions if not table.detail])
        + folded("Each yes/no label", _tables([table for table in confusions if table.detail])),
        "Reliability": _grid(
            "How often a predicted probability came true. Honest points lie on the diagonal, and "
            "larger ones hold more faces.",
            plots,
        ),
        f"Mistakes ({len(audit.mistakes):,})": _mistakes(audit.mistakes),
        f"Left out ({len(left_out):,})": _listing(
            "pictures", [{"source": x.source, "reason": x.detail or x.reason} for x in left_out]
        ),
    }
    filled = list(enumerate((escape(title), body) for title, body in sections.items() if body))
    opening = "".join(f"<li>{escape(line)}" for line in findings(audit))
    notes = "".join(f"<p><b>Note:</b> {escape(line)}</p>" for line in remarks(audit))
    links = "".join(f"<a href=#part{number}>{title}</a>" for number, (title, _) in filled)
    parts = (f"<h2 id=part{number}>{title}</h2>{body}" for number, (title, body) in filled)
    write_page(path, headline(audit), [f"<ul>{opening}</ul>{notes}<nav>{links}</nav>", *parts])


def _tables(tables: list[layout.Table]) -> str:
    return "".join(table_html(table, "h3") for table in tables)


def _grid(hint: str, figures: list[str]) -> str:
    return f"<p class=hint>{hint}</p><div class=grid>{''.join(figures)}</div>" if figures else ""


def _listing(things: str, rows: list[dict[str, str]]) -> str:
    if not rows:
        return ""
    lines = map(csv_line, [rows[0], *(row.values() for row in rows)])
    text = escape("\n".join(lines), quote=False)
    summary = f"All {things} as CSV, to copy. A click on the list selects it."
    return folded(summary, f"<pre tabindex=0>{text}</pre>")


def _plot(name: str, scores: Scores) -> str:
    points = [
        (100 * predicted, 100 - 100 * true, count) for predicted, true, count in scores.reliability
    ]
    line = " ".join(f"{x:.1f},{y:.1f}" for x, y, _ in points)
    dots = "".join(
        f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{1.2 + 4 * (count / scores.count) ** 0.5:.1f}">'
        f"<title>predicted {x:.0f}%, true {100 - y:.0f}%, {count:,} faces</title></circle>"
        for x, y, count in points
    )
    return (
        '<figure><svg viewBox="-16 -7 124 124" role=img '
        f'aria-label="Reliability of {escape(name)}">'
        '<path class=axis d="M0 0H100V100H0ZM0 100L100 0"/>'
        '<text x=50 y=112>predicted</text><text x=-50 y=-7 transform="rotate(-90)">came true</text>'
        "<text x=-5 y=110>0</text><text x=100 y=112>1</text><text x=-9 y=4>1</text>"
        f'<polyline points="{line}"/>{dots}</svg><figcaption><b>{escape(name)}</b>'
        f"calibration error {scores.figures['calibration_error'].value:.1%}</figcaption></figure>"
    )


def _mistakes(mistakes: list[Mistake]) -> str:
    hint = (
        "The most confident come first, a label at a time. Check their labels: a model that is "
        "sure and wrong has often met a wrong one."
    )
    if any(mistake.points for mistake in mistakes):
        hint += " Labelled landmarks are blue, and predicted ones orange."
    if len(mistakes) > _MOST_PICTURED:
        hint += f" The first {_MOST_PICTURED} of {len(mistakes):,} are pictured."
    listing = _listing("mistakes", [mistake.to_dict() for mistake in mistakes])
    return listing + _grid(hint, list(ordered_map(_mistake, mistakes[:_MOST_PICTURED])))


def _mistake(mistake: Mistake) -> str:
    return (
        f'<figure><img alt="the face" src="data:image/jpeg;base64,'
        f'{base64.b64encode(_thumbnail(mistake)).decode()}"><figcaption>'
        f"<b>{escape(mistake.label)}</b>labelled {escape(mistake.labelled)}<br>"
        f"predicted {escape(mistake.answered)}<small>{escape(mistake.source)}</small>"
        "</figcaption></figure>"
    )


def _thumbnail(mistake: Mistake) -> bytes:
    crop, frame = _LANDMARK_THUMBNAIL if mistake.points else _THUMBNAIL, np.array(mistake.frame)
    try:
        with Picture(mistake.source) as picture:
            image, (within,) = fine_enough(picture, frame[None], crop)
            image = cut(image, within, crop)
    except PictureError:
        # The file has gone since it was evaluated, but its name still helps.
        return b""
    pen, encoded = ImageDraw.Draw(image), io.BytesIO()
    for points, colour in zip(mistake.points, (_LABELLED_COLOUR, _PREDICTED_COLOUR), strict=False):
        for point in crop.from_picture(points, frame).tolist():
            pen.circle(point, 2.5, colour)
    image.save(encoded, "JPEG", quality=85, comment=b"")
    return encoded.getvalue()
