"""Weighted logistic and linear regression. The first column of `x` is the intercept's ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, stdtr, stdtrit

from cohortrisk.metrics.catalog import TAIL
from cohortrisk.metrics.newton import (
    FIRTH_STEPS,
    SumOverRows,
    firth_logistic,
    logistic_parts,
    maximize,
    orthonormal,
    shift_to_mean,
)
from cohortrisk.metrics.weights import in_common_unit
from cohortrisk.models.task import NO_FINITE_FIT, CannotFit, Remedy


@dataclass(frozen=True)
class GlmFit:
    coefficients: np.ndarray
    """Zero where not `kept`."""
    kept: np.ndarray
    """False for a column that is a combination of earlier ones."""
    residual_sd: float | None = None
    remedies: frozenset[Remedy] = frozenset()


def fit_logistic(x: np.ndarray, outcome: np.ndarray, weight: np.ndarray, start: np.ndarray | None = None) -> GlmFit:
    """Maximum likelihood, or Firth's fit where that has an infinite coefficient."""
    if outcome.all() or not outcome.any():
        raise CannotFit("the rows hold only people with the outcome or only people without it")
    weight = in_common_unit(weight)
    basis, kept, to_original = _orthonormal(x, weight)
    zeros = np.zeros(kept.sum())
    first = zeros if start is None else (weight * (x @ start)) @ basis / weight.sum()
    found, _, converged = maximize(
        lambda trial: SumOverRows(logistic_parts(basis @ trial, outcome), basis.T, weight), first
    )
    if converged:
        return GlmFit(to_original @ found, kept)
    found, _, converged = maximize(lambda trial: firth_logistic(trial, basis.T, outcome, weight), zeros, FIRTH_STEPS)
    if not converged:
        raise CannotFit(NO_FINITE_FIT)
    coefficients = to_original @ found
    # The penalty pulls every risk toward a half, so the intercept is fitted again without it.
    coefficients[0] += logistic_shift(basis @ found, outcome, weight)
    return GlmFit(coefficients, kept, remedies=frozenset([Remedy.FIRTH]))


def with_ones(x: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(x)), x])


def logistic_shift(log_odds: np.ndarray, outcome: np.ndarray, weight: np.ndarray) -> float:
    return shift_to_mean(log_odds, weight, float(np.average(outcome, weights=weight)))


def fit_linear(x: np.ndarray, outcome: np.ndarray, weight: np.ndarray) -> GlmFit:
    basis, kept, to_original = _orthonormal(x, weight)
    if (spare := len(x) - kept.sum()) < 1:
        raise CannotFit("there are no more people than coefficients")
    root = np.sqrt(weight)
    coefficients = to_original @ np.linalg.lstsq(basis * root[:, None], outcome * root)[0]
    variance = np.average((outcome - x @ coefficients) ** 2, weights=weight) * len(x) / spare
    return GlmFit(coefficients, kept, float(np.sqrt(variance)))


def covariance_of(
    fit: GlmFit, x: np.ndarray, outcome: np.ndarray, weight: np.ndarray, cluster: np.ndarray
) -> tuple[np.ndarray, float]:
    """With its degrees of freedom: as in `glm` and `lm`, or robust where rows are weighted or clustered."""
    basis, _, to_original = _orthonormal(x, weight)
    is_linear = fit.residual_sd is not None
    fitted = x @ fit.coefficients if is_linear else expit(x @ fit.coefficients)
    weight = weight / weight.mean()
    covariance = np.linalg.inv((basis.T * weight * (1 if is_linear else fitted * (1 - fitted))) @ basis)
    from_information = to_original @ covariance @ to_original.T
    clusters, cluster = np.unique(cluster, return_inverse=True)
    if len(clusters) < len(x) or np.ptp(weight):
        spare = max(len(clusters) - 1, 1)
        scores = np.column_stack([np.bincount(cluster, weight * (outcome - fitted) * term) for term in basis.T])
        covariance = covariance @ (scores.T @ scores) @ covariance * len(clusters) / spare
    else:
        spare = len(x) - fit.kept.sum()
        covariance *= (fit.residual_sd or 1) ** 2
    covariance = to_original @ covariance @ to_original.T
    covariance = no_narrower(covariance, from_information) if fit.remedies else covariance
    return np.where(np.outer(fit.kept, fit.kept), covariance, np.nan), spare if is_linear else np.inf


def no_narrower(robust: np.ndarray, from_information: np.ndarray) -> np.ndarray:
    """A level without events has almost no residuals, which would make its coefficient look certain."""
    return robust + np.diag(np.maximum(np.diag(from_information - robust), 0))


def limits(
    values: np.ndarray, errors: np.ndarray, df: np.ndarray | float, shrinkage: float = 1
) -> dict[str, np.ndarray]:
    """Each coefficient's 95% limits and p. One that will be shrunk is biased on purpose, and has no limits."""
    reach = errors * stdtrit(df, 1 - TAIL) if shrinkage == 1 else np.nan
    with np.errstate(all="ignore"):
        return {"lower": values - reach, "upper": values + reach, "p": 2 * stdtr(df, -np.abs(values / errors))}


def mean_of(fits: Sequence[GlmFit]) -> GlmFit:
    """Over imputed copies."""
    if len(fits) == 1:
        return fits[0]
    sds = [fit.residual_sd for fit in fits if fit.residual_sd is not None]
    return GlmFit(
        np.mean([fit.coefficients for fit in fits], axis=0),
        np.any([fit.kept for fit in fits], axis=0),
        float(np.sqrt(np.mean(np.square(sds)))) if sds else None,
        frozenset(remedy for fit in fits for remedy in fit.remedies),
    )


def _orthonormal(x: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A basis of `x`, which of its columns are independent, and the map from the basis's coefficients to `x`'s.

    Newton's method could not settle on columns as alike as a calendar year and its square.
    """
    weight = weight / weight.sum()
    means = weight @ x
    means[0] = 0
    centred = x - means
    kept, rotation = orthonormal(centred.T, weight)
    to_original = rotation.copy()
    to_original[0] -= means @ rotation
    return centred @ rotation, kept, to_original
