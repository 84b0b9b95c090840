"""The settings that change what an analysis finds."""

from dataclasses import dataclass
from math import inf

from mien.errors import UsageError

# On validation pictures with no person, more false faces pass below this, and no fewer above.
MIN_SCORE = 0.5
MIN_FACE = 20.0
# Where faces are to be hidden, it is the other way round.
BLUR_MIN_SCORE = 0.03
MAX_SIDE = 4096
_SIDES = range(32, MAX_SIDE + 1)


@dataclass(frozen=True)
class Settings:
    cropped: bool = False
    min_score: float = MIN_SCORE
    min_face: float = MIN_FACE
    max_side: int | None = None
    fps: float | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.min_score <= 1:
            raise UsageError(f"the least score must be from 0 to 1, not {self.min_score}")
        if not self.min_face >= 0:
            raise UsageError(f"the least face size must be 0 or more, not {self.min_face}")
        if self.max_side is not None and self.max_side not in _SIDES:
            raise UsageError(
                f"the working size must be from {_SIDES[0]} to {_SIDES[-1]}, not {self.max_side}"
            )
        if self.fps is not None and not 0 < self.fps < inf:
            raise UsageError(f"the frames a second must be more than 0, not {self.fps}")
