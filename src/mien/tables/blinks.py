"""Counting a track's blinks.

A quick blink's frames often catch the lids only on their way, and some people's open eyes look
less open than others'. So a blink is a short dip below the track's own usual level.
"""

from dataclasses import dataclass
from math import log

# In log-odds of being open. Between the two the eyes count as they last were.
_SHUTTING_DIP, _OPENING_DIP = 1.4, 0.7
# The share that each open frame has in the usual level.
_LEVEL_SHARE = 0.1
# Eyes that stay shut for longer are resting.
_LONGEST_SECONDS = 0.5
# Frames that lie further apart let blinks slip between them.
_WIDEST_STEP = 0.11
_ROUNDING = 1e-4


@dataclass(slots=True)
class Blinks:
    count: int = 0
    _level: float | None = None
    _shut_at: float | None = None

    def see(self, eyes_open: float, time: float) -> None:
        """`eyes_open` is the probability that either eye is, so that a wink is no blink."""
        odds = log((eyes_open + _ROUNDING) / (1 - eyes_open + _ROUNDING))
        if self._shut_at is not None and time - self._shut_at > _LONGEST_SECONDS:
            self._level = self._shut_at = None
        if self._level is None:
            self._level = odds if odds > _SHUTTING_DIP else None
        elif self._shut_at is not None:
            if odds > self._level - _OPENING_DIP:
                self.count, self._shut_at = self.count + 1, None
        elif odds < self._level - _SHUTTING_DIP:
            self._shut_at = time
        else:
            self._level += _LEVEL_SHARE * (odds - self._level)

    def cells(self, frames: int, seconds: float) -> list[float | None]:
        """The count and the blinks a minute, where the frames are close enough to tell."""
        if not 0 < seconds <= _WIDEST_STEP * frames:
            return [None, None]
        return [self.count, round(60 * self.count / seconds, 1)]
