"""Unpenalised Cox coefficients, their errors, and the test of proportional hazards."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cohortrisk.metrics.cox import CoxFit, PartialLikelihood, fit_to_risk_sets, risk_sets
from cohortrisk.metrics.states import EVENT
from cohortrisk.metrics.weights import in_common_unit
from cohortrisk.models.fitting.causes import Learned
from cohortrisk.models.fitting.design import DesignColumn, notes_on_idle_columns
from cohortrisk.models.fitting.glm import no_narrower
from cohortrisk.models.fitting.regression import Coefficients
from cohortrisk.models.fitting.sample import Sample, SubdistributionSample, TimedSample
from cohortrisk.models.task import NO_FINITE_FIT, CannotFit, Remedy, Task

_FEW_EVENTS_PER_COEFFICIENT = 5


def unpenalised(sample: Sample, columns: list[DesignColumn], task: Task) -> Learned[Coefficients]:
    assert isinstance(sample, TimedSample)
    sample = sample.training
    fit, remedies = finite_cox(sample)
    notes = [remedy.note for remedy in remedies] + notes_on_idle_columns(columns, fit.kept)
    if sample.people_with(EVENT) < _FEW_EVENTS_PER_COEFFICIENT * fit.kept.sum():
        notes.append("There are few events for so many coefficients, so the fit is likely to be unstable.")
    if not task.with_tables:
        return Learned(Coefficients(fit.coefficients), notes=notes, remedies=remedies)
    test = _schoenfeld_test(fit, sample, columns)
    likelihood = fit.likelihood.value if sample.is_simple and not remedies else np.nan
    coefficients = Coefficients(fit.coefficients, _covariance(fit, sample, remedies), log_likelihood=likelihood)
    return Learned(coefficients, test.tables, notes + test.notes, remedies)


def with_covariance(sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    assert isinstance(sample, TimedSample)
    fit, remedies = finite_cox(sample.training)
    return fit.coefficients, _covariance(fit, sample.training, remedies)


def check_proportional_hazards(sample: TimedSample, columns: list[DesignColumn], chosen: np.ndarray) -> Learned[None]:
    """The test for the unpenalised fit of the chosen columns."""
    try:
        fit, _ = finite_cox(replace(sample, x=sample.x * chosen))
    except CannotFit:
        return Learned(None, notes=["Proportional hazards are not tested: the terms have no unpenalised fit."])
    return _schoenfeld_test(fit, sample, columns)


def finite_cox(sample: TimedSample) -> tuple[CoxFit, frozenset[Remedy]]:
    """Maximum likelihood, or Firth's fit where that has an infinite coefficient."""
    x, sets = np.asarray(sample.x, dtype=float), sample.risk_sets()
    for firth in (False, True):
        fit = fit_to_risk_sets(x, sets, firth=firth)
        if fit.converged:
            return fit, frozenset([Remedy.FIRTH] if firth else [])
    raise CannotFit(NO_FINITE_FIT)


def _is_survey(sample: TimedSample) -> bool:
    return bool(np.ptp(sample.weight) > 0 or (sample.cluster != sample.person).any())


def _covariance(fit: CoxFit, sample: TimedSample, remedies: frozenset[Remedy]) -> np.ndarray:
    """From the information where that holds, and otherwise from the spread of the clusters' influence."""
    covariance, kept = fit.covariance, np.ix_(fit.kept, fit.kept)
    if not sample.is_simple:
        influence = fit.influence()[:, 1:] * in_common_unit(sample.weight)[:, None]
        by_cluster = pd.DataFrame(influence).groupby(sample.cluster).sum().to_numpy()
        robust = by_cluster.T @ by_cluster
        covariance[kept] = no_narrower(robust, covariance[kept]) if remedies else robust
    return covariance


def _schoenfeld_test(fit: CoxFit, sample: TimedSample, columns: list[DesignColumn]) -> Learned[None]:
    """Grambsch and Therneau's score test for effects that drift with 1 - Kaplan-Meier, as in `cox.zph`."""
    from scipy.special import chdtrc

    if isinstance(sample, SubdistributionSample):
        return Learned(None)
    if _is_survey(sample):
        return Learned(None, notes=["Proportional hazards are not tested: the test does not hold in a survey."])
    sets, x = fit.likelihood.sets, fit.likelihood.x
    if len(sets.times) < 2 or not fit.kept.any():
        return Learned(None)
    everyone = risk_sets(sample.time, sample.event, sample.weight)
    survival = np.cumprod(1 - everyone.deaths / everyone.at_risk(everyone.weight))
    drift = 1 - np.append(1, survival)[np.searchsorted(everyone.times, sets.times)]
    drift -= np.average(drift, weights=sets.deaths)
    once, twice = (PartialLikelihood(sets, x, fit.basis_coefficients, drift**power) for power in (1, 2))
    variance = twice.information - once.information @ fit.basis_covariance @ once.information
    in_basis = np.linalg.inv(fit.to_original[fit.kept])

    kept = [column for column, is_kept in zip(columns, fit.kept, strict=True) if is_kept]
    labels = {column.term: column.term_label for column in kept}
    groups = [(term, label, np.array([column.term == term for column in kept])) for term, label in labels.items()]
    tests = []
    for term, label, own in [*groups, ("global", "All terms", np.ones(len(kept), dtype=bool))]:
        directions = np.linalg.qr(in_basis[:, own])[0]
        score = once.score @ directions
        statistic = score @ np.linalg.pinv(directions.T @ variance @ directions) @ score
        tests.append((term, label, statistic, own.sum(), chdtrc(own.sum(), statistic)))
    table = pd.DataFrame(tests, columns=["term", "label", "chi_square", "df", "p"])
    return Learned(None, {"proportional_hazards": table})
