"""Curves and tables by bin of risk. Their counts lie within each other, so no step may be a few people."""

import numpy as np
import pandas as pd

from cohortrisk.disclosure import numbers
from cohortrisk.disclosure.estimates import step_of
from cohortrisk.disclosure.numbers import is_few, step_for
from cohortrisk.files.schemas import Status
from cohortrisk.metrics.catalog import METRICS

_BAND = ["observed", "lower", "upper"]


def _curve_of(rows: pd.DataFrame, *more_keys: str) -> pd.Series:
    keys = [name for name in ("population", "subgroup", "model", "versus_model", "grouping", "horizon") if name in rows]
    return rows.groupby([*keys, *more_keys], dropna=False, sort=False).ngroup()


def _spaced(rows: pd.DataFrame, *counts: tuple[pd.Series, pd.Series], by: tuple[str, ...] = ()) -> np.ndarray:
    """The points to keep, so that no running count takes a small step or stops a small step short of its total."""
    keep = ~np.any([is_few(rows, total - so_far) for so_far, total in counts], axis=0)
    points, last, previous = np.column_stack([so_far for so_far, _ in counts]).tolist(), [0.0], -1
    curves = _curve_of(rows, *by).tolist()
    for at, (curve, few, point) in enumerate(zip(curves, rows["few"].tolist(), points, strict=True)):
        if curve != previous:
            last, previous = [0.0] * len(counts), curve
        if any(0 < now - then <= few for now, then in zip(point, last, strict=True)):
            keep[at] = False
        elif keep[at]:
            last = point
    return keep


def _leave_out(rows: pd.DataFrame, where: np.ndarray | pd.Series) -> None:
    rows.loc[where & (rows["status"] != Status.WITHHELD), ["status", "rule"]] = Status.WITHHELD.value, "5"


def threshold_curves(rows: pd.DataFrame) -> None:
    missed, others = rows["events"] - rows["events_flagged"], rows["n"] - rows["events"]
    _leave_out(rows, ~_spaced(rows, (missed, rows["events"]), (rows["n"] - rows["n_flagged"] - missed, others)))
    for name in METRICS.keys() & set(rows):
        step = step_of(METRICS[name], rows)
        for column in (name, f"{name}_lower", f"{name}_upper"):
            rows[column] = numbers.to_step(rows[column], step)


def incidence(rows: pd.DataFrame) -> None:
    _leave_out(rows, ~_spaced(rows, (rows["events_so_far"], rows["events"])))
    for name in _BAND:
        rows[name] = numbers.to_step(rows[name], step_for(rows, rows["n"]))


def incidence_by_risk(rows: pd.DataFrame) -> None:
    """A time whose step is left out keeps its number at risk."""
    is_kept = _spaced(rows, (rows["events_so_far"], rows["events"]), by=("group",))
    is_kept &= ~is_few(rows, rows["n"] - rows["events_so_far"])
    rows["observed"] = numbers.to_step(rows["observed"], step_for(rows, rows["n"])).where(is_kept)
    rows["events_so_far"] = rows["events_so_far"].where(is_kept)
    _leave_out(rows, is_few(rows, rows["n"]))


def calibration_curve(rows: pd.DataFrame) -> None:
    """It is a smooth model's, so it is only cut where few people's risks lie beyond it."""
    _leave_out(rows, np.minimum(rows["n_below"], rows["n"] - rows["n_below"]) <= rows["few"])
    for name in _BAND:
        rows[name] = numbers.to_step(rows[name], rows["is_guarded"] * 1e-3)


def risk_distribution(rows: pd.DataFrame) -> None:
    """A bin that ends at a point which is left out joins the next."""
    size, with_event = rows["size"], rows["size_with_event"]
    wholes = {"share": size, "share_of_events": with_event, "share_of_nonevents": size - with_event}
    events, records = (rows[name].groupby(_curve_of(rows)).cumsum() for name in ("events", "n"))
    ends = _spaced(rows, (events, with_event), (records - events, size - with_event))
    joined = rows.groupby([_curve_of(rows), np.cumsum(ends) - ends])
    sums, starts = joined[["n", "events", *wholes]].transform("sum", min_count=1), joined["risk_from"].transform("min")
    rows[list(sums.columns)], rows["risk_from"] = sums, starts
    for name, whole in wholes.items():
        rows[name] = numbers.to_step(rows[name], step_for(rows, whole))
    _leave_out(rows, ~ends)


def risk_groups(rows: pd.DataFrame) -> None:
    """Deciles, categories, or the cells of a reclassification."""
    size, events, values = rows["n"], rows["events"], [name for name in _BAND if name in rows]
    has_few = (is_few(rows, events) | is_few(rows, size - events)).groupby(_curve_of(rows)).transform("any")
    if "versus_model" in rows:  # A small cell of one group is the same cell of everyone, less that of the other groups.
        has_few |= is_few(rows, size).groupby([rows["model"], rows["versus_model"]]).transform("any")
    # A sum of deciles may differ from one of categories by a single person.
    is_guarded = has_few | rows["cuts_are_guarded"] | np.isin(rows.get("grouping", ""), ["decile", "point"])
    # Risks within a bin are alike, so their mean tells less of one person than the whole group's does.
    of_whole = step_for(rows, rows["size"])
    other, step = ("share", of_whole) if "share" in rows else ("expected", np.maximum(of_whole / 4, 1e-3))
    numbers.withhold(rows, is_few(rows, size), [*values, other], rule=2)
    numbers.bound_small_share(rows, values, events, size)
    numbers.limit_rate(rows, values, step_for(rows, size).where(is_guarded, 0))
    rows[other] = numbers.to_step(rows[other], is_guarded * step)
