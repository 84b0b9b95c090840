"""An audit in a few sentences: what was measured, and what is weakest."""

from collections.abc import Iterator

from mien.evaluation.audit import MEAN, Audit, Breakdown
from mien.evaluation.gaps import FOUND
from mien.evaluation.glossary import TERMS
from mien.evaluation.layout import MANY_LABELS, cell, first_few, verdict, weakest_first

_MOST_SENTENCES = 3


def headline(audit: Audit) -> str:
    return f"{audit.model} on {audit.data}, {audit.basis}: {audit.evaluated:,} pictures"


def remarks(audit: Audit) -> list[str]:
    left_out = [f"{count:,} left out: {reason}" for reason, count in audit.left_out_counts.items()]
    return [*left_out, *audit.notes]


def findings(audit: Audit) -> Iterator[str]:
    for name, scores in audit.labels.items():
        if name == MEAN or len(audit.labels) < MANY_LABELS:
            leading = list(scores.figures.items())[:2]
            words = (f"{TERMS[key].title} {cell(key, figure)[0]}" for key, figure in leading)
            yield f"{name}: {', '.join(words)}."
    judged = {
        name: scores
        for name, scores in weakest_first(audit.labels).items()
        if name != MEAN and "balanced_accuracy" in scores.figures
    }
    values = {name: {k: f.value for k, f in part.figures.items()} for name, part in judged.items()}
    weakest = [f"{name} ({own['balanced_accuracy']:.1%})" for name, own in values.items()]
    if len(weakest) > 1:
        yield f"Weakest by balanced accuracy: {', '.join(weakest[:-1][:3])}."
    if idle := [n for n, own in values.items() if own["accuracy"] <= own["majority_baseline"]]:
        yield f"No more accurate than always predicting the commonest class: {first_few(idle)}."
    for name, scores in list(judged.items())[:1]:
        lowest, recall = min(scores.recall.items(), key=lambda item: item[1].value)
        if (recall.high or 1) < max(other.low or 0 for other in scores.recall.values()):
            yield (
                f'In {name}, the faces labelled "{lowest}" fare worst: {recall.value:.1%} of '
                f"{sum(scores.confusion[lowest].values()):,} are predicted rightly."
            )
    for column, breakdown in audit.by.items():
        yield from _group_findings(column, breakdown)


def _group_findings(column: str, breakdown: Breakdown) -> Iterator[str]:
    # Every label has the same gaps in the faces found.
    missed = [gap for gap in next(iter(breakdown.gaps.values()), []) if gap.measure == FOUND]
    behind = {
        name: own
        for name, gaps in breakdown.gaps.items()
        if (own := [gap for gap in gaps if gap.measure != FOUND])
    }
    if missed or not behind:
        yield f"By {column}. {verdict(missed)}"
    widest = sorted(behind, key=lambda name: -behind[name][0].shortfall)
    for name in widest[:_MOST_SENTENCES]:
        yield f"{name} by {column}. {verdict(behind[name])}"
    if rest := widest[_MOST_SENTENCES:]:
        yield f"By {column}, some group is also behind in {first_few(rest)}."
