"""Random-effects summaries of a metric over cohorts, and what to expect in a new one."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit, stdtrit

from cohortrisk.files.schemas import Status
from cohortrisk.files.tables import conformed
from cohortrisk.metrics.catalog import TAIL
from cohortrisk.phrases import NOTE_SEPARATOR


class PoolingScale(NamedTuple):
    name: str
    to: Callable[[np.ndarray], np.ndarray]
    back: Callable[[np.ndarray], np.ndarray]
    slope: Callable[[np.ndarray], np.ndarray]
    bend: Callable[[np.ndarray], np.ndarray]
    """At a value, the second derivative of `back` over its first."""

    def values_and_variances(self, rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Of rows of `metrics`, on this scale, by the delta method."""
        estimates = rows["estimate"].to_numpy()
        return self.to(estimates), (rows["se"].to_numpy() * self.slope(estimates)) ** 2


LOGIT = PoolingScale("logit", logit, expit, lambda value: 1 / (value * (1 - value)), lambda value: 1 - 2 * value)
LOG = PoolingScale("log", np.log, np.exp, np.reciprocal, np.ones_like)
PLAIN = PoolingScale("plain", np.asarray, np.asarray, np.ones_like, np.zeros_like)
# The scales on which these metrics are closest to normal between cohorts (Snell 2018).
SCALES = {"uno_c": LOGIT, "oe_ratio": LOG, "calibration_slope": PLAIN}


class Summary(NamedTuple):
    estimate: float
    lower: float
    upper: float
    prediction_lower: float
    prediction_upper: float
    tau: float
    i_squared: float

    def taken_back(self, scale: PoolingScale) -> dict[str, float]:
        """As columns, with the estimate and its limits on the metric's own scale."""
        with np.errstate(over="ignore"):
            return dict(zip(self._fields, [*scale.back(np.array(self[:5])), *self[5:]], strict=True))


def random_effects(values: np.ndarray, variances: np.ndarray) -> Summary:
    """REML, with Hartung and Knapp's interval and Higgins's prediction interval, which needs three cohorts.

    With few cohorts that happen to agree, Hartung and Knapp's variance can be far too small. So it is never
    let below the usual one.
    """
    cohorts, between = values.size, _between_variance(values, variances)
    weights = 1 / (variances + between)
    mean = np.average(values, weights=weights)
    variance = max(1, weights @ (values - mean) ** 2 / (cohorts - 1)) / weights.sum()
    reach = stdtrit(cohorts - 1, 1 - TAIL) * np.sqrt(variance)
    further = stdtrit(cohorts - 2, 1 - TAIL) * np.sqrt(variance + between)
    precision = 1 / variances
    typical = (cohorts - 1) / (precision.sum() - precision @ precision / precision.sum())
    limits = mean - reach, mean + reach, mean - further, mean + further
    return Summary(mean, *limits, np.sqrt(between), between / (between + typical))


def moved_to(scale: PoolingScale, plain: Summary) -> Summary:
    """A summary of untransformed values, as that of the normal distribution on `scale` with their mean and spread."""
    mean = np.asarray(plain.estimate)
    slope, bend = float(scale.slope(mean)), float(scale.bend(mean))
    tau = plain.tau * slope
    # A log-normal's exact moments, which near 0 and 1 are a logit-normal's too.
    matched = np.sqrt(np.log1p((bend * tau) ** 2)) / abs(bend) if bend else tau
    centre, reach = float(scale.to(mean)) - bend * matched**2 / 2, (plain.upper - mean) * slope
    further = np.maximum((plain.prediction_upper - mean) * slope * (matched / tau if tau else 1), reach)
    return Summary(centre, centre - reach, centre + reach, centre - further, centre + further, matched, plain.i_squared)


def _between_variance(values: np.ndarray, variances: np.ndarray) -> float:
    """The restricted likelihood can have several peaks, so the search is by ever finer grids."""
    low, high = 0.0, 2 * np.ptp(values)
    for _ in range(5):
        taus = np.linspace(low, high, 201)
        weights = 1 / (variances + taus[:, None] ** 2)
        total = weights.sum(axis=1)
        residuals = values - (weights @ values / total)[:, None]
        best = int(np.argmax((np.log(weights) - weights * residuals**2).sum(axis=1) - np.log(total)))
        low, high = taus[max(best - 1, 0)], taus[min(best + 1, 200)]
    return float(taus[best] ** 2)


def pooled_row(
    summary: Summary, scale: PoolingScale, remarks: Mapping[str, bool], doubts: Mapping[str, bool]
) -> dict[str, Any]:
    """With a note of the remarks and doubts that hold. Any such doubt makes it unreliable."""
    notes = {**remarks, **{f"unreliable: {text}": holds for text, holds in doubts.items()}}
    return summary.taken_back(scale) | {
        "note": NOTE_SEPARATOR.join(text for text, holds in notes.items() if holds),
        "status": (Status.UNRELIABLE if any(doubts.values()) else Status.OK).value,
    }


def summarize_cohorts(metrics: pd.DataFrame, cohorts: Collection[str]) -> pd.DataFrame:
    """A row for each subgroup, model and metric of `evaluate`'s table, over the populations in `cohorts`."""
    rows, keys = [], ["subgroup", "model", "metric", "horizon"]
    chosen = metrics[metrics["population"].isin(cohorts) & metrics["metric"].isin(SCALES)]
    for place, each in chosen.groupby(keys, sort=False, dropna=False):
        scale = SCALES[place[2]]
        with np.errstate(all="ignore"):
            values, variances = scale.values_and_variances(each)
        usable = np.isfinite(values + variances) & (variances > 0)
        count = int(usable.sum())
        row = dict(zip(keys, place, strict=True), scale=scale.name, cohorts=count)
        if count < 2:
            rows.append(row | {"status": Status.NOT_ESTIMABLE.value, "note": "fewer than two cohorts have an interval"})
            continue
        summary = random_effects(values[usable], variances[usable])
        remarks = {
            "leaves out cohorts with no interval": count < len(cohorts),
            "a prediction interval needs three cohorts": count < 3,
        }
        doubts = {"a cohort has few events": (each["status"][usable] == Status.UNRELIABLE).any()}
        rows.append(row | pooled_row(summary, scale, remarks, doubts))
    return conformed("heterogeneity", pd.DataFrame(rows))
