"""From described frames, of a file or a camera, to faces with tracks and steady answers."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count, repeat
from typing import Any, NamedTuple, Protocol

import numpy as np

from mien.analysis.matching import Matcher
from mien.analysis.smoothing import REACH, steadied
from mien.geometry import Array
from mien.results import Face, Result
from mien.results.face import ANSWERS

# A doubtful face must be borne out by the frames that lie within so many seconds.
_SURE_SCORE = 0.95
_WITNESS_SECONDS = 0.5


class Timed(Protocol):
    @property
    def number(self) -> int: ...

    @property
    def time(self) -> float: ...

    @property
    def shot(self) -> int: ...


class _Tracked[Frame: Timed](NamedTuple):
    """`faces` and the `numbers` of their answers to smooth go by track, largest face first."""

    frame: Frame
    result: Result
    faces: dict[int, Face]
    numbers: dict[int, dict[str, Array]]


class Tracker[Frame: Timed]:
    """A frame is judged by those before it, and by the `ahead` frames that it waits for."""

    def __init__(self, keep_flickers: bool, ahead: int = REACH) -> None:
        self._keep_flickers = keep_flickers
        self._ahead = ahead
        self._matcher = Matcher()
        length = REACH + 1 + ahead
        self._window: deque[_Tracked[Frame] | None] = deque(repeat(None, length), length)
        # A flicker must not use up a number.
        self._numbers: dict[int, int] = defaultdict(count(1).__next__)

    def follow(self, described: Iterable[tuple[Frame, Result]]) -> Iterator[tuple[Frame, Result]]:
        """The same frames, up to the last."""
        for frame, result in described:
            yield from self.add(frame, result)
        for _ in range(self._ahead):
            yield from self._advance(None)

    def add(self, frame: Frame, result: Result) -> list[tuple[Frame, Result]]:
        """The frame that has now waited long enough, if there is one."""
        boxes = np.reshape([face.box for face in result.faces], (-1, 4))
        tracks = self._matcher.match(boxes, frame.time, frame.shot)
        faces = dict(zip(tracks, result.faces, strict=True))
        numbers = {track: _to_smooth(face) for track, face in faces.items()}
        return self._advance(_Tracked(frame, result, faces, numbers))

    def _advance(self, newest: _Tracked[Frame] | None) -> list[tuple[Frame, Result]]:
        self._window.append(newest)
        if not (due := self._window[REACH]):
            return []
        frame, near = due.frame, [other for other in self._window if other]
        faces = tuple(
            replace(face, **_steady_answers(face, track, frame, near), track=self._numbers[track])
            for track, face in due.faces.items()
            if self._keep_flickers or not _is_flicker(track, frame, near)
        )
        time = round(frame.time, 6)
        return [(frame, replace(due.result, faces=faces, frame=frame.number, time=time))]


def _to_smooth(face: Face) -> dict[str, Array]:
    return {
        name: np.fromiter(answer.numbers(value), float)
        for name, answer, value in face.answers()
        if answer.smoothing
    }


def _is_flicker[Frame: Timed](track: int, frame: Frame, near: list[_Tracked[Frame]]) -> bool:
    """Among thousands of frames, noise alone makes some scrap of background look like a face."""
    witnesses = [
        other.faces.get(track)
        for other in near
        if other.frame.shot == frame.shot and abs(other.frame.time - frame.time) <= _WITNESS_SECONDS
    ]
    scores = [face.score for face in witnesses if face]
    return max(scores) < _SURE_SCORE and 2 * len(scores) < len(witnesses)


def _steady_answers[Frame: Timed](
    face: Face, track: int, frame: Frame, near: list[_Tracked[Frame]]
) -> dict[str, Any]:
    seen = [other for other in near if track in other.faces]
    seconds = np.array([other.frame.time for other in seen])
    now = sum(other.frame.number < frame.number for other in seen)
    x1, y1, x2, y2 = face.box
    answers = {}
    for name in seen[now].numbers[track]:
        answer, numbers = ANSWERS[name], np.array([other.numbers[track][name] for other in seen])
        steady = steadied(answer, numbers, seconds, now, size=max(x2 - x1, y2 - y1))
        answers[name] = answer.build(steady.round(answer.decimals).tolist())
    return answers
