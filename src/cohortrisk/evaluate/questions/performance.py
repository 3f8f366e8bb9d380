"""Does each model work here, and what must a reader know before trusting that?"""

from collections.abc import Iterator

import numpy as np

from cohortrisk.columns import EVERYONE
from cohortrisk.evaluate.cells import OUTCOMES
from cohortrisk.evaluate.claims import Claims, Family
from cohortrisk.evaluate.faults import Side
from cohortrisk.evaluate.precision import events_needed
from cohortrisk.evaluate.question import Question
from cohortrisk.evaluate.table_builder import Rows
from cohortrisk.evaluate.thresholds import add_threshold_claims
from cohortrisk.files.tables import Tables
from cohortrisk.groups import subgroup_key
from cohortrisk.metrics.catalog import CALIBRATION
from cohortrisk.metrics.support import Weakness, horizon_that_would_do, weakness


class Performance(Question):
    order = 10

    def test(self, claims: Claims) -> None:
        whole = self.evidence.of_headline[0]
        for model in self.spec.models:
            for metric in (name for name in self.spec.headline_metrics(model) if name in CALIBRATION):
                family = Family("calibration", 1, self.spec.is_main(model))
                self.faults(claims).overall(family, Side.of(whole, 0, model, metric))
            if (model,) in whole.layout:
                add_threshold_claims(claims, self.evidence, whole.layout[model,][0], model)

    def tables(self, made: Tables) -> Tables:
        brief = [
            key
            for division in self.evidence.divisions
            if division.subgrouping.is_brief
            for key in division.subgrouping.keys
        ]
        metrics = made["metrics"][~made["metrics"]["subgroup"].isin(brief)]
        return {"events_needed": events_needed(metrics, self.spec.precision)}

    def cautions(self) -> Iterator[Rows]:
        data, whole = self.records, self.evidence.of_headline[0]
        members, assessed = whole.subgrouping.rows[0], whole.layout[OUTCOMES][0].rows

        for short in data.short_groups:
            rows = np.intersect1d(short.rows, members, assume_unique=True)
            yield from self.counted("unassessed", rows, members, subgroup=subgroup_key(short.levels))
        if data.weight[assessed].any():
            followup = data.followup(assessed)
            if not followup.reaches_horizon or weakness(followup) == Weakness.FEW_AT_HORIZON:
                yield {
                    "reason": "short_follow_up",
                    "subgroup": EVERYONE,
                    "estimate": horizon_that_would_do(followup.time),
                }
        yield from self._heavy_weights()

    def _heavy_weights(self) -> Iterator[Rows]:
        for subgrouping, layout, _ in self.evidence.of_headline:
            for key, cell in zip(subgrouping.keys, layout[OUTCOMES], strict=True):
                if (
                    cell.weakness == Weakness.HEAVY_WEIGHTS
                    and len(subgrouping.variables) < 2
                    and subgrouping.is_detailed
                ):
                    yield {"reason": "heavy_weights", "subgroup": key}
                    if key == EVERYONE:
                        return
