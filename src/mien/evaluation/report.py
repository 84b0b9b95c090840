"""An audit as one HTML page that needs nothing else."""

import base64
import io
from html import escape
from pathlib import Path

import numpy as np

from mien.errors import PictureError
from mien.evaluation.audit import Audit
from mien.evaluation.layout import headline, remarks, tables
from mien.evaluation.mistakes import Mistake
from mien.evaluation.page import table_html, write_page
from mien.evaluation.scoring import Scores
from mien.geometry import Crop
from mien.media.crop import cut, fine_enough
from mien.media.picture import Picture

_THUMBNAIL = Crop(160, 160, span=2.0, drop=-0.15)
_MOST_LISTED = 1000


def write_report(audit: Audit, path: Path) -> None:
    shown = list(tables(audit))
    plots = [_plot(name, scores) for name, scores in audit.labels.items() if scores.reliability]
    sections = [
        *(f"<p>{escape(remark)}</p>" for remark in remarks(audit)),
        "<p class=hint>Under each figure is its 95% interval.</p>",
        *(table_html(table) for table in shown if not table.detail),
        _folded("Tables for each label", [table_html(table) for table in shown if table.detail]),
        _gallery(
            "Reliability",
            "How often a predicted probability came true. Honest points lie on the diagonal, and "
            "larger ones hold more faces.",
            plots,
        ),
        _gallery(
            "Most confident mistakes",
            "Check the labels first: a model that is sure and wrong has often met a wrong label.",
            [_mistake(mistake) for mistake in audit.mistakes],
        ),
        _left_out(audit),
    ]
    write_page(path, headline(audit), sections)


def _folded(title: str, parts: list[str]) -> str:
    return f"<details><summary>{title}</summary>{''.join(parts)}</details>" if parts else ""


def _gallery(title: str, hint: str, figures: list[str]) -> str:
    if not figures:
        return ""
    return f"<h2>{title}</h2><p class=hint>{hint}</p><div class=grid>{''.join(figures)}</div>"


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
        f"error {scores.figures['calibration_error'].value:.1%}</figcaption></figure>"
    )


def _mistake(mistake: Mistake) -> str:
    encoded = io.BytesIO()
    try:
        with Picture(mistake.source) as picture:
            image, (frame,) = fine_enough(picture, np.array([mistake.frame]), _THUMBNAIL)
            cut(image, frame, _THUMBNAIL).save(encoded, "JPEG", quality=85, comment=b"")
    except PictureError:
        # The file has gone since it was evaluated, but its name still helps.
        pass
    return (
        f'<figure><img alt="the face" src="data:image/jpeg;base64,'
        f'{base64.b64encode(encoded.getvalue()).decode()}"><figcaption><b>{escape(mistake.label)}</b>'
        f"labelled {escape(mistake.labelled)}<br>answered {escape(mistake.answered)}"
        f"<small>{escape(mistake.source)}</small></figcaption></figure>"
    )


def _left_out(audit: Audit) -> str:
    ranked = sorted(audit.left_out, key=lambda item: not (item.missed or item.detail))
    items = [f"<p>{escape(str(item))}</p>" for item in ranked[:_MOST_LISTED]]
    more = f", the first {_MOST_LISTED:,}" if len(ranked) > _MOST_LISTED else ""
    return _folded(f"Pictures left out{more}", items)
