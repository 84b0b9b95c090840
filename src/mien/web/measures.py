"""The numbers that the pages list for a face, and that a gallery filters and sorts by."""

import re
from string import Formatter

from mien.results import Face
from mien.results.answers import Answer, Classes, Labels, Numbers, Probability
from mien.results.face import ANSWERS, COLUMN_ORDER

# Coordinates are drawn, and not listed.
PAGE_ANSWERS = [name for name in COLUMN_ORDER if isinstance(ANSWERS[name], Numbers | Probability)]

_MOST_DIGITS = 2
_PERCENT = 0.01


def is_probability(answer: Answer) -> bool:
    return isinstance(answer, Probability | Classes | Labels)


def caption_parts(answer: Answer) -> list[tuple[str, str | None, str | None]]:
    """Its template, as pieces of text, each with the key and format of the field that follows."""
    template = answer.template if isinstance(answer, Numbers) else ""
    return [(text, key, form) for text, key, form, _ in Formatter().parse(template)]


def shown_digits(answer: Answer) -> list[int]:
    """The decimals that each of its numbers is shown with: those of its caption, if it has one."""
    # What is stored to a tenth is in years, degrees or pixels, where a tenth is noise.
    digits = dict.fromkeys(answer.keys, _MOST_DIGITS if answer.decimals > 1 else 0)
    for _, key, form in caption_parts(answer):
        if key and (stated := re.search(r"\.(\d)f", form or "")):
            digits[key] = int(stated[1])
    return list(digits.values())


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
