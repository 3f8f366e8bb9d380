"""Riley's minimum sample sizes, to develop a model (2019, 2020) and to validate one (2021)."""

from dataclasses import dataclass
from math import ceil, exp, log
from statistics import NormalDist

import numpy as np

SHRINKAGE = 0.9
CAUTIOUS_SHARE = 0.15
"""Of the largest possible R squared, to assume where nothing better is known."""
_Z = 1.96  # As in the papers, so that their whole numbers come out.
_OPTIMISM, _RISK_MARGIN = 0.05, 0.05
_NORMAL = NormalDist()


def largest_r_squared(events_per_person: float, *, is_timed: bool) -> float:
    """Cox and Snell's, for a perfect model."""
    share = events_per_person
    return 1 - exp(2 * (share * log(share) + (-share if is_timed else (1 - share) * log(1 - share))))


def to_develop(parameters: int, r_squared: float, events_per_person: float, *, is_timed: bool) -> dict[str, int]:
    """The people that each criterion needs. `parameters` counts every candidate, whether or not it is kept."""

    def for_shrinkage(shrinkage: float) -> int:
        return ceil(parameters / ((shrinkage - 1) * log(1 - r_squared / shrinkage)))

    largest = largest_r_squared(events_per_person, is_timed=is_timed)
    needed = {
        "coefficients shrink by at most 10%": for_shrinkage(SHRINKAGE),
        "Nagelkerke's R squared is at most 0.05 too high": for_shrinkage(r_squared / (r_squared + _OPTIMISM * largest)),
    }
    if not is_timed:
        needed["the overall risk is known to 0.05"] = ceil(
            (_Z / _RISK_MARGIN) ** 2 * events_per_person * (1 - events_per_person)
        )
    return needed


@dataclass(frozen=True)
class Binormal:
    """A calibrated model whose score is normal in those with the event and in those without."""

    risk: float
    c: float

    @property
    def separation(self) -> float:
        return 2**0.5 * _NORMAL.inv_cdf(self.c)

    def _log_odds(self) -> tuple[np.ndarray, np.ndarray]:
        """Values and weights to integrate over."""
        nodes, weights = np.polynomial.hermite_e.hermegauss(60)
        scores = np.concatenate([nodes, nodes + self.separation])
        log_odds = log(self.risk / (1 - self.risk)) + self.separation * (scores - self.separation / 2)
        return log_odds, np.outer([1 - self.risk, self.risk], weights / weights.sum()).ravel()

    def r_squared(self) -> float:
        log_odds, weights = self._log_odds()
        likelihood = weights @ (log_odds / (1 + np.exp(-log_odds)) - np.logaddexp(0, log_odds))
        return 1 - (1 - largest_r_squared(self.risk, is_timed=False)) * exp(-2 * likelihood)

    def for_ratio(self, width: float) -> int:
        se = ceil(np.arcsinh(width / 2) / _Z * 1e4) / 1e4  # In the steps that pmvalsampsize takes.
        return ceil((1 - self.risk) / (self.risk * se**2))

    def for_slope(self, width: float) -> int:
        log_odds, weights = self._log_odds()
        zeroth, first, second = (weights @ (log_odds**power / (2 + 2 * np.cosh(log_odds))) for power in range(3))
        return ceil(zeroth / ((width / 2 / _Z) ** 2 * (zeroth * second - first**2)))

    def for_c(self, width: float) -> int:
        """Newcombe's variance, solved for n."""
        c, spread = self.c, (1 - self.c) / (2 - self.c) + self.c / (1 + self.c)
        scale = (width / 2 / _Z) ** 2 * self.risk * (1 - self.risk) / (c * (1 - c))
        return ceil(max(np.roots([scale, -spread / 2, spread - 1]).real))

    def for_net_benefit(self, width: float, threshold: float) -> int:
        """Standardized."""
        risk = self.risk
        weight = (1 - risk) * threshold / (risk * (1 - threshold))
        cut = log(weight) / self.separation + self.separation / 2
        found, cleared = 1 - _NORMAL.cdf(cut - self.separation), _NORMAL.cdf(cut)
        of_nonevents = cleared * (1 - cleared) / (1 - risk) + (1 - cleared) ** 2 / (risk * (1 - risk))
        return ceil((found * (1 - found) / risk + weight**2 * of_nonevents) / (width / 2 / _Z) ** 2)
