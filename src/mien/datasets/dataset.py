"""The one type that every reader returns."""

import csv
import os
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import numpy as np

from mien.geometry import Array

Kind = Literal["yes_no", "classes", "years", "year_bands", "points", "angles", "boxes"]

_AGE_BANDS = {0: "0-12", 13: "13-19", 20: "20-29", 30: "30-44", 45: "45-59", 60: "60+"}
SPLIT_NAMES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}


@dataclass(frozen=True)
class Label:
    """One value a picture, or NaN where it is unknown.

    By `kind`: 0 or 1; the share of votes for each of `classes`; an age; the first and last whole
    year of an age band; (68, 2) landmarks; yaw, pitch and roll in degrees; or an array of boxes.

    `projected` landmarks are those of a 3D shape, whose jaw line is not the face's outline.
    `has_majority` marks the faces that count under a set's own rule for its votes.
    """

    kind: Kind
    values: Array
    classes: tuple[str, ...] = ()
    projected: bool = False
    has_majority: Array | None = None

    @property
    def known(self) -> Array:
        if self.kind == "boxes":
            return np.ones(len(self.values), bool)
        return ~np.any(np.isnan(self.values), axis=tuple(range(1, self.values.ndim)))

    @property
    def tops(self) -> Array:
        """(pictures, classes): the class with the most votes, or all that tie for it."""
        shares = self.as_choice().values
        tops: Array = shares == shares.max(axis=1, keepdims=True, initial=0)
        return tops

    def as_choice(self) -> "Label":
        """A yes/no label as two classes."""
        if self.kind != "yes_no":
            return self
        return Label("classes", np.c_[1 - self.values, self.values], ("no", "yes"))

    def take(self, rows: Array | slice) -> "Label":
        majority = None if self.has_majority is None else self.has_majority[rows]
        return replace(self, values=self.values[rows], has_majority=majority)


@dataclass(frozen=True)
class Dataset:
    """Pictures with their labels.

    `splits` holds "train", "val" or "test" for each picture, or "" where nobody has chosen.
    `groups` are columns of text that serve to split and audit. `unusable` says why a column is no
    label, and `notes` what a user should know about one that is. `cropped` says that each picture
    is one face, and `official` that this is a published set, whose labelled face is the central
    one. `absent` counts pictures that are listed but not there, and `lines` has each picture's row
    in a label file.
    """

    name: str
    paths: Array
    splits: Array
    labels: Mapping[str, Label]
    groups: Mapping[str, Array] = field(default_factory=dict)
    unusable: Mapping[str, str] = field(default_factory=dict)
    notes: Mapping[str, str] = field(default_factory=dict)
    terms: str = ""
    cropped: bool = False
    official: bool = True
    absent: int = 0
    lines: Array | None = None

    def __len__(self) -> int:
        return len(self.paths)

    def take(self, rows: Array | slice) -> "Dataset":
        return replace(
            self,
            paths=self.paths[rows],
            splits=self.splits[rows],
            labels={name: label.take(rows) for name, label in self.labels.items()},
            groups={name: column[rows] for name, column in self.groups.items()},
            lines=None if self.lines is None else self.lines[rows],
        )

    def split(self, name: str) -> "Dataset":
        return self.take(self.splits == name)

    def spread(self, count: int) -> "Dataset":
        """At most `count` pictures, taken evenly from the first to the last."""
        return self.take(np.linspace(0, len(self) - 1, min(count, len(self))).astype(int))

    def people(self) -> Array:
        """A number for each picture, which those of one `identity` share."""
        names = self.groups.get("identity", [""] * len(self))
        numbers: dict[object, int] = {}
        return np.array([numbers.setdefault(n or row, len(numbers)) for row, n in enumerate(names)])

    def place(self, row: int) -> str:
        """Where a user can find a picture's labels."""
        return str(self.paths[row]) if self.lines is None else f"row {self.lines[row]}"

    def present(self) -> "Dataset":
        """Without the pictures that are listed but absent."""
        found = np.fromiter(map(os.path.isfile, self.paths), bool, len(self))
        return replace(self.take(found), absent=self.absent + int((~found).sum()))


def label_name(text: str) -> str:
    """`Wearing Hat` and `wearing-hat` are both `wearing_hat`."""
    return "_".join(text.lower().replace("-", " ").split())


def column(values: Iterable[object]) -> Array:
    """A one-dimensional array of any objects, even of arrays that happen to share a shape."""
    return np.fromiter(values, dtype=object)


def age_bands(ages: Array) -> Array:
    """The group in which each age is audited."""
    return column(_AGE_BANDS.values())[np.digitize(ages, list(_AGE_BANDS)) - 1]


def read_pairs(path: Path) -> dict[str, str]:
    """A text file with a picture's name and one value on each line."""
    words = path.read_text(encoding="utf-8-sig").replace(",", " ").split()
    return dict(zip(words[::2], words[1::2], strict=True))


def read_rows(path: Path) -> list[dict[str, str]]:
    with open(path, newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def picture_paths(folder: Path, names: Iterable[str]) -> Array:
    prefix = os.path.join(folder, "")
    return column(prefix + name for name in names)


def hashed_splits(names: Iterable[str], val: float, test: float = 0.0) -> Array:
    """Splits that depend on a picture's name alone, so that any part of a set splits alike."""
    draws = np.array([zlib.crc32(os.fsencode(name)) / 2**32 for name in names])
    return np.select([draws < val, draws < val + test], ["val", "test"], "train").astype(object)


def listed_splits(root: Path, names: Sequence[str], default: Array) -> Array:
    """The splits that `split.csv` gives where the set has one, or else `default`."""
    if not (root / "split.csv").is_file():
        return default
    listed = {
        row["image"].replace("\\", "/"): row["split"] for row in read_rows(root / "split.csv")
    }
    # Folders tell FairFace's train/1.jpg from val/1.jpg, but a list may also leave them out.
    if listed.keys().isdisjoint(names):
        listed = {os.path.basename(name): split for name, split in listed.items()}
        names = [os.path.basename(name) for name in names]
    splits = (listed.get(name, "unlisted").strip().lower() for name in names)
    return column(SPLIT_NAMES.get(split, split) for split in splits)
