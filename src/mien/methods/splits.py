"""Seeded, stratified folds that never part a person or a picture's copies."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence

import numpy as np
from PIL import Image
from scipy.fft import dctn
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from mien.datasets import Label
from mien.geometry import Array
from mien.media.picture import Picture

_BANDS = 16
_MOST_DIFFERING_BITS = 24
_NEIGHBOURS = 32


def fingerprint(picture: Picture) -> bytes:
    """256 bits that outlast resizing and recompression: the signs of the coarsest frequencies."""
    image, _ = picture.view(min(picture.size) / 128)
    grey = np.asarray(
        image.resize((48, 48), Image.Resampling.BILINEAR, reducing_gap=3).convert("F")
    )
    return np.packbits(dctn(grey)[:16, :16] > 0).tobytes()


def copies(fingerprints: Sequence[bytes]) -> Iterator[tuple[int, int]]:
    """Pairs of pictures that look the same. Only those alike in a whole band are compared."""
    numbers = [int.from_bytes(item) for item in fingerprints]
    for band in range(_BANDS):
        buckets = defaultdict(list)
        for row, item in enumerate(fingerprints):
            buckets[item[band::_BANDS]].append(row)
        for rows in buckets.values():
            # A cap keeps the work linear where many pictures share a backdrop.
            rows.sort(key=numbers.__getitem__)
            for index, first in enumerate(rows):
                for second in rows[index + 1 : index + _NEIGHBOURS]:
                    if (numbers[first] ^ numbers[second]).bit_count() <= _MOST_DIFFERING_BITS:
                        yield first, second


def sharing(keys: Iterable[Hashable]) -> Iterator[tuple[int, int]]:
    """Pairs that link the rows with one key."""
    first_rows: dict[Hashable, int] = {}
    return ((first_rows.setdefault(key, row), row) for row, key in enumerate(keys))


def linked_groups(count: int, pairs: Iterable[tuple[int, int]]) -> Array:
    """A number for each row, the same for rows that a chain of pairs links."""
    ends = np.fromiter(pairs, np.dtype((int, 2))).reshape(-1, 2)
    graph = coo_array((np.ones(len(ends), bool), ends.T), (count, count))
    return connected_components(graph, directed=False)[1]


def folds(labels: Mapping[str, Label], groups: Array, count: int, seed: int) -> Array:
    """Each row's fold. A group counts as the rarest class that any of its rows has."""
    groups = np.unique(groups, return_inverse=True)[1]
    strata = np.full(groups.max() + 1, np.iinfo(int).max)
    np.minimum.at(strata, groups, _rarest_class(labels))
    sizes = np.bincount(groups)
    shuffle = np.random.default_rng(seed).permutation(len(sizes))
    chosen, overall = np.empty(len(sizes), int), [0] * count
    filled: dict[int, list[int]] = defaultdict(lambda: [0] * count)
    for group in np.lexsort((shuffle, -sizes, strata)):
        within = filled[strata[group]]
        fold = chosen[group] = min(zip(within, overall, range(count), strict=True))[2]
        within[fold] += sizes[group]
        overall[fold] += sizes[group]
    return chosen[groups]


def _rarest_class(labels: Mapping[str, Label]) -> Array:
    """For each row, the rank by rarity of the rarest of its classes."""
    members = np.hstack([label.tops for label in labels.values()])
    return members[:, np.argsort(members.sum(axis=0), kind="stable")].argmax(axis=1)
