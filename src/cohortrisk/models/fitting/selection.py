"""Backward elimination by AIC, as `rms::fastbw` does it by default (Lawless and Singhal 1978)."""

from collections.abc import Callable, Iterable

import numpy as np

from cohortrisk.models.fitting.design import DesignColumn
from cohortrisk.models.fitting.sample import Sample
from cohortrisk.models.missing.rubin import pooled_covariance

WaldInputs = Callable[[Sample], tuple[np.ndarray, np.ndarray]]
"""Fits all the columns, and gives their coefficients and covariance, which is NaN for any that were left out."""


def selected(columns: list[DesignColumn], copies: Iterable[Sample], fit: WaldInputs) -> np.ndarray:
    """Whether each column stays. Imputed copies are pooled first, so that all keep the same terms (Wood 2008).

    The predictor that does least goes, with all its columns, for as long as Wald's test of all that have gone stays
    within twice its degrees of freedom. Unlike in `fastbw`, a predictor stays while an interaction of it does.
    """
    values, covariances = map(np.array, zip(*(fit(sample) for sample in copies), strict=True))
    covariance = pooled_covariance(values, covariances) if len(values) > 1 else covariances[0]
    terms, has_estimate = np.array([column.term for column in columns]), np.diag(covariance) > 0
    # On the correlations, since a spline's columns differ in scale by many powers of ten.
    errors = np.sqrt(np.where(has_estimate, np.diag(covariance), 1))
    z, correlation = values.mean(axis=0) / errors, covariance / np.outer(errors, errors)

    def wald(is_tested: np.ndarray) -> float:
        tested = is_tested & has_estimate
        solved = np.linalg.lstsq(correlation[np.ix_(tested, tested)], z[tested])[0]
        return float(z[tested] @ solved - 2 * tested.sum())

    has_gone = np.zeros(len(columns), dtype=bool)
    while not has_gone.all():
        needed = {part for column, gone in zip(columns, has_gone, strict=True) if not gone for part in column.parts}
        candidates = (has_gone | (terms == term) for term in dict.fromkeys(terms[~has_gone]) if term not in needed)
        if wald(next_gone := min(candidates, key=wald)) > 0:
            break
        has_gone = next_gone
    return ~has_gone


def selection_notes(columns: list[DesignColumn], stays: np.ndarray) -> list[str]:
    dropped = dict.fromkeys(column.term_label for column, kept in zip(columns, stays, strict=True) if not kept)
    return [
        f"Backward elimination dropped {', '.join(dropped) or 'nothing'}. The intervals and tests of "
        "coefficients do not allow for that choice, so they overstate the evidence."
    ]
