"""Counting a track's blinks."""

from dataclasses import dataclass

# Between these two probabilities the eyes count as they last were, so that doubt is no blink. They
# are high, as a quick blink's frames often catch the lids only on their way.
_SHUT, _OPEN = 0.85, 0.97
# Eyes that stay shut for longer are resting.
_LONGEST_SECONDS = 0.5
# Frames that lie further apart let blinks slip between them.
_WIDEST_STEP = 0.11


@dataclass(slots=True)
class Blinks:
    count: int = 0
    _is_open: bool = False
    _shut_at: float | None = None

    def see(self, eyes_open: float, time: float) -> None:
        """`eyes_open` is the probability that either eye is, so that a wink is no blink."""
        if eyes_open < _SHUT and self._is_open:
            self._is_open, self._shut_at = False, time
        elif eyes_open > _OPEN and not self._is_open:
            self.count += self._shut_at is not None and time - self._shut_at <= _LONGEST_SECONDS
            self._is_open = True

    def cells(self, frames: int, seconds: float) -> list[float | None]:
        """The count and the blinks a minute, where the frames are close enough to tell."""
        if not 0 < seconds <= _WIDEST_STEP * frames:
            return [None, None]
        return [self.count, round(60 * self.count / seconds, 1)]
