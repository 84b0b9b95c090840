"""The numbers that the pages list for a face, and that a gallery filters and sorts by."""

import re

from mien.results import Face
from mien.results.answers import Answer, Classes, Labels, Numbers, Probability
from mien.results.face import ANSWERS, COLUMN_ORDER

# Coordinates are drawn, and not listed.
PAGE_ANSWERS = [name for name in COLUMN_ORDER if isinstance(ANSWERS[name], Numbers | Probability)]

_MOST_DIGITS = 2
_PERCENT = 0.01


def is_probability(answer: Answer) -> bool:
    return isinstance(answer, Probability | Classes | Labels)


def shown_digits(answer: Answer) -> list[int]:
    """The decimals that each of its numbers is shown with: those of its caption, if it has one."""
    template = answer.template if isinstance(answer, Numbers) else ""
    captioned = dict(re.findall(r"\{(\w+):\.(\d)f\}", template))
    return [int(captioned.get(key, min(answer.decimals, _MOST_DIGITS))) for key in answer.keys]


def measures(face: Face) -> list[float]:
    """Its size, its answers and those of the user's models. The gallery reads them in order."""
    x1, y1, x2, y2 = face.box
    numbers: list[float] = [round(max(x2 - x1, y2 - y1))]
    for answer, value in _listed(face):
        numbers += answer.numbers(value)
    return numbers + [number for labels in face.custom.values() for number in labels.values()]


def units(face: Face) -> list[float]:
    """The least difference that a page shows in each of the `measures`."""
    steps = [1.0]
    for answer, _ in _listed(face):
        steps += [_PERCENT if is_probability(answer) else 0.1**n for n in shown_digits(answer)]
    return steps + [_PERCENT] * sum(map(len, face.custom.values()))


def _listed(face: Face) -> list[tuple[Answer, object]]:
    held = ((ANSWERS[name], getattr(face, name)) for name in PAGE_ANSWERS)
    return [(answer, value) for answer, value in held if value is not None]
