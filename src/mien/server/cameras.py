"""A tracker for each page whose webcam is on."""

import asyncio

from mien.analysis.analyzer import Analyzer
from mien.analysis.live import LiveTracker

MAX_CAMERAS = 256
IDLE_SECONDS = 60.0


class Cameras:
    """They go by a name that the page makes up. Only the event loop uses it."""

    def __init__(self, analyzer: Analyzer) -> None:
        self._analyzer = analyzer
        self._held: dict[str, tuple[LiveTracker, asyncio.TimerHandle]] = {}

    def tracker(self, name: str) -> LiveTracker:
        tracker = self._forget(name) if name in self._held else self._analyzer.tracker()
        if len(self._held) == MAX_CAMERAS:
            self._forget(next(iter(self._held)))
        timer = asyncio.get_running_loop().call_later(IDLE_SECONDS, self._forget, name)
        self._held[name] = tracker, timer
        return tracker

    def _forget(self, name: str) -> LiveTracker:
        tracker, timer = self._held.pop(name)
        timer.cancel()
        return tracker
