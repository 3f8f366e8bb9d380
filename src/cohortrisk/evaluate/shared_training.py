"""Intervals where the people who are scored also train each other's models.

Resampling fixed risks treats people as independent. Yet one person's outcome moves another's risk, and the other's
moves theirs. Nadeau and Bengio (2003) correct the variance for that. Concordance, the calibration slope and
differences between models need the correction. The other measures vary mostly with the outcomes themselves.
"""

from collections.abc import Collection, Iterable
from math import sqrt

from cohortrisk.evaluate.cells import Cell

# Of a standard error: the limit of the correction when people are left out one at a time.
LEAVE_ONE_OUT = sqrt(2)


def widening_for(folds: int) -> float:
    """The variance of a mean over folds is not 1 / folds of one fold's, but that plus scored over training people."""
    return sqrt(1 + folds / (folds - 1)) if folds > 1 else 1.0


def allow_for_training(cells: Iterable[Cell], learners: Collection[str], widening: float) -> None:
    for cell in cells:
        for subject, estimates in cell.estimates.items():
            if any(model in learners for model in subject):
                estimates.widening = widening
