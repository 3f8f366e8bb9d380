"""What a model would show if its risks were true. These follow from the case mix alone."""

import numpy as np

from cohortrisk.metrics.followup import Block, NotEstimable
from cohortrisk.metrics.links import LOGIT, inside_bounds
from cohortrisk.metrics.newton import shift_to_mean
from cohortrisk.metrics.scored import Measure, Scored


def prepare(scored: Scored) -> Measure:
    reached, bins = scored.bins(scored.thresholds), scored.thresholds.size + 1
    try:
        auc: _ExpectedAuc | NotEstimable = _ExpectedAuc(scored)
    except NotEstimable as reason:
        auc = NotEstimable(str(reason))

    def measure(block: Block) -> dict[str, np.ndarray | NotEstimable]:
        values = {"expected_auc": auc if isinstance(auc, NotEstimable) else auc.replicates(block)}
        if scored.thresholds.size:
            cases_below = block.sums_by(reached, bins, scored.risk)[1].cumsum(axis=0)
            values["expected_fnr"] = cases_below[:-1] / cases_below[-1]
        return values

    return measure


class _ExpectedAuc:
    """Van Klaveren's model-based concordance, once the log odds are shifted to the observed risk.

    Its replicates are linear in the weights and in the observed risk.
    """

    def __init__(self, scored: Scored) -> None:
        followup = scored.followup
        followup.require_both_outcomes()
        weight, log_odds = followup.weight, LOGIT.of_risk(inside_bounds(scored.risk))
        observed = float(followup.as_observed().observed[0])
        case = LOGIT.to_risk(log_odds + shift_to_mean(log_odds, weight, observed))
        control = 1 - case
        cases, controls, own_pairs = weight @ case, weight @ control, weight @ (case * control)
        controls_below = _share_below(scored, weight * control)
        cases_above = 1 - _share_below(scored, weight * case)
        with_own_pairs = (weight * case) @ controls_below / cases
        self._estimate = (with_own_pairs * cases * controls - own_pairs / 2) / (cases * controls - own_pairs)

        as_case, as_control = (controls_below - with_own_pairs) / cases, (cases_above - with_own_pairs) / controls
        per_event = (weight * case * control) @ (as_case - as_control) / own_pairs
        self._influence = case * as_case + control * as_control - per_event * (case - observed)
        self._observed, self._per_observed = observed, per_event * weight.sum()

    def replicates(self, block: Block) -> np.ndarray:
        return self._estimate + block.sums(self._influence)[0] + self._per_observed * (block.observed - self._observed)


def _share_below(scored: Scored, weight: np.ndarray) -> np.ndarray:
    """For each record, the share of this weight at lower risks. Ties count a half."""
    order, starts = scored.ranking.order, scored.ranking.tie_starts
    of_ties = np.add.reduceat(weight[order], starts[:-1]) / weight.sum()
    shares = np.empty(weight.size)
    shares[order] = np.repeat(of_ties.cumsum() - of_ties / 2, np.diff(starts))
    return shares
