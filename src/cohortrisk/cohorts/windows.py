"""Tell which dated rows lie before or after baseline, and near enough to it."""

import numpy as np

from cohortrisk.cohorts.definitions import Value
from cohortrisk.cohorts.moments import Moments
from cohortrisk.columns import DAYS_PER_YEAR
from cohortrisk.files.spelling import to_the_millisecond


def in_days(years: float) -> float:
    """Rounded, so that `365 days` is still that after its way through years."""
    return float(to_the_millisecond(years * DAYS_PER_YEAR))


def is_in_window(value: Value, baseline: Moments, date: Moments, until: Moments | None) -> np.ndarray:
    """For each row. Baseline itself counts as before, and so does its whole day where either has no time."""
    reach = np.inf if value.within is None else in_days(value.within)
    first = date.since(baseline)
    if value.when == "after":
        return (first > 0) & (first <= reach)
    last = first if until is None else np.fmax(first, until.since(baseline))
    return (first <= 0) & (last >= -reach)
