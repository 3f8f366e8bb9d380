"""Put the times of all of a cohort's tables on one clock."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cohortrisk.cohorts.tables import Loaded
from cohortrisk.errors import InputError
from cohortrisk.files import spelling
from cohortrisk.files.column import Column

_FEWEST_IN_A_SPIKE = 5


def put_on_one_clock(tables: dict[str, Loaded], time_zone: str | None) -> None:
    """Times with an offset from UTC go to `time_zone` or else, so that their distances are right, to one offset."""
    if not any(column.values.may_have_offsets for _, _, column in _columns(tables)):
        return
    timed = [(loaded, title, column) for loaded, title, column in _columns(tables) if _has_times(column)]
    rows_by_offset: Counter[float] = Counter()
    zoned = local = None
    for _, _, column in timed:
        days, _, offsets = column.values.as_written
        is_zoned = ~np.isnan(offsets)
        distinct, places = np.unique(offsets[is_zoned], return_inverse=True)
        rows_by_offset.update(dict(zip(distinct, np.bincount(places, column.counts[is_zoned]), strict=True)))
        zoned = column if is_zoned.any() else zoned
        local = column if (~is_zoned & (days % 1 > 0)).any() else local
    if zoned and local and not time_zone:
        raise InputError(
            f"{zoned.source} has times with a time zone, and {local.source} has times without one. "
            "Say which zone those are in, as in `time_zone: America/Chicago` or `time_zone: UTC`."
        )
    if not zoned or not (time_zone or len(rows_by_offset) > 1):
        return
    # Plain dates are local ones, so UTC comes last.
    usual = max(rows_by_offset, key=lambda offset: (offset != 0, rows_by_offset[offset], offset))
    for loaded, title, column in timed:
        days, _, offsets = column.values.as_written
        in_utc = days - offsets
        moved = _in_zone(in_utc, time_zone) if time_zone else spelling.to_the_millisecond(in_utc + usual)
        moved = np.where(np.isnan(offsets), days, moved)
        loaded.columns[title] = replace(column, values=replace(column.values, on_shared_clock=moved))
        step = f"Times of {title} that fall on another day in {time_zone or 'the commonest offset from UTC'}"
        loaded.mark(step, (np.abs(np.floor(moved) - np.floor(days)) > 0)[column.codes])


def mark_doubtful_midnights(loaded: Loaded, titles: list[str]) -> None:
    """Where midnight towers over all other times of day, it probably stands for an unknown time."""
    for title in titles:
        column = loaded.columns[title]
        if isinstance(column, Column) and _has_times(column):
            clock = np.round(column.values.dates[0] % 1 * spelling.MILLISECONDS_PER_DAY)
            _, places = np.unique(clock[clock > 0], return_inverse=True)
            commonest = np.bincount(places, column.counts[clock > 0]).max(initial=0)
            if column.counts[clock == 0].sum() > _FEWEST_IN_A_SPIKE * commonest > 0:
                loaded.mark(
                    f"Values of {title} taken as midnight, though others have a time", (clock == 0)[column.codes]
                )


def _columns(tables: dict[str, Loaded]) -> Iterator[tuple[Loaded, str, Column]]:
    for loaded in tables.values():
        for title, column in loaded.columns.items():
            if isinstance(column, Column) and not column.values.are_ids:
                yield loaded, title, column


def _has_times(column: Column) -> bool:
    values = column.values
    may_have = column.is_dates or "%H" in (values.spelling.date_format or "")
    may_have = may_have or (values.is_text and bool(spelling.matches(values.array, r"\d:\d\d").any()))
    return bool(may_have and values.has_time.any())


def _in_zone(days_in_utc: np.ndarray, zone: str) -> np.ndarray:
    instants = spelling.times_from_days(days_in_utc).cast(pa.timestamp("ms", zone))
    return spelling.days_of(pc.local_timestamp(instants))
