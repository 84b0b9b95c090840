"""An audit as titled tables of text, which the terminal and the HTML report both show."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from mien.evaluation.audit import MEAN, Audit, Breakdown
from mien.evaluation.gaps import FEW, FOUND, Gap
from mien.evaluation.glossary import ANGLE_ERRORS, TERMS, Term
from mien.evaluation.metrics import Figure
from mien.evaluation.scoring import Scores

Cell = tuple[str, str]

MANY_LABELS = 7
INTERVALS = (
    "Under each figure is its 95% interval. What too few faces or classes cannot show is left out, "
    f'and a group of under {FEW} faces is marked "few".'
)

_MOST_NAMED = 3


@dataclass(frozen=True)
class Table:
    """A cell is a value and, under it, its interval or "". A `detail` table may be folded away."""

    title: str
    headers: list[str]
    rows: list[list[Cell]]
    caption: str = ""
    detail: bool = False


def weakest_first(labels: Mapping[str, Scores]) -> dict[str, Scores]:
    """By balanced accuracy, since plain accuracy flatters a rare label. The mean leads."""

    def strength(name: str) -> tuple[bool, float]:
        figure = labels[name].figures.get("balanced_accuracy")
        return name != MEAN, figure.value if figure else 2

    return {name: labels[name] for name in sorted(labels, key=strength)}


def label_tables(audit: Audit) -> Iterator[Table]:
    alike: dict[str, dict[str, Scores]] = {}
    for name, scores in weakest_first(audit.labels).items():
        alike.setdefault(next(iter(scores.figures)), {})[name] = scores
    for labels in alike.values():
        caption = "The weakest come first, by balanced accuracy." if len(labels) > 2 else ""
        rows = {name: ([(f"{part.count:,}", "")], part.figures) for name, part in labels.items()}
        yield Table("", *_columns(["label", "faces"], rows), caption)


def confusion_tables(audit: Audit) -> Iterator[Table]:
    for name, scores in weakest_first(audit.labels).items():
        if scores.confusion:
            classes = list(next(iter(scores.confusion.values())))
            rows = [
                [(true, ""), *((f"{n:,}", "") for n in row.values()), cell("", scores.recall[true])]
                for true, row in scores.confusion.items()
            ]
            title = f"{name}: what each true class is predicted as"
            detail = MEAN in audit.labels and classes == ["no", "yes"]
            yield Table(title, ["true class", *classes, "recall"], rows, detail=detail)


def group_tables(column: str, breakdown: Breakdown) -> Iterator[Table]:
    """The labels with the widest gaps come first."""

    def rank(label: str) -> tuple[bool, float]:
        own = [gap.shortfall for gap in breakdown.gaps[label] if gap.measure != FOUND]
        return label != MEAN, -max(own, default=0)

    for label in sorted(breakdown.gaps, key=rank):
        rows = {}
        for group, labels in breakdown.groups.items():
            scores, missed = labels.get(label, Scores(0, {})), breakdown.missed.get(group, 0)
            counts = [(f"{scores.count:,}", "few" if 0 < scores.count < FEW else "")]
            found = {FOUND: breakdown.found[group]} if breakdown.missed else {}
            if scores.figures or missed:
                rows[group] = (counts + [(f"{missed:,}", "")] * len(found), found | scores.figures)
        headers = [column, "faces", *["missed"] * bool(breakdown.missed)]
        detail = len(breakdown.gaps) >= MANY_LABELS and label != MEAN
        caption = verdict(breakdown.gaps[label])
        yield Table(f"{label} by {column}", *_columns(headers, rows), caption, detail)


def verdict(gaps: Sequence[Gap]) -> str:
    if not gaps:
        return "No group is behind the others by more than chance."
    words = [
        f'"{gap.group}" ({TERMS[gap.measure].title}: {_number(gap.measure, gap.value)} against '
        f"{_number(gap.measure, gap.others)})"
        for gap in gaps
    ]
    return f"Behind the others by more than chance: {first_few(words)}."


def first_few(words: Sequence[str]) -> str:
    more = f" and {len(words) - _MOST_NAMED:,} more" if len(words) > _MOST_NAMED else ""
    return ", ".join(words[:_MOST_NAMED]) + more


def terms_in(tables: Iterable[Table]) -> list[Term]:
    headers = {header for table in tables for header in table.headers}
    return [term for term in TERMS.values() if term.title in headers]


def cell(name: str, figure: Figure | None) -> Cell:
    if figure is None:
        return "-", ""
    ends = (_number(name, end).rstrip("%°") for end in (figure.low, figure.high) if end is not None)
    return _number(name, figure.value), "-".join(ends)


def _number(name: str, value: float) -> str:
    if name in ANGLE_ERRORS:
        return f"{value:.2f}°"
    if name == "error_years":
        return f"{value:.2f}"
    return f"{value:.2%}" if name.startswith("nme") else f"{value:.1%}"


def _columns(
    headers: list[str], rows: Mapping[str, tuple[list[Cell], Mapping[str, Figure]]]
) -> tuple[list[str], list[list[Cell]]]:
    """Each row has its name, its counts, and then a cell for every measure that some row has."""
    names = [name for name in TERMS if any(name in figures for _, figures in rows.values())]
    return headers + [TERMS[name].title for name in names], [
        [(key, ""), *counts, *(cell(name, figures.get(name)) for name in names)]
        for key, (counts, figures) in rows.items()
    ]
