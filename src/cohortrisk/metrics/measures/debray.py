"""O/E with Debray's interval, which takes the expected risk as fixed and records as independent."""

import numpy as np

from cohortrisk.metrics.catalog import Z
from cohortrisk.metrics.measures.level import mean_risk
from cohortrisk.metrics.observed import influence_on_risk
from cohortrisk.metrics.scored import Measure, Scored

WHY_EMPTY = {"oe_ratio_debray": "the expected risk is zero"}


def prepare(scored: Scored) -> Measure:
    scored.followup.require_both_outcomes()
    return lambda block: {"oe_ratio_debray": block.observed / block.once(mean_risk, scored)}


def limits(scored: Scored, estimate: float) -> tuple[float, float]:
    weight = scored.followup.weight
    observed, influence = influence_on_risk(scored.followup.state, weight)
    factor = np.exp(Z * np.linalg.norm(weight * influence) / observed)
    return estimate / factor, estimate * factor
