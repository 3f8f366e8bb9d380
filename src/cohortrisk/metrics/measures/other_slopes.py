"""The calibration intercepts and slopes that papers use besides `calibration_slope`."""

from collections.abc import Callable

import numpy as np

from cohortrisk.metrics.followup import Block, NotEstimable
from cohortrisk.metrics.links import CLOGLOG, LOGIT, inside_bounds
from cohortrisk.metrics.regression import (
    CalibrationFit,
    fit_linear,
    fit_logistic,
    fit_pseudo_observations,
    with_intercept,
)
from cohortrisk.metrics.scored import Measure, Scored


def prepare(scored: Scored) -> Measure:
    scored.followup.require_both_outcomes()
    followup, kept = scored.followup.completed, scored.followup.kept
    risk, ones = inside_bounds(scored.risk)[kept], np.ones((1, followup.size))
    logit = LOGIT.of_risk(risk)
    regressions: dict[tuple[str, ...], Callable[[], CalibrationFit]] = {
        ("logistic_intercept",): lambda: fit_logistic(followup, ones, logit),
        ("logistic_joint_intercept", "logistic_slope"): lambda: fit_logistic(followup, with_intercept(logit)),
        ("linear_intercept", "linear_slope"): lambda: fit_linear(followup, with_intercept(scored.risk[kept])),
        ("cloglog_intercept",): lambda: fit_pseudo_observations(followup, ones, CLOGLOG.of_risk(risk)),
    }
    fits = {}
    failures: dict[str, NotEstimable] = {}
    for names, regression in regressions.items():
        if scored.wanted.intersection(names):
            try:
                if len(names) > 1:
                    scored.require_variation()
                fits[names] = regression()
            except NotEstimable as reason:
                failures |= dict.fromkeys(names, NotEstimable(str(reason)))

    def measure(block: Block) -> dict[str, np.ndarray | NotEstimable]:
        values: dict[str, np.ndarray | NotEstimable] = dict(failures)
        for names, fit in fits.items():
            values.update(zip(names, fit.replicates(block), strict=True))
        return values

    return measure
