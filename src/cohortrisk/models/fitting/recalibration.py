"""Reset a model's level, or its level and slope, on the log cumulative hazard or, for a yes or no, the log odds."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cohortrisk.columns import COMPETING, EVENT
from cohortrisk.metrics.links import CLOGLOG, LOGIT, inside_bounds, stand_ins
from cohortrisk.metrics.newton import Objective, maximize
from cohortrisk.metrics.observed import observed_risk
from cohortrisk.models.calculate import risk_of
from cohortrisk.models.fitting import glm
from cohortrisk.models.fitting.base_risks import adjusted, honest_risks
from cohortrisk.models.fitting.causes import as_subdistribution, with_baseline
from cohortrisk.models.fitting.cox import finite_cox
from cohortrisk.models.fitting.groups import groups_of
from cohortrisk.models.fitting.sample import Sample, notes_on_rows_left_out, sample_of
from cohortrisk.models.formulas import BASE_RISK, Logistic, ProportionalHazards, Score, Strata
from cohortrisk.models.kinds.recalibrated import Recalibrated
from cohortrisk.models.task import CannotFit, Fit, Remedy, Task

_INSIDE = "risk_before"
_LOG_ODDS = f"ln({_INSIDE} / (1 - {_INSIDE}))"
# 1 - risk keeps too few of a tiny risk's digits, and there the hazard equals the risk.
_LOG_HAZARD = f"ln(case when {_INSIDE} < 1e-8 then {_INSIDE} else -ln(1 - {_INSIDE}) end)"


@dataclass(frozen=True)
class _Line:
    """The new log cumulative hazard, or log odds, is `shift` plus `slope` times the old one."""

    formula: ProportionalHazards | Logistic
    slope: float
    shift: float
    remedies: frozenset[Remedy]


def recalibrate(model: Recalibrated, task: Task) -> Fit:
    base = model.model.fit(task)
    if model.fit_on == "scored":
        assert task.scored_outcomes is not None
        task = replace(task, train=task.scored_outcomes)
        risk = risk_of(base.formula, task.train)
    else:
        risk = honest_risks(model.model, base, task, task.train)
    rows, x = task.train, risk[:, None]

    everyone = sample_of(rows, x, task)
    is_yes_no = bool((everyone.time == task.horizon).all() and (everyone.status != COMPETING).all())
    fits = {"Everyone": _line(everyone, model, task.horizon, is_yes_no)}
    notes = notes_on_rows_left_out(rows, everyone)
    for group in groups_of(rows, model.by) if model.by else []:
        members = group.members(rows)
        try:
            sample = sample_of(rows[members], x[members], task)
            if sample.people_with(EVENT, task.horizon) < task.smallest_group:
                raise CannotFit("it has too few events")
            line = _line(sample, model, task.horizon, is_yes_no)
            fits[group.label] = replace(line, formula=line.formula.model_copy(update={"where": group.where}))
        except CannotFit:
            notes.append(
                f"The group ({group.label}) has too few events or too little follow-up for a recalibration "
                "of its own, so it gets everyone's."
            )
    overall, *of_groups = fits.values()
    if any(line.slope <= 0 for line in of_groups or [overall]):
        notes.append("A fitted slope is not positive: the recalibration reverses or erases the model's ranking.")
    notes += [f"In the recalibration ({label}): {one.note}" for label, line in fits.items() for one in line.remedies]
    formulas = [line.formula for line in [*of_groups, overall]]
    adjustment = Strata(form="strata", strata=[*formulas]) if of_groups else overall.formula
    table = pd.DataFrame({"group": label, "slope": line.slope, "shift": line.shift} for label, line in fits.items())
    remedies = frozenset(remedy for line in fits.values() for remedy in line.remedies)
    return adjusted(base, adjustment, {"recalibration": table}, notes, remedies)


def _line(sample: Sample, model: Recalibrated, horizon: float, is_yes_no: bool) -> _Line:
    observed = observed_risk(sample.time, sample.status, horizon, sample.weight)
    if not 0 < observed < 1:
        raise CannotFit("everyone who was followed to the horizon had the event")
    x, term, define = sample.x[:, 0], BASE_RISK, {}
    if model.model.is_risk:
        link, term = (LOGIT, _LOG_ODDS) if is_yes_no else (CLOGLOG, _LOG_HAZARD)
        x, define = link.of_risk(inside_bounds(x)), {_INSIDE: _inside_bounds_as_sql(x)}
    slope, remedies = 1.0, frozenset[Remedy]()
    if model.method == "slope":
        slope, remedies = _slope(replace(sample, x=x[:, None]), horizon, is_yes_no)
    mean = np.average(slope * x, weights=sample.weight)
    score = Score(coefficients={term: slope}, mean=mean)
    formula: ProportionalHazards | Logistic
    if is_yes_no:
        level = glm.logistic_shift(slope * x - mean, sample.event, sample.weight)
        formula = Logistic(form="logistic", intercept=level, **dict(score))
    else:
        level = _level(slope * x - mean, sample.weight / sample.weight.sum(), observed)
        formula = with_baseline(score, level)
    return _Line(formula.model_copy(update={"define": define}), slope, level - mean, remedies)


def _slope(sample: Sample, horizon: float, is_yes_no: bool) -> tuple[float, frozenset[Remedy]]:
    if is_yes_no:
        logistic = glm.fit_logistic(np.column_stack([np.ones(len(sample)), sample.x]), sample.event, sample.weight)
        return logistic.coefficients[1], logistic.remedies
    cox, remedies = finite_cox(as_subdistribution(sample.cut_at(horizon)))
    return cox.coefficients[0], remedies


def _inside_bounds_as_sql(risk: np.ndarray) -> str:
    """The formula carries the training rows' stand-ins, so that nobody's risk depends on who else is scored."""
    for_zero, for_one = stand_ins(risk)
    # One that the fit did not use is rounded, since it would give away the most extreme person's risk.
    if risk.min() > 0:
        for_zero = float(f"{for_zero:.0e}")
    if risk.max() < 1:
        for_one = 1 - float(f"{1 - for_one:.0e}")
    ends = f"when {BASE_RISK} = 0 then {_double(for_zero)} when {BASE_RISK} = 1 then {_double(for_one)}"
    return f"case {ends} else {BASE_RISK} end"


def _double(number: float) -> str:
    """With an exponent, or DuckDB would read a decimal and could lose the last digit."""
    return np.format_float_scientific(number, trim="-")


def _level(log_hazard: np.ndarray, share: np.ndarray, observed: float) -> float:
    """The shift that makes the mean risk the observed one."""

    def closeness(level: np.ndarray) -> Objective:
        hazard = np.exp(np.minimum(log_hazard + level, 50))
        excess, slope = -(share @ np.expm1(-hazard)) - observed, share @ (hazard * np.exp(-hazard))
        return Objective(-abs(excess), np.array([-excess]), np.array([[slope]]))

    # Where those of highest risk make up the observed share, the mean risk is never flat.
    start = -np.quantile(log_hazard, 1 - observed, weights=share, method="inverted_cdf")
    return float(maximize(closeness, np.array([start]), most_steps=200)[0][0])
