"""Find the period of observation that holds each record's baseline."""

import numpy as np
import pandas as pd

from cohortrisk.cohorts.moments import Moments, check_same_clock
from cohortrisk.cohorts.placeholders import check_placeholders
from cohortrisk.cohorts.table_settings import Table
from cohortrisk.cohorts.tables import Loaded
from cohortrisk.errors import InputError
from cohortrisk.files.column import Column, rows_have


def period_at(baseline: Column, person: np.ndarray, table: Table, loaded: Loaded) -> tuple[Column, Column]:
    """Its start and end, missing where there is none. Periods that overlap, or whose days touch, count as one."""
    in_cohort = np.flatnonzero(loaded.linked >= 0)
    start, end = (loaded.column(str(name)).take(in_cohort) for name in (table.date, table.until))
    if end.holds_dates():
        try:
            check_placeholders(end)
        except InputError:
            raise InputError(
                f"{end.source}: some periods end on a placeholder, such as 2099-12-31, so people would seem to be "
                "followed after the records stop. Replace it with the last day that the records cover."
            ) from None
    start, end = start.as_moments(), end.as_moments()
    are_dates = check_same_clock(baseline, start, end)
    if wrong := (~(Moments.of(end).since(Moments.of(start)) >= 0)).sum():
        raise InputError(
            f"{end.source}: {rows_have(wrong)} a period that lacks its start or end, or ends before it starts. "
            "Correct it, or leave such rows out with `keep`."
        )
    periods = pd.DataFrame({"person": loaded.linked[in_cohort], "start": start.floats(), "end": end.floats()})
    periods = periods.sort_values(["person", "start"])
    reached = periods.groupby("person")["end"].cummax().groupby(periods["person"]).shift()
    gap = np.floor(periods["start"]) - np.floor(reached) if are_dates else periods["start"] - reached
    joined = periods.groupby((~(gap <= 1)).cumsum()).agg({"person": "first", "start": "idxmin", "end": "idxmax"})

    pairs = pd.DataFrame({"person": person}).reset_index().merge(joined, on="person")
    record, first, last = (pairs[name].to_numpy(int) for name in ("index", "start", "end"))
    at = Moments.of(baseline.take(record))
    holds = (at.since(Moments.of(start.take(first))) >= 0) & (at.since(Moments.of(end.take(last))) <= 0)
    rows = np.full((2, len(person)), -1)
    rows[:, record[holds]] = first[holds], last[holds]
    return start.take(rows[0]), end.take(rows[1])
