"""Tell which dated rows lie before or after baseline, and near enough to it."""

import numpy as np

from cohortrisk.cohorts.definitions import Value
from cohortrisk.columns import DAYS_PER_YEAR
from cohortrisk.errors import InputError
from cohortrisk.files.column import Column


def in_days(years: float) -> float:
    """Rounded, so that `365 days` is still that after its way through years."""
    return round(years * DAYS_PER_YEAR, 6)


def check_same_clock(*moments: Column) -> bool:
    """Whether they are dates. Refuses dates beside numbers of days."""
    by_kind = {column.is_dates: column for column in moments if column.counts.any()}
    if len(by_kind) > 1:
        raise InputError(
            f"{by_kind[True].source} holds dates, but {by_kind[False].source} holds numbers. If they count "
            "days as SAS or Excel does, say `date_format: sas` or `date_format: excel`."
        )
    return True in by_kind


def is_in_window(value: Value, baseline: Column, date: Column, until: Column | None) -> np.ndarray:
    """For each row. The day of baseline counts as before it."""
    check_same_clock(baseline, date, *([] if until is None else [until]))
    reach, day = np.inf if value.within is None else in_days(value.within), baseline.floats()
    first = date.floats() - day
    if value.when == "after":
        return (first > 0) & (first <= reach)
    last = first if until is None else np.fmax(first, until.floats() - day)
    return (first <= 0) & (last >= -reach)
