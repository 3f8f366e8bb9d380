"""Reset a model's level, or its level and slope, on the scale of the log cumulative hazard."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cohortrisk.columns import EVENT
from cohortrisk.metrics.cox import fit_cox
from cohortrisk.metrics.newton import Objective, maximize
from cohortrisk.metrics.observed import observed_risk
from cohortrisk.models.calculate import risk_of, with_base
from cohortrisk.models.fitting.base_risks import adjusted, honest_risks
from cohortrisk.models.fitting.causes import as_subdistribution, with_baseline
from cohortrisk.models.fitting.groups import groups_of
from cohortrisk.models.fitting.sample import Sample, notes_on_rows_left_out, sample_of
from cohortrisk.models.formulas import BASE_CLOGLOG, BASE_RISK, ProportionalHazards, Score, Strata
from cohortrisk.models.kinds.recalibrated import Recalibrated
from cohortrisk.models.task import CannotFit, Fit, Task


def recalibrate(model: Recalibrated, task: Task) -> Fit:
    base = model.model.fit(task)
    if model.fit_on == "scored":
        assert task.scored_outcomes is not None
        task = replace(task, train=task.scored_outcomes)
        risk = risk_of(base.formula, task.train)
    else:
        risk = honest_risks(model.model, base, task, task.train)
    rows, term = task.train, BASE_CLOGLOG if model.model.is_risk else BASE_RISK
    x = with_base(rows, risk)[[term]].to_numpy()

    everyone = sample_of(rows, x, task)
    fits = {"Everyone": _line(everyone, term, model.method, task.horizon)}
    notes = notes_on_rows_left_out(rows, everyone)
    for group in groups_of(rows, model.by) if model.by else []:
        members = group.members(rows)
        try:
            sample = sample_of(rows[members], x[members], task)
            if sample.people_with(EVENT, task.horizon) < task.smallest_group:
                raise CannotFit("it has too few events")
            line = _line(sample, term, model.method, task.horizon)
            fits[group.label] = line.model_copy(update={"where": group.where})
        except CannotFit:
            notes.append(
                f"The group ({group.label}) has too few events or too little follow-up for a recalibration "
                "of its own, so it gets everyone's."
            )
    overall, *of_groups = fits.values()
    if any(line.coefficients[term] <= 0 for line in of_groups or [overall]):
        notes.append("A fitted slope is not positive: the recalibration reverses or erases the model's ranking.")
    adjustment = Strata(form="strata", strata=[*of_groups, overall]) if of_groups else overall
    return adjusted(base, adjustment, {"recalibration": _table(fits, term)}, notes)


def _line(sample: Sample, term: str, method: str, horizon: float) -> ProportionalHazards:
    observed = observed_risk(sample.time, sample.status, horizon, sample.weight)
    if not 0 < observed < 1:
        raise CannotFit("everyone who was followed to the horizon had the event")
    slope = 1.0
    if method == "slope":
        to_horizon = as_subdistribution(sample.cut_at(horizon))
        fit = fit_cox(to_horizon.x, to_horizon.time, to_horizon.event, to_horizon.weight)
        if not fit.converged:
            raise CannotFit("the wrapped model separates the events perfectly, which makes its slope infinite")
        slope = fit.coefficients[0]
    mean = np.average(slope * sample.x[:, 0], weights=sample.weight)
    level = _level(slope * sample.x[:, 0] - mean, sample.weight / sample.weight.sum(), observed)
    return with_baseline(Score(coefficients={term: slope}, mean=mean), level)


def _level(log_hazard: np.ndarray, share: np.ndarray, observed: float) -> float:
    """The shift that makes the mean risk the observed one."""

    def closeness(level: np.ndarray) -> Objective:
        hazard = np.exp(np.minimum(log_hazard + level, 50))
        excess, slope = -(share @ np.expm1(-hazard)) - observed, share @ (hazard * np.exp(-hazard))
        return Objective(-abs(excess), np.array([-excess]), np.array([[slope]]))

    # Where those of highest risk make up the observed share, the mean risk is never flat.
    start = -np.quantile(log_hazard, 1 - observed, weights=share, method="inverted_cdf")
    return float(maximize(closeness, np.array([start]), np.ones(1), most_steps=200)[0][0])


def _table(fits: dict[str, ProportionalHazards], term: str) -> pd.DataFrame:
    """The new log cumulative hazard is `shift` plus `slope` times the old one."""
    return pd.DataFrame(
        {
            "group": label,
            "slope": line.coefficients[term],
            "shift": np.log(-np.log(line.baseline_survival)) - line.mean,
        }
        for label, line in fits.items()
    )
