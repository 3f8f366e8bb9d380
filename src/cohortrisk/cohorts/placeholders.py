"""Catch dates that stand for "no date", such as 1900-01-01."""

import json

import numpy as np

from cohortrisk.columns import DAYS_PER_YEAR
from cohortrisk.errors import InputError
from cohortrisk.files.column import Column, rows_have
from cohortrisk.files.spelling import matches

# Day zero of SAS, Stata and Unix. Many people were really born on these.
_RECENT = np.array(["1960-01-01", "1969-12-31", "1970-01-01"], "datetime64[D]").astype(float)
# The first and last days of spreadsheets and databases, and what people type in their place.
_REMOTE = np.array(
    """
    0001-01-01 1111-11-11 1582-10-14 1601-01-01 1753-01-01 1800-01-01 1840-12-31 1858-11-17 1899-12-30 1899-12-31
    1900-01-01 1901-01-01 1904-01-01 2099-01-01 2099-12-31 2100-01-01 2199-12-31 2999-12-31 3000-01-01 4712-12-31
    8888-08-08 9999-01-01 9999-09-09 9999-12-31
    """.split(),  # noqa: SIM905
    "datetime64[D]",
).astype(float)
# Those that cannot be read as dates at all. Excel shows its day zero as a time, or as 0 January 1900.
_UNREADABLE = r"(^|\D)(000[01]|1111|1582|1601|1900|2999|3000|4712|8888|9999)(\D|$|\d{4}$)|^(0+|00:00:00)$"
_APART_YEARS = 10
_FEWEST_IN_A_SPIKE = 5
_FEWEST_ROWS_TO_JUDGE = 20


def check_placeholders(column: Column) -> None:
    days, is_ambiguous, _ = column.values.as_written
    is_used = column.counts > 0
    unread = np.flatnonzero(is_used & np.isnan(days) & ~is_ambiguous)
    texts = column.values.texts.take(unread) if len(unread) else None
    found = [] if texts is None else unread[matches(texts, _UNREADABLE) & matches(texts, r"^\d")].tolist()
    found += np.flatnonzero(is_used & np.isin(np.floor(days), _placeholder_days(column))).tolist()
    if found:
        spellings = sorted(set(column.values.texts.take(found).to_pylist()))[:3]
        raise InputError(
            f"{column.source}: {rows_have(column.counts[found].sum())} a placeholder where a date belongs. Say "
            f"`missing: {json.dumps(spellings)}` for this column. If it marks follow-up that has not ended, "
            "add `if_missing` with the date on which the data close."
        )


def _placeholder_days(column: Column) -> list[float]:
    """Usual placeholders that stand apart or tower over all other dates, and unusual ones that many rows share."""
    written = np.floor(column.values.as_written.days)
    is_read = (column.counts > 0) & ~np.isnan(written)
    days, places = np.unique(written[is_read], return_inverse=True)
    rows = np.bincount(places, column.counts[is_read])
    is_remote, is_recent = np.isin(days, _REMOTE), np.isin(days, _RECENT)
    is_usual = is_remote | is_recent
    if is_usual.all():
        return days[is_remote].tolist()

    def stands_apart(position: int, years: float) -> bool:
        others = days[~is_usual & (days != days[position])]
        return bool(len(others)) and np.abs(others - days[position]).min() > years * DAYS_PER_YEAR

    def is_placeholder(position: int) -> bool:
        if is_usual[position]:
            can_judge = is_remote[position] or len(column) >= _FEWEST_ROWS_TO_JUDGE
            towers = rows[position] > _FEWEST_IN_A_SPIKE * rows[~is_usual].max()
            return towers or (can_judge and stands_apart(position, _APART_YEARS))
        is_shared = rows[position] >= _FEWEST_IN_A_SPIKE and len(days) >= _FEWEST_ROWS_TO_JUDGE
        return is_shared and stands_apart(position, 2 * _APART_YEARS)

    return [days[position] for position in {0, len(days) - 1, *np.flatnonzero(is_usual)} if is_placeholder(position)]
