"""The calibration slope."""

from dataclasses import replace

from cohortrisk.metrics.regression import fit_calibration, linked_risk
from cohortrisk.metrics.scored import Measure, Scored


def prepare(scored: Scored) -> Measure:
    scored.followup.require_both_outcomes()
    scored.require_variation()
    fit = fit_calibration(scored, scored.once(linked_risk)[None])
    slope = replace(fit, coefficients=fit.coefficients[1:], influence=fit.influence[:, 1:].copy())
    return lambda block: {"calibration_slope": slope.replicates(block)[0]}
