"""Spearman's correlation between two models' risks. Replicates are one step along its influence function."""

import numpy as np

from cohortrisk.metrics.compiled import kernel
from cohortrisk.metrics.scored import Measure, Scored


def prepare(scored: Scored, versus: Scored) -> Measure:
    scored.require_variation()
    versus.require_variation()
    share = scored.followup.weight / scored.followup.weight.sum()
    first, first_variance, first_influence = scored.once(_centred_ranks)
    second, second_variance, second_influence = versus.once(_centred_ranks)
    scale = np.sqrt(first_variance * second_variance)
    correlation = np.clip(share @ (first * second) / scale, -1, 1)
    if abs(correlation) > 1 - 1e-12:
        return lambda block: {"spearman": np.full(block.total.size, np.sign(correlation))}
    on_covariance = first * second + _above(scored, share * second) + _above(versus, share * first)
    influence = on_covariance / scale - correlation * (first_influence + second_influence) / 2
    # Stepping on Fisher's scale keeps replicates between -1 and 1.
    influence /= 1 - correlation**2
    return lambda block: {"spearman": np.tanh(np.arctanh(correlation) + block.sums(influence)[0] / block.total)}


def _centred_ranks(scored: Scored) -> tuple[np.ndarray, float, np.ndarray]:
    """Mid-ranks from -1/2 to 1/2, their variance, and each record's influence on its logarithm."""
    share = scored.followup.weight / scored.followup.weight.sum()
    ranks = 0.5 - _above(scored, share)
    variance = share @ ranks**2
    return ranks, variance, (ranks**2 + 2 * _above(scored, share * ranks)) / variance


def _above(scored: Scored, values: np.ndarray) -> np.ndarray:
    """For each record, the sum of `values` over records of higher risk, plus half of that over its ties."""
    return _sums_above(values, scored.ranking.order, scored.ranking.tie_starts)


@kernel
def _sums_above(values: np.ndarray, order: np.ndarray, tie_starts: np.ndarray) -> np.ndarray:
    above, higher = np.empty(values.size), 0.0
    for tie in range(tie_starts.size - 1, 0, -1):
        tied = 0.0
        for position in range(tie_starts[tie - 1], tie_starts[tie]):
            tied += values[order[position]]
        for position in range(tie_starts[tie - 1], tie_starts[tie]):
            above[order[position]] = higher + tied / 2
        higher += tied
    return above
