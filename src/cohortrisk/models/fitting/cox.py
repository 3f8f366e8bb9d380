"""Unpenalised Cox coefficients, their errors, and the test of proportional hazards."""

import numpy as np
import pandas as pd

from cohortrisk.columns import EVENT
from cohortrisk.metrics.cox import CoxFit, PartialLikelihood, fit_cox
from cohortrisk.metrics.weights import in_common_unit
from cohortrisk.models.fitting.causes import Learned
from cohortrisk.models.fitting.design import Column
from cohortrisk.models.fitting.regression import Coefficients
from cohortrisk.models.fitting.sample import Sample
from cohortrisk.models.task import Task

_FEW_EVENTS_PER_COEFFICIENT = 5


def unpenalised(sample: Sample, columns: list[Column], task: Task) -> Learned[Coefficients]:
    sample = sample.training
    fit, runaway = _finite_fit(sample, np.ones(len(columns), dtype=bool))
    notes = [
        f"{column.label} is left out, because its coefficient would be infinite, as for a level with no events."
        if is_runaway
        else f"{column.label} is left out, because it adds nothing to the other terms."
        for column, kept, is_runaway in zip(columns, fit.kept, runaway, strict=True)
        if not kept
    ]
    if sample.people_with(EVENT) < _FEW_EVENTS_PER_COEFFICIENT * fit.kept.sum():
        notes.append("There are few events for so many coefficients, so the fit is likely to be unstable.")
    if not task.with_tables:
        return Learned(Coefficients(fit.coefficients), notes=notes)
    test = _schoenfeld_test(fit, sample, columns)
    return Learned(Coefficients(fit.coefficients, _errors(fit, sample)), test.tables, notes + test.notes)


def check_proportional_hazards(sample: Sample, columns: list[Column], chosen: np.ndarray) -> Learned[None]:
    """The test for the unpenalised fit of the chosen columns."""
    return _schoenfeld_test(_finite_fit(sample, chosen)[0], sample, columns)


def _finite_fit(sample: Sample, chosen: np.ndarray) -> tuple[CoxFit, np.ndarray]:
    """Drop the column that runs furthest until the fit settles: it would give some people a risk of zero."""
    runaway = np.zeros_like(chosen)
    while True:
        used = chosen & ~runaway
        fit = fit_cox(sample.x if used.all() else sample.x * used, sample.time, sample.event, sample.weight)
        if fit.converged:
            return fit, runaway
        reach = np.where(fit.kept, np.abs(fit.coefficients) * np.ptp(sample.x, axis=0), -1)
        runaway[np.argmax(reach)] = True


def _is_survey(sample: Sample) -> bool:
    return bool(np.ptp(sample.weight) > 0 or (sample.cluster != sample.person).any())


def _errors(fit: CoxFit, sample: Sample) -> np.ndarray:
    """From the information, or for a survey from the spread of its clusters' influence."""
    errors = np.sqrt(np.diag(fit.covariance))
    if _is_survey(sample):
        influence = fit.influence()[:, 1:] * in_common_unit(sample.weight)[:, None]
        errors[fit.kept] = np.linalg.norm(pd.DataFrame(influence).groupby(sample.cluster).sum(), axis=0)
    return errors


def _schoenfeld_test(fit: CoxFit, sample: Sample, columns: list[Column]) -> Learned[None]:
    """Grambsch and Therneau's score test for effects that drift with 1 - Kaplan-Meier, as in `cox.zph`."""
    from scipy.special import chdtrc

    if _is_survey(sample):
        return Learned(None, notes=["Proportional hazards are not tested: the test does not hold in a survey."])
    sets, x = fit.likelihood.sets, fit.likelihood.x
    if len(sets.times) < 2 or not fit.kept.any():
        return Learned(None)
    survival = np.cumprod(1 - sets.deaths / sets.at_risk(sets.weight))
    drift = 1 - np.append(1, survival[:-1])
    drift -= np.average(drift, weights=sets.deaths)
    once, twice = (PartialLikelihood(sets, x, fit.coefficients[fit.kept], drift**power) for power in (1, 2))
    covariance = fit.covariance[np.ix_(fit.kept, fit.kept)]
    variance = twice.information - once.information @ covariance @ once.information

    kept = [column for column, is_kept in zip(columns, fit.kept, strict=True) if is_kept]
    labels = {column.term: column.term_label for column in kept}
    groups = [(term, label, np.array([column.term == term for column in kept])) for term, label in labels.items()]
    tests = []
    for term, label, own in [*groups, ("global", "All terms", np.ones(len(kept), dtype=bool))]:
        statistic = once.score[own] @ np.linalg.pinv(variance[np.ix_(own, own)]) @ once.score[own]
        tests.append((term, label, statistic, own.sum(), chdtrc(own.sum(), statistic)))
    table = pd.DataFrame(tests, columns=["term", "label", "chi_square", "df", "p"])
    return Learned(None, {"proportional_hazards": table})
