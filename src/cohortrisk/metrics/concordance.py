"""Uno's C, Harrell's C and the AUC at the horizon, in one sweep from the lowest risk to the highest."""

from dataclasses import dataclass

import numpy as np

from cohortrisk.metrics.compiled import aligned_zeros, kernel
from cohortrisk.metrics.followup import Block, Followup, Memo
from cohortrisk.metrics.states import CENSORED, COMPETING, EVENT, EVENT_FREE


@dataclass
class Ranking(Memo):
    order: np.ndarray
    """Positions in the follow-up, by rising risk. Both are int32."""
    tie_starts: np.ndarray
    """Where in `order` each distinct risk starts, and then its length."""


def rank(risk: np.ndarray, order: np.ndarray | None = None) -> Ranking:
    """Rank risks that are in the follow-up's order; `order` may pick out and sort some of them."""
    order = np.argsort(risk) if order is None else order
    ascending = risk[order]
    is_new = np.concatenate([[True], ascending[1:] != ascending[:-1], [True]])
    if not is_new.all():
        # Ties keep the follow-up's order on any processor. Two quick sorts take a third of the time of a stable one.
        offset = is_new[:-1].cumsum() * risk.size
        order = np.sort(offset + order) - offset
    return Ranking(order.astype(np.int32), np.flatnonzero(is_new).astype(np.int32))


def concordant_pairs(block: Block, ranking: Ranking) -> np.ndarray:
    """The weight of rightly ordered pairs for Uno's C, Harrell's C and the AUC (rows). Ties count a half."""
    pairs = _sweep(block, ranking)
    if (completed := block.completed) is not block:
        # Harrell's C is defined without censoring weights.
        pairs[[0, 2]] = _sweep(completed, ranking.once(_without_censored, block.followup))[[0, 2]]
    return pairs


def _without_censored(ranking: Ranking, followup: Followup) -> Ranking:
    is_known = followup.state != CENSORED
    is_kept = is_known[ranking.order]
    starts = np.cumsum(np.append(False, is_kept), dtype=np.int32)[ranking.tie_starts]
    order = np.cumsum(is_known, dtype=np.int32)[ranking.order[is_kept]] - 1
    return Ranking(order, starts[np.diff(starts, prepend=-1) > 0])


def _sweep(block: Block, ranking: Ranking) -> np.ndarray:
    followup = block.followup
    arrays = followup.state, followup.event_times_passed, followup.run
    return _concordant(ranking.order, ranking.tie_starts, *arrays, block.uncensoring, block.weight, block.counts)


def comparable_pairs(block: Block, rows: np.ndarray | None = None) -> np.ndarray:
    """The denominators of `concordant_pairs`: with every risk tied, each pair counts a half."""
    return 2 * concordant_pairs(block, block.followup.once(_all_tied) if rows is None else _tied(rows))


def _all_tied(followup: Followup) -> Ranking:
    return _tied(np.arange(followup.size, dtype=np.int32))


def _tied(rows: np.ndarray) -> Ranking:
    return Ranking(rows, np.array([0, rows.size], dtype=np.int32))


def concordances(block: Block, ranking: Ranking) -> np.ndarray:
    """Uno's C, Harrell's C and the AUC (rows) in each of the block's columns; NaN with no comparable pair."""
    with np.errstate(invalid="ignore"):
        return concordant_pairs(block, ranking) / comparable_pairs(block)


@kernel
def _concordant(
    order: np.ndarray,
    tie_starts: np.ndarray,
    state: np.ndarray,
    passed: np.ndarray,
    run: np.ndarray,
    uncensoring: np.ndarray,
    weight: np.ndarray,
    counts: np.ndarray,
) -> np.ndarray:
    width, times = counts.shape[1], passed[-1] + (state[-1] == EVENT)
    # Fenwick trees over event times hold the records of lower risk. `later` sums those still at risk
    # after a time; the others sum those whose competing event came before it, plain and uncensored.
    later = aligned_zeros((times + 1, width))
    competing_times = times if (state == COMPETING).any() else 0
    earlier = aligned_zeros((competing_times + 1, width))
    earlier_uncensored = aligned_zeros((competing_times + 1, width))
    event_free, competing = aligned_zeros((width,)), aligned_zeros((width,))
    at_risk, gone, gone_uncensored = aligned_zeros((width,)), aligned_zeros((width,)), aligned_zeros((width,))
    pairs = aligned_zeros((3, width))
    last_run, fetched = run[-1], 0

    for tie in range(tie_starts.size - 1):
        start, stop = tie_starts[tie], tie_starts[tie + 1]
        if start >= fetched:
            # Records come in random order. Reading a batch ahead lets its cache misses overlap.
            fetched = min(start + 64, order.size)
            for position in range(start, fetched):
                row = order[position]
                read = state[row] + passed[row] + run[row] + weight[row] + counts[row, width - 1]
                for column in range(0, width, 64):
                    read += counts[row, column]
                gone[0] += read
        # Events meet the lower risks before their own risk is added and again after, so ties count a half.
        is_tied = stop - start > 1
        for meeting in range(2 if is_tied else 1):
            for position in range(start, stop):
                row = order[position]
                if state[row] != EVENT:
                    continue
                for column in range(width):
                    at_risk[column], gone[column], gone_uncensored[column] = event_free[column], 0.0, 0.0
                node = passed[row] + 1
                while node <= times:
                    for column in range(width):
                        at_risk[column] += later[node, column]
                    node += node & -node
                node = passed[row] + 1 if competing_times else 0
                while node > 0:
                    for column in range(width):
                        gone[column] += earlier[node, column]
                        gone_uncensored[column] += earlier_uncensored[node, column]
                    node -= node & -node
                unit, own_run = weight[row] * (0.5 if is_tied else 1.0), run[row]
                for column in range(width):
                    plain, factor = unit * counts[row, column], uncensoring[own_run, column]
                    controls = event_free[column] * uncensoring[last_run, column] + competing[column]
                    pairs[0, column] += plain * factor * (factor * at_risk[column] + gone_uncensored[column])
                    pairs[1, column] += plain * (at_risk[column] + gone[column])
                    pairs[2, column] += plain * factor * controls
            if meeting == 1:
                break
            for position in range(start, stop):
                row = order[position]
                unit, own_run = weight[row], run[row]
                if state[row] == EVENT_FREE:
                    for column in range(width):
                        event_free[column] += unit * counts[row, column]
                    continue
                node = passed[row]
                while node > 0:
                    for column in range(width):
                        later[node, column] += unit * counts[row, column]
                    node -= node & -node
                if state[row] == CENSORED or state[row] == EVENT:
                    continue
                for column in range(width):
                    gone[column] = unit * counts[row, column]
                    gone_uncensored[column] = gone[column] * uncensoring[own_run, column]
                    competing[column] += gone_uncensored[column]
                node = passed[row] + 1
                while node <= times:
                    for column in range(width):
                        earlier[node, column] += gone[column]
                        earlier_uncensored[node, column] += gone_uncensored[column]
                    node += node & -node
    return pairs
