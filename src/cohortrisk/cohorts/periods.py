"""Find the period of observation that holds each record's baseline."""

import numpy as np
import pandas as pd

from cohortrisk.cohorts.placeholders import check_placeholders
from cohortrisk.cohorts.table_settings import Table
from cohortrisk.cohorts.tables import Loaded
from cohortrisk.cohorts.windows import check_same_clock
from cohortrisk.errors import InputError
from cohortrisk.files.column import Column, rows_have


def period_at(baseline: Column, person: np.ndarray, table: Table, loaded: Loaded) -> tuple[np.ndarray, np.ndarray]:
    """Its first and last day, or NaN. Periods that touch or overlap count as one."""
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
    check_same_clock(baseline, start, end)
    periods = pd.DataFrame({"person": loaded.linked[in_cohort], "start": start.floats(), "end": end.floats()})
    if wrong := (~(periods["start"] <= periods["end"])).sum():
        raise InputError(
            f"{end.source}: {rows_have(wrong)} a period that lacks its start or end, or ends before it starts. "
            "Correct it, or leave such rows out with `keep`."
        )
    periods = periods.sort_values(["person", "start"])
    reached = periods.groupby("person")["end"].cummax().groupby(periods["person"]).shift()
    number = (~(periods["start"] <= reached + 1)).cumsum()
    joined = periods.groupby(number).agg({"person": "first", "start": "min", "end": "max"})

    pairs = pd.DataFrame({"person": person, "day": baseline.floats()}).reset_index().merge(joined, on="person")
    holding = pairs[pairs["day"].between(pairs["start"], pairs["end"])].set_index("index").reindex(range(len(person)))
    return holding["start"].to_numpy(float), holding["end"].to_numpy(float)
