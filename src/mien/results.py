"""What an analysis returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

# fmt: off
ATTRIBUTES = (
    "5_o_clock_shadow", "arched_eyebrows", "attractive", "bags_under_eyes", "bald", "bangs",
    "big_lips", "big_nose", "black_hair", "blond_hair", "blurry", "brown_hair", "bushy_eyebrows",
    "chubby", "double_chin", "eyeglasses", "goatee", "gray_hair", "heavy_makeup",
    "high_cheekbones", "male", "mouth_slightly_open", "mustache", "narrow_eyes", "no_beard",
    "oval_face", "pale_skin", "pointy_nose", "receding_hairline", "rosy_cheeks", "sideburns",
    "smiling", "straight_hair", "wavy_hair", "wearing_earrings", "wearing_hat",
    "wearing_lipstick", "wearing_necklace", "wearing_necktie", "young",
)
EXPRESSIONS = (
    "neutral", "happiness", "surprise", "sadness", "anger", "disgust", "fear", "contempt",
)
# fmt: on


class Probabilities(dict[str, float]):
    """A read-only mapping from label to probability."""

    __slots__ = ()

    @property
    def likeliest(self) -> str:
        return max(self, key=self.__getitem__)

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(self),)

    def _refuse(self, *args: Any, **kwargs: Any) -> Any:
        raise TypeError("results are read-only; change a copy made with dict()")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse


@dataclass(frozen=True, slots=True)
class Age:
    """Apparent age in years; `low` to `high` is an 80% interval."""

    years: float
    low: float
    high: float


@dataclass(frozen=True, slots=True)
class Sex:
    """Apparent sex, as two probabilities that add up to 1."""

    female: float
    male: float


@dataclass(frozen=True, slots=True)
class Face:
    """One face. Coordinates are pixels of the upright picture, and `custom` goes by model.

    In a video, `track` stays the same while the face stays in view.
    """

    box: tuple[float, float, float, float]
    score: float
    landmarks: tuple[tuple[float, float], ...]
    attributes: Probabilities
    expression: Probabilities
    age: Age
    sex: Sex
    custom: Mapping[str, Probabilities] = field(default_factory=dict, hash=False)
    track: int | None = None

    def to_dict(self) -> dict[str, Any]:
        custom = {name: dict(answers) for name, answers in self.custom.items()}
        return {
            "box": list(self.box),
            "score": self.score,
            "landmarks": list(map(list, self.landmarks)),
            "attributes": dict(self.attributes),
            "expression": dict(self.expression),
            "age": {"years": self.age.years, "low": self.age.low, "high": self.age.high},
            "sex": {"female": self.sex.female, "male": self.sex.male},
            **({"custom": custom} if custom else {}),
            **({} if self.track is None else {"track": self.track}),
        }

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "Face":
        return cls(
            box=tuple(fields["box"]),
            score=fields["score"],
            landmarks=tuple(map(tuple, fields["landmarks"])),
            attributes=Probabilities(fields["attributes"]),
            expression=Probabilities(fields["expression"]),
            age=Age(**fields["age"]),
            sex=Sex(**fields["sex"]),
            custom={name: Probabilities(said) for name, said in fields.get("custom", {}).items()},
            track=fields.get("track"),
        )


@dataclass(frozen=True, slots=True)
class Result:
    """The faces of one picture, largest first, or the `error` that kept it from being read.

    A video gives one for each frame, with its number from 0 and its `time` in seconds.
    """

    source: str | None
    width: int | None = None
    height: int | None = None
    error: str | None = None
    faces: tuple[Face, ...] = ()
    frame: int | None = None
    time: float | None = None

    def to_dict(self) -> dict[str, Any]:
        """The result as the command writes it in JSON."""
        return {
            "source": self.source,
            **({} if self.frame is None else {"frame": self.frame, "time": self.time}),
            "width": self.width,
            "height": self.height,
            "error": self.error,
            "faces": [face.to_dict() for face in self.faces],
        }

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "Result":
        return cls(
            source=fields["source"],
            width=fields["width"],
            height=fields["height"],
            error=fields["error"],
            faces=tuple(map(Face.from_dict, fields["faces"])),
            frame=fields.get("frame"),
            time=fields.get("time"),
        )
