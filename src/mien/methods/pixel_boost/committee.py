"""The strong classifier of one label. Its decisions take integers only."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from mien.errors import UsageError
from mien.geometry import Array
from mien.methods.pixel_boost.comparisons import by_pixel, holds

# A vote is AdaBoost's weight times this.
VOTE_SCALE = 1024
# Together these keep a score within 32 bits.
MOST_VOTE = 16 * VOTE_SCALE
MOST_COMPARISONS = 20_000
# Comparisons times faces that are worked on at once, to stay in the processor's cache.
_CHUNK = 2**18
_SUREST = 3.0


@dataclass(frozen=True)
class Committee:
    """One voter for a label with two answers, and else one for each class against the rest.

    `comparisons` is (voters, rounds, 3) and `votes` (voters, rounds). A voter's score is the sum of
    the votes of the comparisons that hold, less those of the others, plus its prior, which is a
    vote that is always cast. From 0 up, it says yes.
    """

    comparisons: Array
    votes: Array
    priors: Array

    @property
    def rounds(self) -> int:
        return self.votes.shape[1]

    def truncated(self, rounds: int) -> "Committee":
        if not 1 <= rounds <= self.rounds:
            raise UsageError(f"comparisons must be from 1 to {self.rounds:,}, not {rounds:,}")
        return replace(self, comparisons=self.comparisons[:, :rounds], votes=self.votes[:, :rounds])

    @property
    def unit(self) -> float:
        """The uncalibrated log-odds of one point of score.

        AdaBoost's sum estimates the log-odds, but grows without end once it parts the training
        faces. Its loss on them follows from the votes, and the sum is shrunk as that nears 0.
        """
        sureness = np.log(np.cosh(self.votes / (2 * VOTE_SCALE))).sum(axis=1).mean()
        return 1 / VOTE_SCALE / max(float(sureness) / _SUREST, 1)

    @property
    def offsets(self) -> Array:
        """Each voter's score when no comparison holds."""
        return self.priors - self.votes.sum(axis=1, dtype=np.int32)

    def scores(self, faces: Array) -> Array:
        """(faces, voters), for grey faces."""
        held = np.empty((len(faces), len(self.votes)), np.int32)
        step = max(_CHUNK // self.rounds, 64)
        for start in range(0, len(faces), step):
            pixels = by_pixel(faces[start : start + step])
            for voter, votes in enumerate(self.votes):
                cast = holds(self.comparisons[voter], pixels) * votes[:, None]
                held[start : start + step, voter] = cast.sum(axis=0, dtype=np.int32)
        return 2 * held + self.offsets

    def staged_scores(self, faces: Array) -> Iterator[Array]:
        """The scores with 1, 2, 3 and more comparisons."""
        pixels, scores = by_pixel(faces), self.priors[:, None]
        for number in range(self.rounds):
            votes = self.votes[:, number, None]
            scores = scores + np.where(holds(self.comparisons[:, number], pixels), votes, -votes)
            yield scores.T

    def spread(self, columns: int) -> Array:
        """(voters, columns): from scores to a head's logits, once half a point has broken ties."""
        two_classes = columns > len(self.votes)
        return self.unit * (np.array([[-0.5, 0.5]]) if two_classes else np.eye(columns))


def decide(scores: Array) -> Array:
    """The number of each face's answer."""
    return scores.argmax(axis=1) if scores.shape[1] > 1 else (scores[:, 0] >= 0).astype(int)
