"""The kinds of answer. Each knows its JSON, its columns and its caption; `Face` declares them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any, Literal, NamedTuple

from mien.results.values import Probabilities, Values

Cell = str | float | None

LIKELY = 0.6


class Smoothing(NamedTuple):
    """How an answer is steadied along a track of a video.

    A change well beyond `jitter` is movement, and is kept. It is in the answer's own unit, or for
    points a share of the face's size. `parts` holds the first index of each group of numbers or
    points that moves as one; by default each moves alone. An angle has a `period`. The two
    points of each pair in `kept_gaps` stay as far apart as the frame shows them.
    """

    jitter: float
    parts: Sequence[int] | None = None
    period: float | None = None
    kept_gaps: Sequence[tuple[int, int]] = ()


@dataclass(kw_only=True, eq=False, repr=False)
class Answer(ABC):
    """A fixed count of numbers for each face.

    Attributes:
        about: its description in the OpenAPI schema.
        keys: the names of its numbers, which are also their columns.
        renamed: the column of a key, where it has another name, or None for no column.
        network: the last of the networks that must run for it. They run in the order given here.
        compute: gives its numbers, one row a face, from the detector's `Detections` or else the
            describer's `Description`. By default they are the attribute of the answer's name.
        by_default: whether it is given without being asked for.
        in_summary: whether `--summary` holds its mean.
    """

    about: str
    keys: Sequence[str]
    renamed: Mapping[str, str | None] = field(default_factory=dict)
    network: Literal["detector", "face", "portrait"] = "portrait"
    compute: Callable[[Any], Any] | None = None
    decimals: int = 4
    by_default: bool = True
    in_summary: bool = False
    smoothing: Smoothing | None = None

    @abstractmethod
    def build(self, numbers: Sequence[float]) -> Any:
        """The value that a `Face` holds, from numbers in the order of `keys`."""

    @abstractmethod
    def numbers(self, value: Any) -> Iterable[float]:
        """The reverse of `build`. It also reads the value's JSON."""

    def to_json(self, value: Any) -> Any:
        return value

    @cached_property
    def key_columns(self) -> list[str | None]:
        return [self.renamed.get(key, key) for key in self.keys]

    def columns(self) -> dict[str, type]:
        return dict.fromkeys(filter(None, self.key_columns), float)

    def cells(self, value: Any) -> dict[str, Cell]:
        pairs = zip(self.key_columns, self.numbers(value), strict=True)
        return {column: number for column, number in pairs if column}

    def caption(self, value: Any) -> str:
        """A few words that stand for the value, if it has any."""
        return ""

    def brief(self, value: Any) -> str:
        """The caption where room is short."""
        return self.caption(value).partition(" ")[0]

    @property
    def caption_width(self) -> int:
        """The room that a caption needs, or 0 if it has none."""
        return 0


class Probability(Answer):
    """One probability, as a plain number."""

    def build(self, numbers: Sequence[float]) -> float:
        return numbers[0]

    def numbers(self, value: float) -> Iterable[float]:
        return (value,)


class Box(Answer):
    """Pixel coordinates, as a tuple."""

    def build(self, numbers: Sequence[float]) -> tuple[float, ...]:
        return tuple(numbers)

    def numbers(self, value: Sequence[float]) -> Iterable[float]:
        return value

    def to_json(self, value: Sequence[float]) -> list[float]:
        return list(value)


class Points(Answer):
    """A tuple of (x, y) in pixels."""

    def build(self, numbers: Sequence[float]) -> tuple[tuple[float, float], ...]:
        return tuple(zip(numbers[::2], numbers[1::2], strict=True))

    def numbers(self, value: Sequence[Sequence[float]]) -> Iterable[float]:
        return chain.from_iterable(value)

    def to_json(self, value: Sequence[Sequence[float]]) -> list[list[float]]:
        return list(map(list, value))


@dataclass(kw_only=True, eq=False, repr=False)
class Numbers(Answer):
    """Numbers by name. `template` is the caption, with fields such as `{years:.0f}`."""

    into: type[Values] = Values
    template: str = ""

    def build(self, numbers: Sequence[float]) -> Values:
        return self.into(zip(self.keys, numbers, strict=True))

    def numbers(self, value: Mapping[str, float]) -> Iterable[float]:
        return map(value.__getitem__, self.keys)

    def to_json(self, value: Values) -> dict[str, float]:
        return dict(value)

    def caption(self, value: Any) -> str:
        return self.template.format_map(value)

    @property
    def caption_width(self) -> int:
        return len(self.caption(dict.fromkeys(self.keys, 100)))


@dataclass(kw_only=True, eq=False, repr=False)
class Classes(Numbers):
    """Probabilities that add up to 1. The likeliest class may have a column of text."""

    into: type[Values] = Probabilities
    likeliest_column: str | None = None

    def columns(self) -> dict[str, type]:
        return ({self.likeliest_column: str} if self.likeliest_column else {}) | super().columns()

    def cells(self, value: Probabilities) -> dict[str, Cell]:
        likeliest = {self.likeliest_column: value.likeliest} if self.likeliest_column else {}
        return {**likeliest, **super().cells(value)}

    def caption(self, value: Probabilities) -> str:
        return with_percent(value.likeliest, value[value.likeliest])

    @property
    def caption_width(self) -> int:
        return len(with_percent(max(self.keys, key=len), 1))


@dataclass(kw_only=True, eq=False, repr=False)
class Labels(Numbers):
    """Probabilities of yes or no.

    Captions give the word of each likely label in `visible`, and whatever `more_words` adds.
    """

    into: type[Values] = Probabilities
    visible: Mapping[str, str] = field(default_factory=dict)
    more_words: Callable[[Probabilities], list[str]] = lambda value: []

    def words(self, value: Probabilities) -> list[str]:
        likely = [word for label, word in self.visible.items() if value[label] > LIKELY]
        return likely + self.more_words(value)


def with_percent(label: str, probability: float) -> str:
    # Rounding up to 100% would claim a certainty that no answer has.
    return f"{label} {min(probability, 0.99):.0%}"
