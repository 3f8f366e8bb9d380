"""The discrimination slope: mean risk among those with the event, less that among those without."""

import numpy as np

from cohortrisk.metrics.followup import Block
from cohortrisk.metrics.scored import Measure, Scored


def prepare(scored: Scored) -> Measure:
    scored.followup.require_both_outcomes()
    is_event = scored.followup.is_event
    risk_by_outcome = np.column_stack([scored.risk * is_event, scored.risk * ~is_event])[scored.followup.kept]

    def measure(block: Block) -> dict[str, np.ndarray]:
        events, others = block.completed.complete_sums(risk_by_outcome) / block.completed.total
        return {"discrimination_slope": events / block.observed - others / (1 - block.observed)}

    return measure
