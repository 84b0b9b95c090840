"""From a video's described frames to results whose faces have tracks and steady answers."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, count, repeat
from typing import Any, NamedTuple

import numpy as np

from mien.analysis.smoothing import REACH, steadied
from mien.analysis.tracking import Tracker
from mien.geometry import Array
from mien.media.video import Frame
from mien.results import Face, Result
from mien.results.face import ANSWERS

# A doubtful face must be borne out by the frames that lie within so many seconds.
_SURE_SCORE = 0.95
_WITNESS_SECONDS = 0.5


class _Tracked(NamedTuple):
    """`faces` and the `numbers` of their answers to smooth go by track, largest face first."""

    frame: Frame
    result: Result
    faces: dict[int, Face]
    numbers: dict[int, dict[str, Array]]


def track_and_smooth(
    described: Iterable[tuple[Frame, Result]], keep_flickers: bool
) -> Iterator[tuple[Frame, Result]]:
    """The same frames, a few behind, since each is judged by those on both sides of it."""
    # A flicker must not use up a number.
    numbers: dict[int, int] = defaultdict(count(1).__next__)
    for (frame, result, detected, _), near in _with_neighbours(_tracked(described)):
        faces = tuple(
            replace(face, **_steady_answers(face, track, frame, near), track=numbers[track])
            for track, face in detected.items()
            if keep_flickers or not _is_flicker(track, frame, near)
        )
        yield frame, replace(result, faces=faces, frame=frame.number, time=round(frame.time, 6))


def _tracked(described: Iterable[tuple[Frame, Result]]) -> Iterator[_Tracked]:
    tracker = Tracker()
    for frame, result in described:
        boxes = np.reshape([face.box for face in result.faces], (-1, 4))
        tracks = tracker.follow(boxes, frame.time, frame.shot)
        faces = dict(zip(tracks, result.faces, strict=True))
        yield _Tracked(frame, result, faces, {track: _to_smooth(faces[track]) for track in tracks})


def _to_smooth(face: Face) -> dict[str, Array]:
    return {
        name: np.fromiter(answer.numbers(value), float)
        for name, answer, value in face.answers()
        if answer.smoothing
    }


def _with_neighbours(items: Iterable[_Tracked]) -> Iterator[tuple[_Tracked, list[_Tracked]]]:
    window: deque[_Tracked | None] = deque(repeat(None, 2 * REACH + 1), 2 * REACH + 1)
    for item in chain(items, repeat(None, REACH)):
        window.append(item)
        if middle := window[REACH]:
            yield middle, [near for near in window if near]


def _is_flicker(track: int, frame: Frame, near: list[_Tracked]) -> bool:
    """Among thousands of frames, noise alone makes some scrap of background look like a face."""
    witnesses = [
        other.faces.get(track)
        for other in near
        if other.frame.shot == frame.shot and abs(other.frame.time - frame.time) <= _WITNESS_SECONDS
    ]
    scores = [face.score for face in witnesses if face]
    return max(scores) < _SURE_SCORE and 2 * len(scores) < len(witnesses)


def _steady_answers(face: Face, track: int, frame: Frame, near: list[_Tracked]) -> dict[str, Any]:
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
