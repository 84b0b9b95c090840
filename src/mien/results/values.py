"""The values that answers have: numbers by name."""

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
# Those of MediaPipe's that the face network has learnt to follow closely.
BLENDSHAPES = (
    "brow_down_left", "brow_down_right", "brow_inner_up", "eye_blink_left", "eye_blink_right",
    "jaw_open", "mouth_smile_left", "mouth_smile_right", "mouth_upper_up_left",
    "mouth_upper_up_right",
)
# fmt: on


class Values(dict[str, float]):
    """Read-only numbers by name. `values.name` is the same as `values["name"]`."""

    __slots__ = ()

    def __getattr__(self, name: str) -> float:
        if name not in self:
            raise AttributeError(f"there is no {name!r}, only {', '.join(self)}")
        return self[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *filter(str.isidentifier, self)]

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(self),)

    def _refuse(self, *args: Any, **kwargs: Any) -> Any:
        raise TypeError("results are read-only; change a copy made with dict()")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse


class Probabilities(Values):
    """A probability for each label."""

    __slots__ = ()

    @property
    def likeliest(self) -> str:
        return max(self, key=self.__getitem__)


class Age(Values):
    """Apparent age in years; `low` to `high` is an 80% interval."""

    __slots__ = ()
    years: float
    low: float
    high: float


class Sex(Probabilities):
    """Apparent sex, as two probabilities that add up to 1."""

    __slots__ = ()
    female: float
    male: float


class Pose(Values):
    """The head's angles in degrees. All are 0 for one that faces the camera upright."""

    __slots__ = ()
    yaw: float
    pitch: float
    roll: float


class Eyes(Probabilities):
    """The probabilities that both eyes are open, and that the person's own left and right are."""

    __slots__ = ()
    open: float
    left_open: float
    right_open: float


class Quality(Values):
    """Two measures from 0 to 1, and then three probabilities."""

    __slots__ = ()
    sharpness: float
    brightness: float
    occluded: float
    wearing_mask: float
    landmark_score: float
