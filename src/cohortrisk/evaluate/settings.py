"""What to compute for each model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from cohortrisk.errors import InputError, suggest
from cohortrisk.metrics.catalog import METRICS, Metric

# A metric, and its threshold if it has one.
Key = tuple[str, float | None]
# One model, or a model and the one that it is compared with.
Subject = tuple[str, ...]


@dataclass(frozen=True)
class Settings:
    models: Sequence[str]
    metrics: Sequence[str]
    thresholds: Sequence[float]
    categories: Sequence[float]
    scores: Mapping[str, Sequence[float]]
    fitted_to_scored: Sequence[str]
    reference_model: str | None
    has_folds: bool
    replicates: int
    seed: int
    threads: int

    def __post_init__(self) -> None:
        named = [*self.scores, *self.fitted_to_scored, *filter(None, [self.reference_model])]
        problems = [
            *(f"There is no model '{n}'. {suggest(n, self.models)}" for n in named if n not in self.models),
            *(f"There is no metric '{n}'. {suggest(n, METRICS)}" for n in self.metrics if n not in METRICS),
            *(
                f"A threshold or category limit must lie strictly between 0 and 1, not at {cut:g}."
                for cut in dict.fromkeys([*self.thresholds, *self.categories])
                if not 0 < cut < 1
            ),
        ]
        if not self.models:
            problems.append("Name at least one model.")
        if self.replicates < 0 or self.seed < 0 or self.threads < 1:
            problems.append("`replicates` and `seed` cannot be negative, and `threads` must be at least 1.")
        if problems:
            raise InputError(*problems)

    def pairs(self, *, every: bool) -> list[Subject]:
        """Each model against every earlier one, or against the first alone. The reference comes first."""
        models = sorted(self.models, key=lambda model: model != self.reference_model)
        return [(later, earlier) for earlier, later in combinations(models, 2) if every or earlier == models[0]]

    def cutoffs(self, model: str) -> list[float]:
        return sorted(set(map(float, self.scores.get(model) or self.thresholds)))

    def keys(self, subject: Subject) -> list[Key]:
        """The rows that one model gets or, for two, those that need both."""
        if subject not in self._keys:
            self._keys[subject] = [
                (metric.name, threshold)
                for metric in self.applicable(subject)
                for threshold in (self.cutoffs(subject[0]) if metric.needs_threshold else [None])
            ]
        return self._keys[subject]

    @cached_property
    def _keys(self) -> dict[Subject, list[Key]]:
        return {}

    def applicable(self, subject: Subject) -> list[Metric]:
        has_score = any(model in self.scores for model in subject)
        return [
            metric
            for metric in METRICS.values()
            if metric.name in self.metrics
            and metric.needs_two_models == (len(subject) == 2)
            and (metric.for_scores or not has_score)
            and (self.has_folds or not metric.name.endswith("_within_fold"))
            and (self.categories or not metric.name.startswith("categorical_"))
        ]

    @cached_property
    def category_cuts(self) -> np.ndarray:
        return np.unique(np.array(self.categories, dtype=float))
