"""The time from one date to another, where either may have a time of day."""

from typing import NamedTuple

import numpy as np

from cohortrisk.errors import InputError
from cohortrisk.files.column import Column
from cohortrisk.files.spelling import to_the_millisecond

SAME_DAY = "a time and a plain date of the same day, compared by day"


class Moments(NamedTuple):
    """For each row."""

    days: np.ndarray
    """Since 1970, or steps on the cohort's own clock."""
    has_time: np.ndarray

    @classmethod
    def of(cls, column: Column) -> "Moments":
        return cls(column.floats(), column.values.has_time[column.codes])

    def since(self, earlier: "Moments") -> np.ndarray:
        """In days; whole ones, unless both have a time."""
        if not (self.has_time.any() or earlier.has_time.any()):
            return self.days - earlier.days
        exact = to_the_millisecond(self.days - earlier.days)
        return np.where(self.has_time & earlier.has_time, exact, np.floor(self.days) - np.floor(earlier.days))

    def is_unordered_with(self, other: "Moments") -> np.ndarray:
        """Where only one of the two has a time, on the same day."""
        is_mixed = self.has_time != other.has_time
        return is_mixed & (self.since(other) == 0) if is_mixed.any() else is_mixed

    def replaced(self, where: np.ndarray, other: "Moments") -> "Moments":
        return Moments(np.where(where, other.days, self.days), np.where(where, other.has_time, self.has_time))


def check_same_clock(*moments: Column) -> bool:
    """Whether they are dates. Refuses dates beside numbers of days."""
    by_kind = {column.is_dates: column for column in moments if column.counts.any()}
    if len(by_kind) > 1:
        raise InputError(
            f"{by_kind[True].source} holds dates, but {by_kind[False].source} holds numbers. If they count "
            "days as SAS or Excel does, say `date_format: sas` or `date_format: excel`."
        )
    return True in by_kind
