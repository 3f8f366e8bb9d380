"""The study key `monitor`, and the calendar period of each record."""

from __future__ import annotations

import datetime
from typing import TYPE_CHECKING, Literal

from cohortrisk.columns import DAYS_PER_YEAR, PERIOD, STATUS
from cohortrisk.config.settings import Name, Settings
from cohortrisk.errors import InputError
from cohortrisk.groups.axes import PERIODS
from cohortrisk.metrics.states import EVENT
from cohortrisk.phrases import plural
from cohortrisk.target import Target

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

_IN_A_YEAR = {"month": 12, "quarter": 4, "year": 1}
_FORMATS = {"month": "{}-{:02}", "quarter": "{}-Q{}", "year": "{}"}
_FIRST_YEAR, _LAST_YEAR = 1900, 2099


class Monitor(Settings):
    """Performance by calendar period, with tests for drift and for a shift."""

    date: Name
    """The variable that holds the date on which each record's risk was given."""
    every: Literal["month", "quarter", "year"] = "quarter"
    """The length of a period."""
    outcomes_until: datetime.date | None = None
    """For a yes/no outcome, the last day whose events are all in the files. Periods whose horizon ends later wait."""


def with_periods(records: pd.DataFrame, monitor: Monitor | None, among: str = "") -> pd.DataFrame:
    """The records with their period. Empty periods stay among its categories, so that codes measure time."""
    import pandas as pd

    if not monitor:
        return records
    dates, in_a_year = _dates(records[monitor.date], monitor.date), _IN_A_YEAR[monitor.every]
    number = dates.dt.year * in_a_year + (dates.dt.month - 1) * in_a_year // 12
    span = range(int(number.min()), int(number.max()) + 1)
    if not 2 <= len(span) <= PERIODS.most_levels:
        remedy = "a shorter `every`" if len(span) < 2 else "a longer `every`, or leave out stray dates"
        raise InputError(
            f"monitor: '{monitor.date}' spans {plural(len(span), monitor.every)}{among}, and must span 2 to "
            f"{PERIODS.most_levels}. Choose {remedy}."
        )
    names = [_FORMATS[monitor.every].format(one // in_a_year, one % in_a_year + 1) for one in span]
    records = records.copy(deep=False)
    records[PERIOD] = pd.Categorical.from_codes((number - span.start).fillna(-1).astype(int), pd.Index(names))
    return records


def states_of_outcomes(records: pd.DataFrame, is_unknown: np.ndarray, monitor: Monitor, target: Target) -> np.ndarray:
    """Each record's `OutcomeIs`."""
    import numpy as np
    import pandas as pd

    from cohortrisk.evaluate.awaited import first_short_of_events, outcome_states

    period = with_periods(records, monitor)[PERIOD].cat.codes.to_numpy(np.int64)
    has_event, dates = (records[STATUS] == EVENT).to_numpy(), _dates(records[monitor.date], monitor.date)
    years = target.period(None)
    until = pd.Timestamp(monitor.outcomes_until or dates.max())
    still_open = period[dates.dt.normalize() + pd.Timedelta(days=round((years or 0) * DAYS_PER_YEAR)) > until]
    if monitor.outcomes_until:
        awaited_from = min(still_open, default=np.inf)
    elif target.is_timed or years == 0:
        awaited_from = np.inf
    else:
        awaited_from = first_short_of_events(period[~is_unknown], has_event[~is_unknown], min(still_open, default=None))
    return outcome_states(period, is_unknown, has_event, awaited_from)


def _dates(values: pd.Series, name: str) -> pd.Series:
    import pandas as pd

    remedy = "Map it as a date, as docs/monitoring.md shows."
    if pd.api.types.is_numeric_dtype(values):
        raise InputError(f"monitor > date: '{name}' holds numbers, and not dates. {remedy}")
    dates = values if values.dtype.kind == "M" else pd.to_datetime(values.astype(object), "coerce", format="ISO8601")
    if wrong := int((values.notna() & ~dates.dt.year.between(_FIRST_YEAR, _LAST_YEAR)).sum()):
        raise InputError(
            f"monitor > date: In {wrong:,} rows, '{name}' is not a date from {_FIRST_YEAR} to {_LAST_YEAR}. {remedy}"
        )
    if dates.isna().all():
        raise InputError(f"monitor > date: '{name}' is missing in all eligible rows. Correct its mapping.")
    return dates
