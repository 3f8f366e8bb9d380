"""One model's risks for one set of records: what every metric starts from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from cohortrisk.metrics.compiled import kernel
from cohortrisk.metrics.concordance import Ranking, rank
from cohortrisk.metrics.followup import Block, Followup, Memo, NotEstimable
from cohortrisk.metrics.weights import quantiles

CONSTANT_RISK = "the risk is constant"

Measure = Callable[[Block], Mapping[str, np.ndarray | NotEstimable]]


@dataclass(eq=False)
class Scored(Memo):
    followup: Followup
    risk: np.ndarray
    """In the follow-up's order, like `fold`."""
    thresholds: np.ndarray = field(default_factory=lambda: np.empty(0))
    categories: np.ndarray = field(default_factory=lambda: np.empty(0))
    """The cut points between risk categories."""
    fold: np.ndarray | None = None
    is_yes_no: bool = False
    """Whether the outcome has no times."""
    wanted: frozenset[str] = frozenset()
    """The metrics asked for; a measure may skip its others."""
    cutoffs: Sequence[float] = ()
    """The study's own among the `thresholds`, which may also hold a curve's grid."""
    by_rule: np.ndarray | None = None
    """Whom the model's own rule for treatment flags."""
    people_per_weight: float = 1
    is_survey: bool = False
    is_marginal: bool = False
    """Whether calibration is modelled as R's packages do it, and not at the horizon."""
    site: np.ndarray | None = None

    @cached_property
    def ranking(self) -> Ranking:
        return rank(self.risk)

    @property
    def ascending(self) -> np.ndarray:
        return self.risk[self.ranking.order]

    @cached_property
    def is_constant(self) -> bool:
        counted = self.risk[self.followup.weight > 0]
        return bool(counted.size and counted.min() == counted.max())

    @cached_property
    def category(self) -> np.ndarray:
        return self.bins(self.categories)

    def bins(self, cuts: np.ndarray) -> np.ndarray:
        """How many of the ascending cut points each risk reaches."""
        return _cuts_reached(self.risk, cuts)

    def quantiles(self, shares: np.ndarray) -> np.ndarray:
        return quantiles(self.ascending, self.followup.weight[self.ranking.order], shares)

    def require_variation(self) -> None:
        if self.is_constant:
            raise NotEstimable(CONSTANT_RISK)


@kernel
def _cuts_reached(risk: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    """With up to a few hundred cuts, counting them is quicker than a search, which the processor cannot predict."""
    reached = np.empty(risk.size, dtype=np.int32)
    for row in range(risk.size):
        count = 0
        for cut in range(cuts.size):
            count += risk[row] >= cuts[cut]
        reached[row] = count
    return reached
