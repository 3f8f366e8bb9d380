"""The calibration slope."""

from cohortrisk.metrics.regression import fit_calibration, linked_risk
from cohortrisk.metrics.scored import Measure, Scored


def prepare(scored: Scored) -> Measure:
    scored.followup.require_both_outcomes()
    scored.require_variation()
    fit = fit_calibration(scored, scored.once(linked_risk)[None])
    return lambda block: {"calibration_slope": fit.replicates(block)[1]}
