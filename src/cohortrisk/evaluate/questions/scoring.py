"""Whom did each model leave unscored, or score from imputed inputs?"""

from collections.abc import Iterator

import numpy as np

from cohortrisk.evaluate.cells import OUTCOMES
from cohortrisk.evaluate.question import Question
from cohortrisk.evaluate.table_builder import Rows


class Scoring(Question):
    order, needs_outcome = 11, False

    def cautions(self) -> Iterator[Rows]:
        records, assessed = self.records, self.evidence.of_headline[0].layout[OUTCOMES][0].rows
        for model in (model for model in self.spec.models if model in self.spec.rivals):
            is_unscored = np.isnan(records.risks[model][assessed])
            # A verdict says so where a model scored nobody.
            if not (is_unscored.all() and self.spec.has_outcome):
                yield from self.counted("unscored", assessed[is_unscored], assessed, model=model)
            if model in records.imputed:
                scored = assessed[~is_unscored]
                yield from self.counted("imputed", scored[records.imputed[model][scored]], scored, model=model)
