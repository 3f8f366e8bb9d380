"""Who would be treated, and who differently? This needs no outcome."""

from collections.abc import Iterator

import numpy as np

from cohortrisk.evaluate.contrasts import Contrast
from cohortrisk.evaluate.question import Question
from cohortrisk.evaluate.table_builder import Rows
from cohortrisk.groups.membership import Subgrouping
from cohortrisk.metrics.catalog import WITHOUT_OUTCOME

_BETWEEN_GROUPS = ("expected", "flagged")


class Treated(Question):
    needs_outcome = False

    @property
    def is_raised(self) -> bool:
        return not self.spec.has_outcome or bool(self.spec.treat_if)

    def contrasts(self, subgrouping: Subgrouping) -> Iterator[Contrast]:
        spec = self.spec
        is_whole = not subgrouping.variables
        for pair in [*spec.comparisons, *spec.published, *spec.pairs(every=is_whole or spec.contrasts == "all")]:
            yield Contrast("model", pair, WITHOUT_OUTCOME)
        for subject in [*((model,) for model in spec.rivals), *spec.comparisons]:
            yield Contrast("gap", subject, _BETWEEN_GROUPS)

    def cautions(self) -> Iterator[Rows]:
        members = self.evidence.of_headline[0].subgrouping.rows[0]
        for model, holds in self.records.rules.items():
            scored = members[~np.isnan(self.records.risks[model][members])]
            yield from self.counted("rule_unknown", scored[np.isnan(holds[scored])], scored, model=model)
