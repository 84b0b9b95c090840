"""Which groups fare worse than the other faces, by more than chance explains."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.stats import hypergeom, norm

from mien.evaluation.metrics import Resampled

FOUND = "faces_found"
# A mean's spread cannot be told from fewer faces.
FEW = 20

_ERRORS = ("error_years", "error_degrees", "nme")
_FALSE_ALARMS = 0.05


@dataclass(frozen=True)
class Gap:
    """`others` is the measure's value over the faces of all other groups."""

    group: str
    measure: str
    value: float
    others: float

    @property
    def shortfall(self) -> float:
        """From 0 to 1, so that gaps in different measures compare."""
        return 1 - min(self.value, self.others) / max(self.value, self.others)


def find_gaps(
    measure: str, groups: Mapping[str, Resampled], comparisons: int, is_share: bool
) -> Iterator[Gap]:
    """Each group's `count` is its faces.

    `comparisons` counts all that are made side by side, since each might mislead by chance.
    """
    counts = np.array([own.count for own in groups.values()], float)
    sums = counts[:, None] * [own.values for own in groups.values()]
    total, rests = sums.sum(axis=0), counts.sum() - counts
    for (group, own), part, count, rest in zip(groups.items(), sums, counts, rests, strict=True):
        if not rest:
            continue
        others = Resampled((total - part) / rest, rest)
        if is_share:
            chance = _chance_of_share(own, others)
        elif min(count, rest) >= FEW:
            lead = (own.values - others.values) * (-1 if measure in _ERRORS else 1)
            chance = norm.cdf(lead[0] / max(lead[1:].std(), 1e-6))
        else:
            continue
        if chance < _FALSE_ALARMS / comparisons:
            yield Gap(group, measure, *(round(float(x.values[0]), 5) for x in (own, others)))


def worst_group(gaps: list[Gap]) -> str | None:
    """The group with the widest gap, unless there is no gap or a tie."""
    widest = max((gap.shortfall for gap in gaps), default=None)
    groups = {gap.group for gap in gaps if gap.shortfall == widest}
    return groups.pop() if len(groups) == 1 else None


def _chance_of_share(own: Resampled, others: Resampled) -> float:
    """Fisher's exact test of so low a share."""
    counts = [max(round(part.independent_count()), 1) for part in (own, others)]
    hits = [round(part.values[0] * n) for part, n in zip((own, others), counts, strict=True)]
    return float(hypergeom.cdf(hits[0], sum(counts), sum(hits), counts[0]))
