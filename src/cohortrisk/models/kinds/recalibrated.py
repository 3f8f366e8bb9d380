"""Another model, with its level, or its level and slope, reset to the local data."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import model_validator

from cohortrisk.config.settings import OneOrMore, Sql
from cohortrisk.errors import InputError
from cohortrisk.metrics.links import CLOGLOG, LOGIT, inside_bounds, stand_ins
from cohortrisk.metrics.newton import Objective, maximize, shift_to_mean
from cohortrisk.metrics.observed import observed_risk
from cohortrisk.metrics.states import EVENT
from cohortrisk.models.equations.formulas import BASE_RISK, Logistic, ProportionalHazards, Score, Strata, names_in
from cohortrisk.models.equations.risks import risk_of
from cohortrisk.models.fitting import glm
from cohortrisk.models.fitting.causes import as_subdistribution, with_baseline
from cohortrisk.models.fitting.censoring import CensoredRows
from cohortrisk.models.fitting.cox import finite_cox
from cohortrisk.models.fitting.groups import groups_of
from cohortrisk.models.fitting.sample import Sample, TimedSample, notes_on_rows_left_out, sample_of
from cohortrisk.models.fitting.wrapping import adjusted, honest_risks
from cohortrisk.models.labels import listed_labels
from cohortrisk.models.task import SMALLEST_GROUP, CannotFit, Fit, Remedy, Task
from cohortrisk.models.wrapper import Wrapper
from cohortrisk.target import Horizon, Target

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
    people: int


class Recalibrated(Wrapper):
    """Shifts a model's log cumulative hazard, or log odds for a yes or no, until its mean risk is the observed risk."""

    kind: Literal["recalibrated"]
    method: Literal["level", "slope"] = "level"
    """`slope` first rescales the log odds by a logistic fit of the outcome at the horizon, and then sets the level.
    Under `censoring: marginal` it rescales the log hazard by a Cox fit."""
    by: OneOrMore[Sql] = []
    """Variables or expressions whose groups are each recalibrated on their own."""
    fit_on: Literal["training", "scored"] = "training"
    """`scored` uses the outcomes of the very people being scored, which flatters calibration."""

    @model_validator(mode="after")
    def _check_scale(self) -> Self:
        if self.method == "level" and not self.model.is_risk:
            raise InputError("A score on its own scale needs `method: slope` to become a risk.")
        return self

    def own_inputs(self) -> list[str]:
        return names_in(self.by)

    def fit(self, task: Task) -> Fit:
        base = self.model.fit(task)
        if self.fit_on == "scored":
            assert task.scored_outcomes is not None
            task = replace(task, train=task.scored_outcomes)
            risks = {horizon: risk_of(formula, task.train) for horizon, formula in base.formulas.items()}
        else:
            risks = honest_risks(self.model, base, task, task.train)
        return adjusted(base, lambda horizon: self._fit_at(horizon, risks[horizon], task))

    def _fit_at(self, horizon: Horizon, risk: np.ndarray, task: Task) -> Fit:
        rows = task.train
        notes = notes_on_rows_left_out(rows, sample_of(rows, risk[:, None], task))
        weighted = CensoredRows(task, rows, risk[:, None], horizon)
        lines = {"Everyone": self._line(weighted, True, horizon)}
        notes += weighted.notes
        for group in groups_of(rows, self.by) if self.by else []:
            try:
                members = np.asarray(group.members(rows))
                if weighted.samples(members)[0].people_with(EVENT, horizon) < SMALLEST_GROUP:
                    raise CannotFit("it has too few events")
                line = self._line(weighted, members, horizon)
                lines[group.label] = replace(line, formula=line.formula.model_copy(update={"where": group.where}))
            except CannotFit as reason:
                notes.append(f"The group ({group.label}) gets everyone's recalibration, because {reason}.")
        overall, *of_groups = lines.values()
        if any(line.slope <= 0 for line in of_groups or [overall]):
            notes.append("A fitted slope is not positive: the recalibration reverses or erases the model's ranking.")
        notes += [f"In the recalibration ({key}): {one.note}" for key, line in lines.items() for one in line.remedies]
        formulas = [line.formula for line in [*of_groups, overall]]
        adjustment = Strata(form="strata", strata=[*formulas]) if of_groups else overall.formula
        table = pd.DataFrame(
            {"group": label, "slope": line.slope, "shift": line.shift, "people": line.people}
            for label, line in lines.items()
        )
        remedies = frozenset(remedy for line in lines.values() for remedy in line.remedies)
        return Fit({horizon: adjustment}, {"recalibration": table}, notes, remedies)

    def _line(self, rows: CensoredRows, members: np.ndarray | bool, horizon: Horizon) -> _Line:
        """Outcomes are read from `known`, and the level is then set for all of `sample`."""
        sample, known = rows.samples(members)
        sample.check_can_be_fitted(horizon)
        if horizon and self.method == "slope" and not rows.is_marginal:
            known = rows.known_outcomes(members)
        x, known_x, term, define = sample.x[:, 0], known.x[:, 0], BASE_RISK, {}
        if self.model.is_risk:
            link, term = (CLOGLOG, _LOG_HAZARD) if isinstance(known, TimedSample) else (LOGIT, _LOG_ODDS)
            ends = _rounded_stand_ins(x)
            define = {_INSIDE: _inside_bounds_as_sql(*ends)}
            x, known_x = (link.of_risk(inside_bounds(one, ends)) for one in (x, known_x))
        slope, remedies = 1.0, frozenset[Remedy]()
        if self.method == "slope":
            slope, remedies = _slope(replace(known, x=known_x[:, None]), horizon)
        mean = np.average(slope * x, weights=sample.weight)
        score = Score(coefficients={term: slope}, mean=mean)
        formula: ProportionalHazards | Logistic
        if isinstance(sample, TimedSample) and isinstance(known, TimedSample) and horizon:
            observed = observed_risk(known.time, known.status, horizon, known.weight)
            if not 0 < observed < 1:
                raise CannotFit("everyone who was followed to the horizon had the event")
            level = _level(slope * x - mean, sample.weight / sample.weight.sum(), observed)
            formula, sample = with_baseline(score, level), sample.cut_at(horizon)
        else:
            if not 0 < (observed := np.average(known.event, weights=known.weight)) < 1:
                raise CannotFit("everyone who was followed to the horizon had the event")
            level = shift_to_mean(slope * x - mean, sample.weight, observed)
            sample = sample.cut_at(horizon) if isinstance(sample, TimedSample) and horizon else sample
            formula = Logistic(form="logistic", intercept=level, **dict(score))
        return _Line(formula.model_copy(update={"define": define}), slope, level - mean, remedies, sample.support())

    def describe(self, target: Target) -> str:
        what = "Its level was" if self.method == "level" else "Its slope and level were"
        groups = f", by {listed_labels(self.by)}" if self.by else ""
        return f"{self.model.describe(target)} {what} recalibrated in the {self.fit_on} rows{groups}."

    def departures(self) -> list[str]:
        own = "Recalibration used the outcomes of the people who are scored, which flatters calibration."
        return [*super().departures(), *([own] if self.fit_on == "scored" else [])]

    @property
    def learns(self) -> bool:
        return self.fit_on == "training" or self.model.learns

    @property
    def weighs_censoring(self) -> bool:
        return True

    @property
    def fits_scored_slope(self) -> bool:
        return self.fit_on == "scored" and (self.method == "slope" or bool(self.by))

    @property
    def reads_scored_outcomes(self) -> bool:
        return self.fit_on == "scored" or self.model.reads_scored_outcomes


def _slope(sample: Sample, horizon: Horizon) -> tuple[float, frozenset[Remedy]]:
    if isinstance(sample, TimedSample) and horizon:
        cox, remedies = finite_cox(as_subdistribution(sample.cut_at(horizon)))
        return cox.coefficients[0], remedies
    logistic = glm.fit_logistic(glm.with_ones(sample.x), sample.event, sample.weight)
    return logistic.coefficients[1], logistic.remedies


def _rounded_stand_ins(risk: np.ndarray) -> tuple[float, float]:
    """To one digit, since they are saved and would give away the most extreme people's risks."""
    for_zero, for_one = stand_ins(risk)
    return float(f"{for_zero:.0e}"), 1 - float(f"{1 - for_one:.0e}")


def _inside_bounds_as_sql(for_zero: float, for_one: float) -> str:
    """The formula carries the training rows' stand-ins, so that nobody's risk depends on who else is scored."""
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
