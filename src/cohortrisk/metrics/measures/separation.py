"""The discrimination slope: mean risk among those with the event, less that among those without."""

import numpy as np

from cohortrisk.metrics.followup import Block
from cohortrisk.metrics.scored import Measure, Scored


def prepare(scored: Scored) -> Measure:
    scored.followup.require_both_outcomes()
    risk = scored.risk[scored.followup.kept]
    risk_of_events = risk * scored.followup.completed.is_event

    def measure(block: Block) -> dict[str, np.ndarray]:
        known = block.completed
        everyone, events = (known.complete_sums(one)[0] / known.total for one in (risk, risk_of_events))
        return {"discrimination_slope": events / block.observed - (everyone - events) / (1 - block.observed)}

    return measure
