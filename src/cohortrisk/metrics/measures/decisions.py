"""Classification rates and net benefit, with one row for each threshold."""

import numpy as np

from cohortrisk.metrics.followup import NO_EVENTS, Block, NotEstimable
from cohortrisk.metrics.inference import without_rounding_error
from cohortrisk.metrics.measures.flagging import sides
from cohortrisk.metrics.scored import Measure, Scored

WHY_EMPTY = {
    "fpr": "everyone has the event",
    "ppv": "nobody is at or above the threshold",
    "npv": "nobody is below the threshold",
    **dict.fromkeys(("fnr", "standardized_net_benefit", "standardized_net_benefit_treat_all"), NO_EVENTS),
}


def prepare(scored: Scored) -> Measure:
    odds = (scored.thresholds / (1 - scored.thresholds))[:, None]

    def measure(block: Block) -> dict[str, np.ndarray | NotEstimable]:
        weights, risks = block.once(sides, scored)
        shares = weights / (weights[0] + weights[1])
        missed, found = events = shares * np.clip(risks, 0, 1)
        cleared, false_alarms = shares - events
        benefit = found - false_alarms * odds
        treat_all = block.observed - (1 - block.observed) * odds
        values: dict[str, np.ndarray | NotEstimable] = {
            "fpr": false_alarms / (false_alarms + cleared),
            "fnr": missed / (missed + found),
            "missed": missed,
            "ppv": found / shares[1],
            "npv": cleared / shares[0],
            "net_benefit": benefit,
            # Under censoring the events found among the flagged can exceed the overall estimate.
            "standardized_net_benefit": benefit / np.maximum(block.observed, benefit),
            "net_benefit_treat_all": treat_all,
            "standardized_net_benefit_treat_all": treat_all / block.observed,
            "net_benefit_over_treat_all": without_rounding_error(benefit - treat_all),
        }
        if not scored.followup.reaches_horizon:
            values = dict.fromkeys(values, NotEstimable(scored.followup.why_not_reached))
        return values

    return measure
