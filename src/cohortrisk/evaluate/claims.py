"""The claims that a report may make, tested together so that the chance of any false one is at most 5%.

A claim's p-value is divided by its part of the error rate. Its adjusted p-value is the share of replicates in which
any claim looks as strong by chance, which allows for how alike the models and groups are.
"""

from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from cohortrisk.metrics.catalog import TAIL
from cohortrisk.metrics.inference import deviations, nearly_all_worked, wald_p

ERROR_RATE = 2 * TAIL
PRIMARY_SHARE = 0.8
Finding = dict[str, Any]


class Family(NamedTuple):
    """Claims that share one part of the error rate equally.

    The primary families divide their share in proportion to their weights, and the others the rest. A weight changes
    what is likely to be found, and never the chance of a false finding.
    """

    name: str
    weight: float
    is_primary: bool


class Test(NamedTuple):
    """That a value is zero."""

    p: float
    by_chance: np.ndarray
    """The statistic in each replicate, were the value zero."""

    @classmethod
    def of(cls, draws: np.ndarray, df: float) -> "Test | None":
        """None if the replicates cannot carry one."""
        draws = np.where(np.isinf(draws), np.nan, draws)
        centred, se = deviations(draws)
        return cls(wald_p(draws, df), np.abs(centred) / se) if se > 0 and nearly_all_worked(draws) else None

    @classmethod
    def below_zero(cls, draws: np.ndarray, df: float) -> "Test | None":
        """One-sided. Each replicate gets the two-sided statistic that has its one-sided p."""
        if not (test := cls.of(draws, df)):
            return None
        centred, se = deviations(draws)
        return cls(test.p / 2 if draws[0] < 0 else 1 - test.p / 2, -ndtri(ndtr(centred / se) / 2))


@dataclass
class Claims:
    _counts: Counter[Family] = field(default_factory=Counter)
    _largest: dict[Family, np.ndarray] = field(default_factory=dict)
    _candidates: list[tuple[Family, float, Finding]] = field(default_factory=list)
    _named: dict[Hashable, Family] = field(default_factory=dict)

    def add(
        self, family: Family, test: Test | None, finding: Callable[[], Finding | None], name: Hashable = None
    ) -> None:
        """`finding` gives the row to report should the claim stand, or None if it would be too slight to report."""
        if test is None or np.isnan(test.p):
            return
        self._counts[family] += 1
        self._largest[family] = np.fmax(self._largest.get(family, 0), test.by_chance)
        if name:
            self._named[name] = family
        if test.p <= ERROR_RATE and (row := finding()):
            self._candidates.append((family, test.p, row))

    def findings(self) -> list[Finding]:
        """The claims that stand, the strongest first."""
        if not self._candidates:
            return []
        parts, by_chance = self._parts(), self._strongest_by_chance()
        standing = []
        for family, p, row in sorted(self._candidates, key=lambda candidate: candidate[1]):
            as_strong = ((by_chance <= p / parts[family]).sum() + 1) / (by_chance.size + 1)
            if (adjusted := np.clip(as_strong / self._used(), p / self._used(), p / parts[family])) <= ERROR_RATE:
                standing.append(row | {"p_adjusted": adjusted})
        return standing

    def levels(self) -> dict[Hashable, float]:
        """For each claim that has a name, the largest p with which it would stand."""
        if not self._named:
            return {}
        by_chance, level = np.sort(self._strongest_by_chance()), ERROR_RATE * self._used()
        allowed = int(level * (by_chance.size + 1)) - 1
        critical, parts = max(ERROR_RATE, by_chance[allowed] if allowed >= 0 else 0), self._parts()
        return {name: min(level, critical * parts[family]) for name, family in self._named.items()}

    def _parts(self) -> dict[Family, float]:
        """Of each claim in a family."""
        weights = {True: 0.0, False: 0.0}
        for family in self._counts:
            weights[family.is_primary] += family.weight
        return {
            family: _share(family.is_primary) * family.weight / weights[family.is_primary] / count
            for family, count in self._counts.items()
        }

    def _used(self) -> float:
        """The share of the error rate that is spent. Without secondary claims, their fifth is not."""
        return sum(map(_share, {family.is_primary for family in self._counts}))

    def _strongest_by_chance(self) -> np.ndarray:
        parts = self._parts()
        return np.min([2 * ndtr(-largest) / parts[family] for family, largest in self._largest.items()], axis=0)


def _share(is_primary: bool) -> float:
    return PRIMARY_SHARE if is_primary else 1 - PRIMARY_SHARE
