"""How far a person's risk moves when the model is fitted again to a bootstrap sample (Riley and Collins 2023)."""

from collections.abc import Sequence

import numpy as np

from cohortrisk.evaluate.cells import Cell
from cohortrisk.evaluate.records import Records
from cohortrisk.evaluate.specification import Specification
from cohortrisk.evaluate.table_builder import Rows

_PARTS = 5


class _Movement:
    """Each record's sums over one model's refits."""

    def __init__(self, fitted: np.ndarray, thresholds: Sequence[float]) -> None:
        self.fitted, self.thresholds = fitted, np.array(thresholds)[:, None]
        self.refits, self.distance = np.zeros((2, fitted.size))
        self.crossings = np.zeros((len(thresholds), fitted.size))

    def add(self, risk: np.ndarray) -> None:
        distance = np.abs(risk - self.fitted)
        is_scored = ~np.isnan(distance)
        self.refits += is_scored
        self.distance += np.where(is_scored, distance, 0)
        self.crossings += is_scored & ((risk >= self.thresholds) != (self.fitted >= self.thresholds))

    def summary(self, rows: np.ndarray, weight: np.ndarray) -> Rows:
        """A row for each threshold, or one if there is none."""
        shares = weight[rows] / weight[rows].sum()
        per_refit = shares / self.refits[rows]
        by_threshold = {"threshold": self.thresholds[:, 0], "switched": self.crossings[:, rows] @ per_refit}
        means = {"n": rows.size, "mean_risk": self.fitted[rows] @ shares, "mape": self.distance[rows] @ per_refit}
        return means | (by_threshold if self.thresholds.size else {})


class Stability:
    def __init__(self, cells: list[Cell], records: Records, spec: Specification) -> None:
        self.cells, self.records, self.spec = cells, records, spec
        self.models: dict[str, _Movement] = {}

    def add(self, refitted: dict[str, np.ndarray]) -> None:
        for model in refitted.keys() - self.spec.scores.keys():
            if model not in self.models:
                self.models[model] = _Movement(self.records.one_risk(model), self.spec.thresholds)
            self.models[model].add(refitted[model])

    def tabulate(self) -> None:
        """For each cell as a whole, which is group 0, and for its fifths by fitted risk."""
        weight = self.records.weight
        for cell, model in ((cell, model) for cell in self.cells for model in self.models if (model,) in cell.subjects):
            movement = self.models[model]
            rows = cell.rows[(movement.refits[cell.rows] > 0) & (weight[cell.rows] > 0)]
            if not rows.size:
                continue
            risk = movement.fitted[rows]
            cuts = np.quantile(risk, np.arange(1, _PARTS) / _PARTS, weights=weight[rows], method="inverted_cdf")
            fifth = np.searchsorted(cuts, risk) + 1
            groups = {0: rows} | {number: rows[fifth == number] for number in np.unique(fifth).tolist()}
            cell.tables.setdefault((model,), []).extend(
                ("stability", movement.summary(own, weight) | {"group": group}) for group, own in groups.items()
            )
