"""Bootstrap replicates as counts per record, which depend only on the seed, the person and the replicate."""

import math

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cohortrisk.metrics.compiled import kernel

_POISSON_CDF = np.cumsum([math.exp(-1) / math.factorial(count) for count in range(12)])
_POISSON_OF_16_BITS = np.searchsorted(_POISSON_CDF, (np.arange(2**16) + 0.5) / 2**16).astype(np.uint8)
_STRIDE = np.uint64(0x9E3779B97F4A7C15)
_MOST_KEPT_BYTES = 2**28


class Resampler:
    """Poisson counts per person or, given clusters or strata, the Rao-Wu rescaled bootstrap.

    `person` holds whole numbers. Clusters are nested in strata. A record without a cluster (None, NaN) is
    sampled by person, and those without a stratum make one. Replicates are numbered from 1.
    """

    def __init__(
        self, seed: int, person: ArrayLike, cluster: ArrayLike | None = None, stratum: ArrayLike | None = None
    ) -> None:
        self.key = np.random.SeedSequence(seed).generate_state(1, np.uint64)[0]
        self.person = np.array(person, dtype=np.int64)
        self.scale = np.broadcast_to(1.0, self.person.size)
        """Multiplies a record's weight in every replicate."""
        clusters, strata = (label_codes(labels, self.person.size) for labels in (cluster, stratum))
        self.is_survey = bool((clusters >= 0).any() or (strata >= 0).any())
        if self.is_survey:
            self._find_units(clusters, strata)

    def _find_units(self, clusters: np.ndarray, strata: np.ndarray) -> None:
        _, person = np.unique(self.person, return_inverse=True)
        within = np.where(clusters >= 0, clusters, clusters.max() + 1 + person)
        span = within.max() + 1
        label = (strata + 1) * span + within
        # A person's records move together even if their labels differ.
        first_label = np.full(person.max() + 1, label.max())
        np.minimum.at(first_label, person, label)
        labels, self.unit = np.unique(first_label[person], return_inverse=True)

        # A stratum of one cluster has no variance of its own, so it joins its neighbour.
        starts = [0]
        for start in (np.flatnonzero(np.diff(labels // span)) + 1).tolist():
            if start - starts[-1] > 1 and labels.size - start > 1:
                starts.append(start)
        self.starts = np.array([*starts, labels.size])
        sizes = np.diff(self.starts)
        self.stratum_of_unit = np.repeat(np.arange(sizes.size), sizes)
        self.scale = (sizes / np.maximum(sizes - 1, 1))[self.stratum_of_unit[self.unit]]
        self._kept: dict[tuple[int, int], np.ndarray] = {}

    def block(self, rows: np.ndarray, first: int, width: int) -> np.ndarray:
        """Counts for the given records (rows) in `width` replicates (columns), from number `first` on."""
        if not self.is_survey:
            # NumPy asks for large pages of memory and Numba does not. Those are quicker to get, and to jump about in.
            counts = np.empty((rows.size, width), dtype=np.uint8)
            _fill_poisson(counts, self.key, self.person[rows], first - 1, _POISSON_OF_16_BITS)
            return counts
        by_unit = self._kept.get((first, width))
        if by_unit is None:
            by_unit = _rao_wu(self.key, self.starts, first, width)
            if len(by_unit) * (first + width) < _MOST_KEPT_BYTES / 4:
                self._kept[first, width] = by_unit
        return by_unit.take(self.unit[rows], axis=0)

    def counts(self, replicate: int) -> np.ndarray:
        """How many copies of each record one replicate holds."""
        return self.block(np.arange(self.person.size), replicate, 1)[:, 0].astype(np.int64)

    def degrees_of_freedom(self, rows: np.ndarray) -> float:
        """Clusters less strata among the given records; unlimited where people are sampled one by one."""
        if not self.is_survey:
            return math.inf
        units = np.unique(self.unit[rows])
        return max(units.size - np.unique(self.stratum_of_unit[units]).size, min(units.size - 1, 1))


def label_codes(labels: ArrayLike | None, size: int) -> np.ndarray:
    """Labels numbered in sorted order, with -1 for a missing one."""
    if labels is None:
        return np.full(size, -1)
    return pd.factorize(pd.Series(labels), sort=True)[0].astype(np.int64)


@kernel
def _scramble(bits: np.uint64) -> np.uint64:
    """SplitMix64's output function."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def _fill_poisson(counts: np.ndarray, key: np.uint64, person: np.ndarray, skipped: int, table: np.ndarray) -> None:
    width = counts.shape[1]
    # Each 64 random bits serve four replicates.
    words = np.empty((skipped % 4 + width + 3) // 4, dtype=np.uint64)
    quarters = words.view(np.uint16)[skipped % 4 :]
    for row in range(person.size):
        stream = _scramble(key + np.uint64(person[row]) * _STRIDE)
        for word in range(words.size):
            words[word] = _scramble(stream + np.uint64(skipped // 4 + word) * _STRIDE)
        for column in range(width):
            counts[row, column] = table[quarters[column]]


@kernel
def _rao_wu(key: np.uint64, starts: np.ndarray, first: int, width: int) -> np.ndarray:
    counts = np.zeros((starts[-1], width), dtype=np.uint8)
    for column in range(width):
        stream = _scramble(key + np.uint64(first + column) * _STRIDE)
        for stratum in range(starts.size - 1):
            start, size = starts[stratum], starts[stratum + 1] - starts[stratum]
            for draw in range(start, start + max(size - 1, 1)):
                bits = _scramble(stream + np.uint64(draw) * _STRIDE)
                counts[start + np.int64(bits % np.uint64(size)), column] += 1
    return counts
