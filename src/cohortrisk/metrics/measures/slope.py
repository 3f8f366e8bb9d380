"""Calibration slopes: the one that is judged, Cox's, and the one within sites."""

from dataclasses import replace

import numpy as np

from cohortrisk.metrics.followup import Block, NotEstimable
from cohortrisk.metrics.links import LOGIT, inside_bounds
from cohortrisk.metrics.newton import logistic_parts
from cohortrisk.metrics.regression import NO_FIT, CalibrationFit, fit_calibration, linked_risk
from cohortrisk.metrics.scored import Measure, Scored

_MOST_STEPS, _SMALL_STEP, _LONGEST_STEP = 200, 1e-9, 2.0


def prepare(scored: Scored) -> Measure:
    scored.followup.require_both_outcomes()
    scored.require_variation()
    regressions = {"calibration_slope": _slope, "cox_slope": _cox_slope, "slope_within_sites": _slope_within_sites}
    fits, failures = {}, {}
    for name in regressions.keys() & (scored.wanted or {"calibration_slope"}):
        try:
            fits[name] = regressions[name](scored)
        except NotEstimable as reason:
            failures[name] = NotEstimable(str(reason))

    def measure(block: Block) -> dict[str, np.ndarray | NotEstimable]:
        return {name: fit.replicates(block)[0] for name, fit in fits.items()} | failures

    return measure


def _slope(scored: Scored) -> CalibrationFit:
    fit = fit_calibration(scored, scored.once(linked_risk)[None])
    return replace(fit, coefficients=fit.coefficients[1:], influence=fit.influence[:, 1:].copy())


def _cox_slope(scored: Scored) -> CalibrationFit:
    if scored.is_yes_no:
        raise NotEstimable("the outcome has no times")
    return _slope(replace(scored, is_marginal=True))


def _slope_within_sites(scored: Scored) -> CalibrationFit:
    """Logistic regression with an intercept for each site.

    Centring the log odds within sites solves Newton's equations without a column for each site.
    """
    if scored.site is None:
        raise NotEstimable("the study has no sites")
    followup, kept = scored.followup.completed, scored.followup.kept
    site, outcome = scored.site[kept], followup.is_event
    log_odds = LOGIT.of_risk(inside_bounds(scored.risk))[kept]
    events, nonevents = (np.bincount(site, followup.complete_weight * side) for side in (outcome, ~outcome))
    # A site with one kind of outcome has an infinite intercept, and says nothing of the slope.
    is_mixed = (events > 0) & (nonevents > 0)
    weight = followup.complete_weight * is_mixed[site]
    intercepts, slope = np.log(np.where(is_mixed, events, 1) / np.where(is_mixed, nonevents, 1)), 0.0
    log_odds -= (np.bincount(site, weight * log_odds) / np.maximum(np.bincount(site, weight), 1e-300))[site]
    for _ in range(_MOST_STEPS):
        _, residual, curvature = logistic_parts(intercepts[site] + slope * log_odds, outcome)
        precision = np.maximum(np.bincount(site, weight * curvature), 1e-300)
        centres = np.bincount(site, weight * curvature * log_odds) / precision
        centred = log_odds - centres[site]
        if not (information := weight @ (curvature * centred**2)) > _SMALL_STEP:
            break
        step = weight @ (residual * centred) / information
        shifts = np.bincount(site, weight * residual) / precision - centres * step
        if max(abs(step), np.abs(shifts).max()) < _SMALL_STEP:
            influence = (residual * centred * is_mixed[site] / information)[:, None]
            return CalibrationFit(np.array([slope]), influence, uses_censoring_weights=True)
        slope += np.clip(step, -_LONGEST_STEP, _LONGEST_STEP)
        intercepts += np.clip(shifts, -_LONGEST_STEP, _LONGEST_STEP)
    raise NotEstimable(NO_FIT)
