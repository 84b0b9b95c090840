"""A fitted model as a C header."""

import re
import string
import textwrap
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from mien.geometry import Array, Crop, face_frames
from mien.methods.pixel_boost.comparisons import BOUNDS, LUMA, SIDE
from mien.methods.pixel_boost.estimator import PixelBoost

_TEMPLATE = Path(__file__).with_name("header.h.in")
# Not the quote, the backslash, the ? of trigraphs, or what looks like a comment to other tools.
_PLAIN = frozenset(f"{string.ascii_letters}{string.digits} _-.,:;()+=&'".encode())
# The eyes, nose and mouth corners of a typical face seen from the front.
_FRONTAL = np.array([(-0.5, 0), (0.5, 0), (0, 0.6), (-0.4, 1.1), (0.4, 1.1)])


def c_header(model: PixelBoost, name: str = "model") -> str:
    """Every identifier starts with `name`, made fit for C, so that models can share a program."""
    name = "_".join(re.findall("[a-z0-9]+", name.lower()))
    name = name if name[:1].isalpha() else f"model_{name}".rstrip("_")
    answers = [("no", "yes") if head.kind == "yes_no" else head.labels for head in model.heads_]
    committees = model.committees_
    comparisons = np.concatenate([part.comparisons for part in committees])
    votes, kinds = np.concatenate([part.votes for part in committees]), comparisons[:, :, 2]
    order = np.argsort(kinds, axis=1, kind="stable")[:, :, None]
    table = np.take_along_axis(np.dstack([comparisons[:, :, :2], votes]), order, axis=1)
    lists: dict[str, Iterable[object]] = {
        "answer_counts": map(len, answers),
        "answer_starts": _starts(map(len, answers)),
        "lows": BOUNDS[:, 0],
        "ranges": BOUNDS[:, 1] - BOUNDS[:, 0],
        "first_voters": _starts(len(part.votes) for part in committees),
        "offsets": np.concatenate([part.offsets for part in committees]),
        "ends": map(_braced, (kinds[:, :, None] <= np.arange(len(BOUNDS))).sum(axis=1)),
    }
    return string.Template(_TEMPLATE.read_text(encoding="ascii")).substitute(
        {key: _wrapped(values) for key, values in lists.items()}
        | _crop_figures(model.patch())
        | {key: f"{n}u" for key, n in zip(("red", "green", "blue"), LUMA, strict=True)},
        name=name,
        NAME=name.upper(),
        side=SIDE,
        kinds=len(BOUNDS),
        labels=len(answers),
        rounds=committees[0].rounds,
        terms=c_string("; ".join(model.card_.terms)),
        label_names=_string_lines([head.name] for head in model.heads_),
        answer_names=_string_lines(answers),
        comparisons=",\n".join(
            f"        {{\n{_wrapped(map(_braced, voter), 12)}\n        }}" for voter in table
        ),
    )


def c_string(text: str) -> str:
    """A literal of plain ASCII that holds any text as UTF-8."""
    encoded = text.encode(errors="backslashreplace")
    # An octal escape ends after three digits, while a hexadecimal one would swallow what follows.
    return '"' + "".join(chr(byte) if byte in _PLAIN else f"\\{byte:03o}" for byte in encoded) + '"'


def _string_lines(rows: Iterable[Iterable[str]]) -> str:
    return ",\n".join(" " * 8 + ", ".join(map(c_string, row)) for row in rows)


def _starts(counts: Iterable[int]) -> Array:
    return np.cumsum([0, *counts])[:-1]


def _braced(numbers: Array) -> str:
    return "{" + ",".join(map(str, numbers.tolist())) + "}"


def _wrapped(values: Iterable[object], indent: int = 8) -> str:
    margin = " " * indent
    return textwrap.fill(
        ", ".join(map(str, values)), 100, initial_indent=margin, subsequent_indent=margin
    )


def _crop_figures(crop: Crop) -> dict[str, str]:
    (left, top), (right, _), _, (_, bottom), _ = crop.from_picture(_FRONTAL, face_frames(_FRONTAL))
    places = {"left": left, "right": right, "top": top, "bottom": bottom, "middle": SIDE / 2}
    # With both lines of length 1, the frame's width is the factor itself.
    reach = abs(face_frames(_FRONTAL / (1, _FRONTAL[-1, 1]))[1]) * crop.span
    return {key: f"{value:.1f}" for key, value in places.items()} | {"reach": f"{reach:.4g}"}
