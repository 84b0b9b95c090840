"""Describing a video file with few searches.

The detector searches keyframes. Between two that show the same faces, those are followed by their
landmarks. Otherwise the frame halfway is searched too, and so on, which finds the very frame in
which a face comes or goes. No span depends on another, so threads change no result.
"""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from math import prod
from typing import NamedTuple

from mien.analysis.detections import SAME_FACE, Detections
from mien.analysis.landmark_tracking import SEARCH_FRAMES, SEARCH_SECONDS, LandmarkTracker
from mien.geometry import overlaps
from mien.media.video import Frame
from mien.parallel import ordered_map
from mien.results import Result

# The frames of a span wait in memory.
_MOST_SPAN_PIXELS = 32_000_000


class _Searched(NamedTuple):
    detections: Detections
    result: Result


@dataclass(eq=False)
class _Keyframe:
    frame: Frame
    tracker: LandmarkTracker

    @cached_property
    def searched(self) -> _Searched:
        with self.frame.picture() as picture:
            detections = self.tracker.search(picture)
            return _Searched(detections, self.tracker.describe(picture, detections))


class _Span(NamedTuple):
    start: _Keyframe
    between: Sequence[Frame]
    end: _Keyframe


def described_frames(
    frames: Iterable[Frame], tracker: LandmarkTracker, threads: int
) -> Generator[tuple[Frame, Result]]:
    def describe(span: _Span) -> list[tuple[Frame, Result]]:
        # The end comes first, since by then another thread has searched the start.
        last = span.end.searched.result
        results = [*_results_between(span), last]
        return list(zip([*span.between, span.end.frame], results, strict=True))

    with closing(ordered_map(describe, _spans(frames, tracker), threads, ahead=1)) as spans:
        for span in spans:
            yield from span


def _spans(frames: Iterable[Frame], tracker: LandmarkTracker) -> Iterator[_Span]:
    """The first and last frames of each shot are keyframes."""
    start, between = None, list[Frame]()
    for frame, upcoming in pairwise(chain(frames, [None])):
        assert frame
        if start and upcoming and _reaches(start.frame, upcoming, len(between) + 2):
            between.append(frame)
        else:
            end = _Keyframe(frame, tracker)
            yield _Span(start or end, between, end)
            start, between = end, []


def _reaches(start: Frame, end: Frame, frames: int) -> bool:
    return (
        (start.shot, start.layout) == (end.shot, end.layout)
        and frames <= min(SEARCH_FRAMES, _MOST_SPAN_PIXELS / prod(start.layout.size))
        and end.time - start.time <= SEARCH_SECONDS
    )


def _results_between(span: _Span) -> list[Result]:
    start, between, end = span
    if not between:
        return []
    if followed := _followed(span):
        return followed
    half = len(between) // 2
    middle = _Keyframe(between[half], start.tracker)
    return [
        *_results_between(_Span(start, between[:half], middle)),
        middle.searched.result,
        *_results_between(_Span(middle, between[half + 1 :], end)),
    ]


def _followed(span: _Span) -> list[Result] | None:
    """None unless the faces of the start can be followed all the way to those of the end."""
    tracker, results = span.start.tracker, []
    faces, goal = span.start.searched.detections, span.end.searched.detections
    if len(faces) != len(goal) or not (tracker.can_follow(faces) and tracker.can_follow(goal)):
        return None
    if not len(faces):
        return [span.end.searched.result] * len(span.between)
    for frame in span.between:
        with frame.picture() as picture:
            if (moved := tracker.follow(picture, faces)) is None:
                return None
            faces = moved
            results.append(tracker.describe(picture, faces))
    return results if (overlaps(goal.boxes, faces.boxes).max(axis=1) > SAME_FACE).all() else None
