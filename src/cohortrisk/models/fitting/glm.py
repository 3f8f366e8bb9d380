"""Weighted logistic and linear regression. The first column of `x` is the intercept's ones."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, stdtr, stdtrit

from cohortrisk.metrics.catalog import TAIL
from cohortrisk.metrics.newton import SumOverRows, independent_columns, logistic_parts, maximize
from cohortrisk.models.task import CannotFit


@dataclass(frozen=True)
class Regression:
    coefficients: np.ndarray
    """Zero where not `kept`."""
    kept: np.ndarray
    """False for a column that is a combination of earlier ones."""
    residual_sd: float | None = None


def fit_logistic(x: np.ndarray, outcome: np.ndarray, weight: np.ndarray, start: np.ndarray | None = None) -> Regression:
    basis, kept, to_original = _orthonormal(x, weight)
    first = np.zeros(kept.sum()) if start is None else np.linalg.solve(to_original[kept], start[kept])
    coefficients, _, converged = maximize(
        lambda trial: SumOverRows(logistic_parts(basis @ trial, outcome), basis.T, weight), first, np.ones(len(first))
    )
    if not converged:
        raise CannotFit("a term, or a level of one, has only people with the outcome or only people without it")
    return Regression(to_original @ coefficients, kept)


def fit_linear(x: np.ndarray, outcome: np.ndarray, weight: np.ndarray) -> Regression:
    basis, kept, to_original = _orthonormal(x, weight)
    if (spare := len(x) - kept.sum()) < 1:
        raise CannotFit("there are no more people than coefficients")
    root = np.sqrt(weight)
    coefficients = to_original @ np.linalg.lstsq(basis * root[:, None], outcome * root)[0]
    variance = np.average((outcome - x @ coefficients) ** 2, weights=weight) * len(x) / spare
    return Regression(coefficients, kept, float(np.sqrt(variance)))


def inference(
    fit: Regression, x: np.ndarray, outcome: np.ndarray, weight: np.ndarray, cluster: np.ndarray
) -> dict[str, np.ndarray]:
    """Each coefficient's 95% limits and p: as in `glm` and `lm`, or robust where rows are weighted or clustered."""
    basis, _, to_original = _orthonormal(x, weight)
    is_linear = fit.residual_sd is not None
    fitted = x @ fit.coefficients if is_linear else expit(x @ fit.coefficients)
    weight = weight / weight.mean()
    covariance = np.linalg.inv((basis.T * weight * (1 if is_linear else fitted * (1 - fitted))) @ basis)
    clusters, cluster = np.unique(cluster, return_inverse=True)
    if len(clusters) < len(x) or np.ptp(weight):
        spare = max(len(clusters) - 1, 1)
        scores = np.column_stack([np.bincount(cluster, weight * (outcome - fitted) * term) for term in basis.T])
        covariance = covariance @ (scores.T @ scores) @ covariance * len(clusters) / spare
    else:
        spare = len(x) - fit.kept.sum()
        covariance *= (fit.residual_sd or 1) ** 2
    error = np.where(fit.kept, np.sqrt(np.diag(to_original @ covariance @ to_original.T)), np.nan)
    degrees = spare if is_linear else np.inf
    reach = error * stdtrit(degrees, 1 - TAIL)
    p = 2 * stdtr(degrees, -np.abs(fit.coefficients / error))
    return {"lower": fit.coefficients - reach, "upper": fit.coefficients + reach, "p": p}


def _orthonormal(x: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A basis of `x`, which of its columns are independent, and the map from the basis's coefficients to `x`'s.

    Newton's method could not settle on columns as alike as a calendar year and its square.
    """
    weight = weight / weight.sum()
    means = weight @ x
    means[0] = 0
    centred = x - means
    products = (centred.T * weight) @ centred
    kept = independent_columns(products)
    rotation = np.eye(len(kept))[:, kept] @ np.linalg.inv(np.linalg.cholesky(products[np.ix_(kept, kept)])).T
    to_original = rotation.copy()
    to_original[0] -= means @ rotation
    return centred @ rotation, kept, to_original
