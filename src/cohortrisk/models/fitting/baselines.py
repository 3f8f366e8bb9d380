"""From a regression's coefficients to absolute risk: the intercept, or the baseline hazard of each stratum."""

from collections.abc import Iterator

import numpy as np

from cohortrisk.metrics.states import COMPETING, EVENT
from cohortrisk.models.equations.formulas import CauseSpecific, Form, Logistic, Score, Strata
from cohortrisk.models.fitting import glm
from cohortrisk.models.fitting.causes import baseline_steps, hazard_by_horizon, people_in_smallest_step, with_baseline
from cohortrisk.models.fitting.design import Design
from cohortrisk.models.fitting.groups import Group
from cohortrisk.models.fitting.sample import Sample, StratifiedSample, TimedSample
from cohortrisk.models.fitting.support import support_table
from cohortrisk.models.task import SMALLEST_GROUP, CannotFit, Fit
from cohortrisk.target import Horizon


def with_baselines(
    design: Design, causes: list[np.ndarray], training: Sample, strata: list[Group], horizon: Horizon
) -> Fit:
    """`causes` has the coefficients of the event, and of any competing events."""
    if not strata:
        formula = _formula(design, causes, training, horizon)
        return Fit({horizon: formula}, support_table(_people_in_steps(formula, training, horizon)))
    formulas, notes, people = [], [], []
    for group, own in each_stratum(training, strata):
        if reason := why_no_baseline(own, horizon):
            notes.append(f"The stratum ({group.label}) is not scored, because {reason}.")
            continue
        formula = _formula(design, causes if own.people_with(COMPETING, horizon) else causes[:1], own, horizon)
        formulas.append(formula.model_copy(update={"where": group.where}))
        people += _people_in_steps(formula, own, horizon)
    if not formulas:
        raise CannotFit("no stratum has enough events and follow-up for a baseline of its own")
    return Fit({horizon: Strata(form="strata", where=design.where, strata=formulas)}, support_table(people), notes)


def _people_in_steps(formula: Form, training: Sample, horizon: Horizon) -> list[int]:
    if isinstance(formula, CauseSpecific) and isinstance(training, TimedSample) and horizon:
        return [people_in_smallest_step(training, horizon)]
    return []


def each_stratum(sample: Sample, strata: list[Group]) -> Iterator[tuple[Group, StratifiedSample]]:
    assert isinstance(sample, StratifiedSample)
    return ((group, sample[sample.stratum == number]) for number, group in enumerate(strata))


def why_no_baseline(stratum: Sample, horizon: Horizon) -> str | None:
    if stratum.people_with(EVENT, horizon) < SMALLEST_GROUP:
        return "it has too few events by the horizon in the training rows"
    try:
        stratum.check_can_be_fitted(horizon)
    except CannotFit as reason:
        return str(reason)
    return None


def _formula(design: Design, causes: list[np.ndarray], training: Sample, horizon: Horizon) -> Form:
    centring, offsets = design.centring
    scores, linear = [], []
    for values in causes:
        centred = training.x @ values
        mean = np.average(centred, weights=training.weight)
        uncentred = zip(design.columns, centring @ values, strict=True)
        coefficients = {column.expression: value for column, value in uncentred if value}
        scores.append(Score(coefficients=coefficients, mean=mean + offsets @ values))
        linear.append(centred - mean)
    if not (isinstance(training, TimedSample) and horizon):
        intercept = glm.logistic_shift(linear[0], training.event, training.weight)
        return Logistic(form="logistic", where=design.where, intercept=intercept, **dict(scores[0]))
    if len(causes) == 1:
        return with_baseline(scores[0], np.log(hazard_by_horizon(training, linear[0], horizon)), design.where)
    steps = baseline_steps(training, linear[0], linear[1], horizon)
    return CauseSpecific(form="cause_specific", where=design.where, event=scores[0], competing=scores[1], steps=steps)
