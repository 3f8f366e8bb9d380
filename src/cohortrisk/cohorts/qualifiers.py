"""Columns of a long table that qualify another: a date's time, a row's length in days, and a number's operator."""

import numpy as np

from cohortrisk.cohorts.table_settings import Limits
from cohortrisk.files.column import Column
from cohortrisk.files.spelling import times_from_days

_BELOW = 2**-0.5
"""As NHANES fills in results below the limit of detection."""
_ABOVE = 1 + 1e-9


def with_times(date: Column, datetime: Column) -> Column:
    """Each date with its time, where that is given for the same day. Midnight means that it is not known."""
    date, datetime = date.as_dates(), datetime.as_dates()
    days, times = date.floats(), datetime.floats()
    merged = np.where((np.floor(times) == np.floor(days)) | np.isnan(days), times, days)
    return Column.of(times_from_days(merged), date.source).partly_timed()


def last_days(date: Column, length: Column) -> np.ndarray:
    """The first day counts as one of them."""
    return np.floor(date.floats()) + np.ceil(length.as_numbers().floats()) - 1


def factors_for_limits(operator: Column, limits: Limits) -> np.ndarray:
    """For each row, what puts its number on the side of the limit that its operator names; 1 if it names none."""
    is_below, is_above = operator.has_code(limits.below), operator.has_code(limits.above)
    return np.select([is_below, is_above], [_BELOW, _ABOVE], 1.0)[operator.codes]


def beyond_limits(column: Column, factors: np.ndarray) -> Column:
    if (factors == 1).all():
        return column
    numbers = column.as_numbers().floats()
    return Column.of_numbers(np.where(numbers > 0, numbers * factors, numbers), column.source)
