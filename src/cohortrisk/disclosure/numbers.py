"""Rules 3 and 4: a number is only ever rounded, bounded or withheld. Tables change in place."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cohortrisk.files.schemas import Status

ROUNDED_TO = 5
PEOPLE_PER_STEP = 2  # A rate's last digit stands for at least so many, so that it fixes no count.
COARSEST_STEP = 0.01  # Bounds say more than fewer digits than this would.
KEYS = {"threshold", "horizon", "group", "versus_group", "log_from", "log_to", "example", "wanted_margin"}
"""Numbers that say which row it is, and nothing about people."""


def is_few(rows: pd.DataFrame, count: ArrayLike) -> pd.Series:
    return (rows["few"] >= count) & (np.asarray(count) > 0)


def step_for(rows: pd.DataFrame, count: pd.Series | np.ndarray | float) -> pd.Series:
    """What two people change in a mean over so many records; 0 if there are none."""
    return (PEOPLE_PER_STEP * rows["records_per_person"] / count).where(np.asarray(count) > 0, 0)


def withhold(rows: pd.DataFrame, where: pd.Series, values: list[str], rule: int) -> None:
    rows[values] = rows[values].astype(float).mask(where, axis=0)
    rows.loc[where, ["status", "note", "rule"]] = Status.WITHHELD.value, "Withheld: too few people", str(rule)


def round_count(count: Any) -> Any:
    return ROUNDED_TO * np.floor(count / ROUNDED_TO + 0.5)


def round_counts(rows: pd.DataFrame, names: list[str], min_cell: int) -> None:
    """One that would be rounded to a small number is not shown either."""
    for name in names:
        count = rows[name].astype(float)
        is_own = (count == rows["size"]) | (count == rows["size_with_event"])
        shown = round_count(count).mask(is_own & rows["is_total"], count)
        is_hidden = (is_few(rows, count) & ~is_own) | ((count > 0) & (shown < min_cell))
        rows[name] = shown.mask(is_hidden)
        rows.loc[(rows[name] > 0) & ~(is_own & rows["is_total"]), "rounded"] += f" {name}"
        rows.loc[is_hidden, "hidden"] += f" {name}"
    if names:
        rows["rounded"] = rows["rounded"].str.strip()


def to_step(values: pd.Series, step: ArrayLike) -> pd.Series:
    """With no digit finer than the step; a step of 0 keeps them all."""
    scale = 10.0 ** decimals_of(step)
    shown = np.where(scale > 1, np.round(values.to_numpy(float) * scale) / scale, np.nan)
    return pd.Series(np.where(np.asarray(step) > 0, shown, values), values.index, float)


def decimals_of(step: ArrayLike) -> np.ndarray:
    return np.floor(1e-9 - np.log10(np.where(np.asarray(step) > 0, step, np.nan)))


def to_mean_digits(values: pd.Series, step: pd.Series) -> pd.Series:
    """With three digits at most, and none finer than the step, which may be above 1."""
    size = 10.0 ** np.floor(np.log10(values.abs().where(values != 0, 1)))
    unit = 10.0 ** -decimals_of(np.fmax(step, size / 100))
    return to_digits((values / unit).round() * unit)


def to_digits(values: pd.Series, digits: int = 3) -> pd.Series:
    return values.map(lambda value: float(f"{value:.{digits}g}"), na_action="ignore").astype(float)


def limit_rate(
    rows: pd.DataFrame,
    values: list[str],
    step: pd.Series,
    *,
    is_share: pd.Series | bool = True,
    may_bound: pd.Series | bool = True,
) -> None:
    """Round an estimate, which is the first of `values`, and the others to its step, or else give its bounds."""
    step = step.where(rows[values[0]].notna(), 0)
    grid = _round_number_from(step.where((step > COARSEST_STEP) & may_bound))
    low = np.floor(rows[values[0]] / grid) * grid
    low = low.mask(is_share & (low >= 1), 1 - grid)
    bound(rows, grid.notna(), values, low, (low + grid).mask(is_share & (low + grid > 1), 1))
    for name in values:
        rows[name] = to_step(rows[name], step)
    rows["decimals"] = np.where(rows[values[0]].notna(), decimals_of(step), np.nan)


def bound_small_share(rows: pd.DataFrame, values: list[str], part: pd.Series, whole: pd.Series) -> pd.Series:
    """Say only that a share of few is low, or one of all but a few is high. Gives the width of those bounds."""
    share, is_low, is_high = rows[values[0]], is_few(rows, part), is_few(rows, whole - part)
    # Censoring or weights can take it further from its end than the counts suggest.
    grid = _round_number_from(PEOPLE_PER_STEP / whole)
    width = np.ceil(np.maximum((rows["few"] + 1) / whole, share.where(is_low, 1 - share)) / grid) * grid
    rests_on_few = (is_low | is_high) & share.notna()
    withhold(rows, rests_on_few & ((is_low & is_high) | (width >= 1)), values, rule=4)
    bound(rows, rests_on_few, values, (1 - width).where(is_high, 0), width.where(is_low, 1))
    return width.where(rests_on_few, 0)


def limit_totals(
    rows: pd.DataFrame, is_total: pd.Series, values: list[str], part: pd.Series, is_signed: pd.Series | bool = False
) -> None:
    """A weighted number of people, the first of `values`, is rounded as a count is. `part` counts its records."""
    step = _round_number_from(ROUNDED_TO * rows["weight_per_person"])
    size, few = rows[values[0]].abs(), rows["few"] * rows["weight_per_person"]
    is_small = is_few(rows, part) | ((part > 0) & ((size / step + 0.5) // 1 * step).between(0, few, "right"))
    reach = np.ceil(np.maximum(size, few + rows["weight_per_person"]) / step) * step
    bound(rows, is_total & is_small, values, 0 - reach * is_signed, reach)
    for name in values:
        rows[name] = rows[name].mask(is_total, np.floor(rows[name] / step + 0.5) * step)
    rows.loc[is_total & (rows[values[0]].abs() > 0), "rounded"] += " estimate"


def bound(rows: pd.DataFrame, where: pd.Series, values: list[str], low: pd.Series, high: pd.Series) -> None:
    where = where & rows[values[0]].notna()
    rows[values] = rows[values].astype(float).mask(where, axis=0)
    rows.loc[where, "at_least"], rows.loc[where, "at_most"] = low[where].round(12), high[where].round(12)
    rows.loc[where, ["status", "note", "rule"]] = Status.BOUNDED.value, "Bounded, to hide a small count", "4"


def _round_number_from(least: pd.Series) -> pd.Series:
    """The first of 0.01, 0.02, 0.05, 0.1 and so on that reaches it."""
    power = 10.0 ** np.floor(np.log10(least))
    return power * np.select([least <= power * factor for factor in (1, 2, 5)], [1, 2, 5], 10)
