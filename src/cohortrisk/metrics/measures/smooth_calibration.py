"""The smooth calibration curve, and its distances from the diagonal: ICI, E50 and E90."""

from functools import reduce
from itertools import starmap

import numpy as np

from cohortrisk.metrics.compiled import kernel
from cohortrisk.metrics.followup import Block, NotEstimable
from cohortrisk.metrics.regression import calibration_link, fit_calibration, linked_risk, with_intercept
from cohortrisk.metrics.scored import Measure, Scored
from cohortrisk.metrics.weights import quantiles

_BINS = 100
# Below the lowest events a spline is barely known, and one Newton step can throw it from 0 to 100%.
_LONGEST_STEP = 2
_SHARES = np.array([0.5, 0.9])
_KNOT_SHARES = {3: [0.1, 0.5, 0.9], 4: [0.05, 0.35, 0.65, 0.95], 5: [0.05, 0.275, 0.5, 0.725, 0.95]}
"""Harrell's, as in `Hmisc::rcspline.eval`."""
_EVENTS_FOR_MORE_KNOTS = (100, 400)


def knot_count(scored: Scored) -> int:
    """Three under marginal censoring, as in Austin 2020. Otherwise each knot after the third needs more events."""
    followup = scored.followup
    events = followup.weight[followup.is_event].sum()
    rarer = min(events, followup.weight.sum() - events)
    return 3 if scored.is_marginal else 3 + sum(rarer >= least for least in _EVENTS_FOR_MORE_KNOTS)


class Curve:
    """The outcome regressed on a restricted cubic spline of the linked risk.

    It has fewer knots where ties merge them or there is no fit. With three, an infinite coefficient, as where the
    lowest of three risks has no events, gets Firth's penalty. The last resort is a straight line.
    """

    def __init__(self, scored: Scored) -> None:
        scored.followup.require_both_outcomes()
        scored.require_variation()
        self.link = calibration_link(scored)
        if any(self._fits(scored, knots) for knots in range(knot_count(scored), 2, -1)):
            return
        line = fit_calibration(scored, scored.once(linked_risk)[None])  # Where even this has no fit, there is no curve.
        if not self._fits(scored, 3, firth=True):
            self.knots, self.fit = np.empty(0), line

    def _fits(self, scored: Scored, knots: int, *, firth: bool = False) -> bool:
        linked, order = scored.once(linked_risk), scored.ranking.order
        self.knots = quantiles(linked[order], scored.followup.weight[order], _KNOT_SHARES[knots])
        if (np.diff(self.knots) <= 0).any():
            return False
        try:
            self.fit = fit_calibration(scored, self.terms(linked), firth=firth)
        except NotEstimable:
            return False
        return True

    def terms(self, linked: np.ndarray) -> np.ndarray:
        if not self.knots.size:
            return linked[None]
        inner, before_last, last = self.knots[:-2, None], self.knots[-2], self.knots[-1]
        excess = np.maximum(linked - self.knots[:, None], 0)
        cubes = excess * excess * excess
        tails = ((before_last - inner) * cubes[-1] - (last - inner) * cubes[-2]) / (last - before_last)
        return np.vstack([linked, (cubes[:-2] + tails) / (last - self.knots[0]) ** 2])

    def at(self, linked: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        """The observed risk at each linked risk (rows), for each column of coefficients."""
        return self.link.to_risk(self.linear(linked, coefficients))

    def linear(self, linked: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        terms = zip(with_intercept(self.terms(linked)), coefficients, strict=True)
        return reduce(np.add, starmap(np.multiply.outer, terms))


def coefficients_in(block: Block, curve: Curve) -> np.ndarray:
    return curve.fit.replicates(block)


def prepare(scored: Scored) -> Measure:
    curve, linked, weight = scored.once(Curve), scored.once(linked_risk), scored.followup.weight
    distance = np.abs(curve.at(linked, curve.fit.coefficients) - scored.risk)
    order = np.argsort(distance)
    exact = np.append(np.average(distance, weights=weight), quantiles(distance[order], weight[order], _SHARES))

    # Replicates see the curve at each percentile of risk only, which spares a pass of exponentials each.
    bins = scored.bins(scored.quantiles(np.arange(1, _BINS) / _BINS))
    bin_weight = np.maximum(np.bincount(bins, weight, _BINS), 1e-300)
    bin_linked = np.bincount(bins, weight * linked, _BINS) / bin_weight
    highest = curve.linear(bin_linked, curve.fit.coefficients)[:, None] + _LONGEST_STEP

    def binned(block: Block) -> np.ndarray:
        totals, risk_sums = block.sums_by(bins, _BINS, scored.risk)
        observed = curve.link.to_risk(np.minimum(curve.linear(bin_linked, block.once(coefficients_in, curve)), highest))
        distances = np.abs(observed - risk_sums / np.maximum(totals, 1e-300))
        by_column = np.ascontiguousarray(distances.T)
        return _summarize(by_column, np.argsort(by_column, axis=1), totals, _SHARES)

    correction = exact[:, None] - binned(scored.followup.as_observed())
    return lambda block: dict(zip(("ici", "e50", "e90"), np.maximum(binned(block) + correction, 0), strict=True))


@kernel
def _summarize(distances: np.ndarray, order: np.ndarray, totals: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The weighted mean and quantiles of each row of `distances`."""
    summaries = np.zeros((1 + shares.size, len(distances)))
    for column in range(len(distances)):
        total, passed, found = 0.0, 0.0, 0
        for index in range(len(totals)):
            total += totals[index, column]
        for index in order[column]:
            passed += totals[index, column]
            summaries[0, column] += totals[index, column] * distances[column, index]
            while found < shares.size and passed >= (shares[found] - 1e-9) * total:
                found += 1
                summaries[found, column] = distances[column, index]
        summaries[0, column] /= total
    return summaries
