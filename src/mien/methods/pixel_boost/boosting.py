"""AdaBoost's rounds for one yes/no question."""

import hashlib
import logging
import math
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from mien.files import replacing
from mien.geometry import Array
from mien.methods.pixel_boost.committee import MOST_VOTE, VOTE_SCALE
from mien.methods.pixel_boost.comparisons import draw_comparisons, every_comparison, holds
from mien.methods.pixel_boost.search import best_comparison

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_CHECKPOINTS = 15


class Booster:
    """Each round searches so many `candidates`, or all for None. It goes on from `checkpoint`."""

    def __init__(
        self, rounds: int, candidates: int | None, seed: int, threads: int, checkpoint: Path | None
    ) -> None:
        self.rounds = rounds
        self.candidates = candidates
        self.seed = seed
        self.threads = threads
        self.checkpoint = checkpoint
        self._stored_at = time.monotonic()
        # The rounds so far, by a hash of all that they depend on.
        self._done: dict[str, Array] = {}
        if checkpoint and checkpoint.exists():
            with np.load(checkpoint) as stored:
                self._done = dict(stored)

    def boost(self, name: str, pixels: Array, answers: Array) -> Array:
        """A row for each round: the comparison, and its vote, which is negative for an inverse."""
        digest = hashlib.sha256(repr((self.candidates, self.seed)).encode() + answers.tobytes())
        digest.update(pixels.data)
        key = digest.hexdigest()
        earlier = self._done.get(key, ())
        signs = np.where(answers, 1.0, -1.0)
        weights = 1 / np.where(answers, answers.sum(), (~answers).sum())
        chosen = np.zeros((self.rounds, 4), np.int16)
        with ThreadPoolExecutor(self.threads, thread_name_prefix="mien") as pool:
            for number, row in enumerate(chosen):
                weights /= weights.sum()
                if number < len(earlier):
                    row[:] = earlier[number]
                else:
                    candidates = self._candidates(number)
                    row[:3] = best_comparison(
                        candidates, pixels, weights * signs, pool, self.threads
                    )
                    self._done[key] = chosen[:number]
                    self._store(name, number)
                wrong = holds(row[None, :3], pixels)[0] != answers
                row[3] = vote = _vote(float((weights * wrong).sum()), len(answers))
                weights *= 1 + wrong * math.expm1(vote / VOTE_SCALE)
        self._done[key] = chosen
        return chosen

    def _candidates(self, number: int) -> Array:
        if self.candidates is None:
            return every_comparison()
        return draw_comparisons(self.candidates, np.random.default_rng([self.seed, number]))

    def _store(self, name: str, number: int) -> None:
        if time.monotonic() - self._stored_at < _SECONDS_BETWEEN_CHECKPOINTS:
            return
        log.info("%s: %d of %d comparisons", name, number, self.rounds)
        if self.checkpoint:
            with replacing(self.checkpoint) as partial, open(partial, "wb") as file:
                np.savez(file, allow_pickle=False, **self._done)
        self._stored_at = time.monotonic()


def _vote(error: float, faces: int) -> int:
    """log((1 - error) / error). A faultless comparison counts as wrong about half a face."""
    least = 0.5 / faces
    error = min(max(error, least), 1 - least)
    return min(max(round(VOTE_SCALE * math.log((1 - error) / error)), -MOST_VOTE), MOST_VOTE)
