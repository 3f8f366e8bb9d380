"""Intervals and tests from replicates.

`draws` holds an estimate and then its replicates along the last axis; a failed replicate is NaN.
`df` is the sampling design's degrees of freedom, infinite where people are sampled one by one.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtri, ndtr, ndtri, stdtr, stdtrit

from cohortrisk.metrics.catalog import EXTREME_COUNT, FEW_EVENTS, TAIL, Z
from cohortrisk.metrics.compiled import kernel

_ROUNDING_ERROR = 1e-12


class Inference(NamedTuple):
    estimate: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    p: np.ndarray
    se: np.ndarray


def without_rounding_error(difference: np.ndarray) -> np.ndarray:
    """Two routes to one value must differ by zero, or an interval of no width would exclude it."""
    return np.where(np.abs(difference) < _ROUNDING_ERROR, 0.0, difference)


def failures(draws: np.ndarray) -> np.ndarray:
    return np.isnan(draws[..., 1:]).sum(axis=-1)


def deviations(draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Replicates less their mean (zero where failed), and the standard error."""
    replicates = draws.shape[-1] - 1
    centred, se = _deviations(np.ascontiguousarray(draws).reshape(-1, replicates + 1))
    return centred.reshape(*draws.shape[:-1], replicates), se.reshape(draws.shape[:-1])


def percentile_interval(draws: np.ndarray, df: float) -> tuple[np.ndarray, np.ndarray]:
    """The percentile interval, widened by t over z for few clusters, and to hold the estimate."""
    rows = draws.reshape(-1, draws.shape[-1])
    tail = ndtr(-stdtrit(df, 1 - TAIL)) if df > 0 else np.nan
    lower, upper = _percentiles(np.sort(rows[:, 1:]), tail).reshape(2, *draws.shape[:-1])
    return np.minimum(lower, draws[..., 0]), np.maximum(upper, draws[..., 0])


def widen_extreme_shares(
    share: np.ndarray, lower: np.ndarray, upper: np.ndarray, denominator: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Stretch to Wilson's interval where a proportion rests on fewer than five records.

    Resampling never finds what the data lack: 0 of 20 would get the interval 0 to 0.
    """
    is_extreme = np.minimum(share, 1 - share) * denominator < EXTREME_COUNT
    centre = share * denominator + Z**2 / 2
    reach = Z * np.sqrt(np.maximum(share * (1 - share), 0) * denominator + Z**2 / 4)
    low, high = np.clip(np.array([centre - reach, centre + reach]) / (denominator + Z**2), 0, 1)
    return np.where(is_extreme, np.minimum(lower, low), lower), np.where(is_extreme, np.maximum(upper, high), upper)


def steady_extreme_shares(draws: np.ndarray, denominator: np.ndarray, seed: int) -> np.ndarray:
    """Add to proportions' replicates the variance that Agresti and Caffo's interval adds near 0 and 1."""
    share = draws[..., 0]
    smoothed = (share * denominator + 1) / (denominator + 2)
    missing = smoothed * (1 - smoothed) / (denominator + 2) - share * (1 - share) / denominator
    return _with_variance(draws, missing * (np.minimum(share, 1 - share) * denominator < EXTREME_COUNT), seed)


def steady_small_changes(draws: np.ndarray, change: np.ndarray, denominator: np.ndarray, seed: int) -> np.ndarray:
    """Give a paired `change` in a proportion that few records make at least McNemar's variance.

    Two such records in the two clusters of one stratum would cancel in every replicate, and look certain.
    """
    size = np.minimum(np.abs(change), 1)
    missing = size * (1 - size) / denominator - deviations(draws)[1] ** 2
    return _with_variance(draws, missing * (size * denominator < FEW_EVENTS), seed)


def _with_variance(draws: np.ndarray, added: np.ndarray, seed: int) -> np.ndarray:
    needs_more = added > 0
    noise = np.random.default_rng(seed).standard_normal((needs_more.sum(), draws.shape[-1] - 1))
    steadied = draws.copy()
    steadied[needs_more, 1:] += np.sqrt(added[needs_more])[:, None] * noise
    return steadied


def noise_distance(terms: np.ndarray | int) -> np.ndarray:
    """Scheffe's bound, in standard errors, on how far noise moves a curve of so many coefficients in any direction."""
    return np.sqrt(chdtri(terms, 2 * TAIL))


def steady_distances(draws: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """Spread each group's replicates to that bound. Otherwise a small group's noisier curve would look worse."""
    return draws[..., :1] + (draws - draws[..., :1]) * noise_distance(terms)[:, None, None] / Z


def _with_replicates(df: np.ndarray | float, draws: np.ndarray) -> np.ndarray:
    """A standard error from few replicates is itself uncertain."""
    return 1 / (1 / np.asarray(df, dtype=float) + 1 / max(draws.shape[-1] - 2, 1))


def _two_sided(distance: np.ndarray, se: np.ndarray, df: np.ndarray) -> np.ndarray:
    is_nothing = (se == 0) & (distance == 0)
    return 2 * stdtr(df, -np.where(is_nothing, 0.0, distance / se))


def wald_p(draws: np.ndarray, df: float) -> float:
    """Of the test that one value is zero."""
    return float(
        _two_sided(np.abs(without_rounding_error(draws[0])), deviations(draws)[1], _with_replicates(df, draws))
    )


def wald_family(draws: np.ndarray, df: np.ndarray) -> tuple[Inference, np.ndarray]:
    """Wald intervals and tests of zero, and p-values adjusted over the first axis by the largest statistic."""
    estimate = without_rounding_error(draws[..., 0])
    (centred, se), df = deviations(draws), _with_replicates(df, draws)
    reach, p = stdtrit(df, 1 - TAIL) * se, _two_sided(np.abs(estimate), se, df)
    is_tested = ~np.isnan(p) & (se > 0)
    centred *= np.where(is_tested, 1 / se, 0.0)[..., None]
    largest = np.abs(centred, out=centred).max(axis=0, initial=0)
    adjusted = _adjust(p, largest, is_tested.sum(axis=0))
    return Inference(estimate, estimate - reach, estimate + reach, p, se), adjusted


def _adjust(p: np.ndarray, largest: np.ndarray, tests: np.ndarray | int) -> np.ndarray:
    """How often the replicates' largest statistic is as extreme, kept between p and Bonferroni's bound."""
    exceeded = (largest >= -ndtri(p / 2)[..., None]).sum(axis=-1)
    return np.clip((exceeded + 1) / (largest.shape[-1] + 1), p, np.minimum(p * np.maximum(tests, 1), 1))


def group_range(draws: np.ndarray, df: float) -> Inference:
    """The highest less the lowest of several groups (rows).

    Intervals that hold for all pairs at once, as in Tukey's method, bound the range from both sides.
    """
    estimate, (centred, se), dfs = draws[:, 0], deviations(draws), _with_replicates(df, draws)
    spread, nothing = without_rounding_error(np.ptp(estimate)), np.asarray(np.nan)
    if np.isnan(se).any() or not df > 0:
        return Inference(spread, nothing, nothing, nothing, nothing)
    first, second = np.triu_indices(estimate.size, 1)
    covariance = centred @ centred.T / (centred.shape[1] - 1)
    variance = covariance[first, first] + covariance[second, second] - 2 * covariance[first, second]
    pair_se = without_rounding_error(np.sqrt(np.maximum(variance, 0)))
    distance = without_rounding_error(np.abs(estimate[first] - estimate[second]))
    largest = _largest_over_pairs(centred, np.where(pair_se > 0, 1 / pair_se, 0.0))
    tail = np.clip(ndtr(-np.quantile(largest, 1 - 2 * TAIL, method="weibull")), TAIL / first.size, TAIL)
    reach = stdtrit(dfs, 1 - tail) * pair_se
    strongest = np.argmax(distance / np.maximum(pair_se, _ROUNDING_ERROR))
    p = _adjust(_two_sided(distance[strongest], pair_se[strongest], dfs), largest, first.size)
    return Inference(spread, np.maximum((distance - reach).max(), 0), (distance + reach).max(), p, nothing)


def range_change(draws: np.ndarray, versus: np.ndarray, df: float) -> Inference:
    """One model's range less another's, over the same groups (the first axis).

    Noise alone gives the noisier model the wider range, so the interval reaches that much further.
    """
    change = without_rounding_error(np.ptp(draws, axis=0) - np.ptp(versus, axis=0))
    noise = np.ptp(deviations(draws)[0], axis=0) - np.ptp(deviations(versus)[0], axis=0)
    estimate, se, dfs = change[..., 0], deviations(change)[1], _with_replicates(df, draws)
    bias = without_rounding_error(noise.sum(axis=-1) / max(noise.shape[-1], 1))
    low, high, reach = estimate - np.maximum(bias, 0), estimate - np.minimum(bias, 0), stdtrit(dfs, 1 - TAIL) * se
    p = _two_sided(np.maximum(np.maximum(low, -high), 0), se, dfs)
    return Inference(estimate, low - reach, high + reach, p, se)


@kernel
def _has_enough(valid: int, replicates: int) -> bool:
    return valid >= max(2, replicates / 2)


@kernel
def _deviations(draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    size, replicates = len(draws), draws.shape[1] - 1
    centred, se = np.empty((size, replicates)), np.full(size, np.nan)
    for row in range(size):
        valid, total, squares = 0, 0.0, 0.0
        for value in draws[row, 1:]:
            valid += value == value
            total += value if value == value else 0.0
        mean = total / max(valid, 1)
        for column in range(replicates):
            value = draws[row, column + 1]
            centred[row, column] = value - mean if value == value else 0.0
            squares += centred[row, column] ** 2
        if _has_enough(valid, replicates) and not np.isnan(draws[row, 0]):
            spread = np.sqrt(squares / (valid - 1))
            se[row] = 0.0 if spread < _ROUNDING_ERROR else spread
    return centred, se


@kernel
def _percentiles(ordered: np.ndarray, tail: float) -> np.ndarray:
    """Both limits of each row, whose failed replicates come last."""
    size, replicates = ordered.shape
    limits = np.full((2, size), np.nan)
    for row in range(size):
        valid = replicates
        while valid and np.isnan(ordered[row, valid - 1]):
            valid -= 1
        if _has_enough(valid, replicates) and not np.isnan(tail):
            for side, share in enumerate((tail, 1 - tail)):
                position = min(max((valid + 1) * share - 1, 0), valid - 1)
                below, above = ordered[row, int(position)], ordered[row, min(int(position) + 1, valid - 1)]
                limits[side, row] = below + (position - int(position)) * (above - below)
    return limits


@kernel
def _largest_over_pairs(centred: np.ndarray, precision: np.ndarray) -> np.ndarray:
    groups, replicates = centred.shape
    largest, pair = np.zeros(replicates), 0
    for first in range(groups):
        for second in range(first + 1, groups):
            scale = precision[pair]
            for column in range(replicates):
                statistic = abs(centred[first, column] - centred[second, column]) * scale
                largest[column] = statistic if statistic > largest[column] else largest[column]
            pair += 1
    return largest


def nearly_all_worked(draws: np.ndarray) -> np.ndarray:
    """Whether at most 1% of the replicates failed, so that their tails can carry a test."""
    return failures(draws) <= 0.01 * (draws.shape[-1] - 1)
