"""Coefficients from several imputed copies, pooled by Rubin's rules."""

import numpy as np


def pooled_covariance(values: np.ndarray, covariances: np.ndarray) -> np.ndarray:
    """Of the mean over copies (the first axis)."""
    if (count := len(values)) == 1:
        return covariances[0]
    return covariances.mean(axis=0) + (1 + 1 / count) * np.cov(values, rowvar=False)


def pooled_errors(values: np.ndarray, errors: np.ndarray, df: float = np.inf) -> tuple[np.ndarray, np.ndarray]:
    """The standard error of the mean over copies (rows), and its degrees of freedom (Barnard and Rubin 1999).

    `df` is that of one copy's fit.
    """
    count = len(values)
    between = (1 + 1 / count) * values.var(axis=0, ddof=1)
    total = (errors**2).mean(axis=0) + between
    share = between / total
    with np.errstate(divide="ignore"):
        return np.sqrt(total), 1 / (share**2 / (count - 1) + (1 + 2 / (df + 1)) / (df * (1 - share)))
