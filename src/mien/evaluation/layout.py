"""An audit as titled tables of text, which the terminal and the HTML report both show."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from mien.evaluation.audit import MEAN, Audit, Breakdown
from mien.evaluation.metrics import Figure
from mien.evaluation.scoring import Scores

_TITLES = {
    "majority_baseline": "majority baseline",
    "f1": "F1",
    "error_years": "error, years",
    "interval_coverage": "inside the 80% interval",
    "band_accuracy": "inside the age band",
    "children_called_adults": "under 10, called 18 or more",
    "majority_rule_accuracy": "accuracy, official majority rule",
    "nme": "NME",
    "within_8_percent": "within 8%, missed faces included",
    "nme_inner": "inner NME, by box size",
    "ap_valid": "AP, every face",
}


@dataclass(frozen=True)
class Table:
    """A cell is a value and, under it, its interval or "". A `detail` table may be folded away."""

    title: str
    headers: list[str]
    rows: list[list[tuple[str, str]]]
    detail: bool = False


def headline(audit: Audit) -> str:
    return f"{audit.model} on {audit.data}, {audit.basis}: {audit.evaluated:,} pictures"


def remarks(audit: Audit) -> list[str]:
    left_out = [f"{count:,} left out: {reason}" for reason, count in audit.left_out_counts.items()]
    return [*left_out, *audit.notes]


def tables(audit: Audit) -> Iterator[Table]:
    alike: dict[str, dict[str, Scores]] = {}
    for name, scores in audit.labels.items():
        alike.setdefault(next(iter(scores.figures)), {})[name] = scores
    for labels in alike.values():
        yield _figures("", "label", labels)
    for name, scores in audit.labels.items():
        if scores.confusion:
            yield _confusion(name, scores, detail=MEAN in audit.labels and "yes" in scores.recall)
    for column, breakdown in audit.by.items():
        for name in breakdown.worst:
            many = len(audit.labels) > 6 and name != MEAN
            yield _groups(column, name, breakdown, detail=many)


def _figures(title: str, first: str, rows: Mapping[str, Scores], detail: bool = False) -> Table:
    names = list(dict.fromkeys(name for scores in rows.values() for name in scores.figures))
    headers = [_TITLES.get(name, name.replace("ap_", "AP ").replace("_", " ")) for name in names]
    cells = [
        [
            (key, ""),
            (f"{scores.count:,}", ""),
            *(cell(name, scores.figures.get(name)) for name in names),
        ]
        for key, scores in rows.items()
    ]
    return Table(title, [first, "n", *headers], cells, detail)


def _confusion(name: str, scores: Scores, detail: bool) -> Table:
    classes = list(next(iter(scores.confusion.values())))
    cells = [
        [(true, ""), *((f"{n:,}", "") for n in counts.values()), cell("", scores.recall[true])]
        for true, counts in scores.confusion.items()
    ]
    return Table(
        f"{name}: answers for each true class", ["true", *classes, "recall"], cells, detail
    )


def _groups(column: str, label: str, breakdown: Breakdown, detail: bool) -> Table:
    rows = {group: scores[label] for group, scores in breakdown.groups.items() if label in scores}
    title = f"{label} by {column}; worst: {breakdown.worst[label]}"
    table = _figures(title, column, rows, detail)
    if breakdown.missed:
        table.headers.insert(2, "missed")
        for group, cells in zip(rows, table.rows, strict=True):
            cells.insert(2, (f"{breakdown.missed.get(group, 0):,}", ""))
        for group, count in breakdown.missed.items():
            if group not in rows:
                blanks = [("-", "")] * (len(table.headers) - 3)
                table.rows.append([(group, ""), ("0", ""), (f"{count:,}", ""), *blanks])
    return table


def cell(name: str, figure: Figure | None) -> tuple[str, str]:
    if figure is None:
        return "-", ""
    if name == "error_years":
        return f"{figure.value:.2f}", f"{figure.low:.2f}-{figure.high:.2f}"
    digits = 2 if name.startswith("nme") else 1
    low, high = (f"{100 * end:.{digits}f}" for end in (figure.low, figure.high))
    return f"{figure.value:.{digits}%}", f"{low}-{high}"
