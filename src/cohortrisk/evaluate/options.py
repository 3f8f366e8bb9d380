"""What to compute for each model."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from cohortrisk.errors import InputError, suggest
from cohortrisk.metrics.catalog import METRICS, Metric

# A metric, and its threshold if it has one.
Key = tuple[str, float | None]
# One model, or a model and the one that it is compared with.
Subject = tuple[str, ...]
BRIEF_METRICS = (
    *("uno_c", "auc", "observed", "expected", "oe_ratio", "calibration_slope"),
    *("flagged", "fnr", "fpr", "net_benefit"),
)
"""Those that each site and period gets."""


@dataclass(frozen=True)
class Options:
    models: Sequence[str]
    replicates: int
    seed: int
    threads: int
    metrics: Sequence[str] = ()
    thresholds: Sequence[float] = ()
    categories: Sequence[float] = ()
    scores: Mapping[str, Sequence[float]] = field(default_factory=dict)
    fitted_to_scored: Sequence[str] = ()
    reference_model: str | None = None
    compared_with: Mapping[str, str] = field(default_factory=dict)
    has_folds: bool = False
    optimism: str = "out_of_bag"
    learners: Sequence[str] = ()
    """The models that were fitted within the folds."""
    calibration_tests: bool = False

    def __post_init__(self) -> None:
        named = [
            *self.scores,
            *self.fitted_to_scored,
            *self.learners,
            *self.compared_with,
            *filter(None, [self.reference_model]),
        ]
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
        models = [model for model in models if model not in self.compared_with]
        pairs = [(later, earlier) for earlier, later in combinations(models, 2) if every or earlier == models[0]]
        own = [pair for pair in self.compared_with.items() if every and pair[0] != pair[1] and pair[1] in self.models]
        return [*pairs, *(pair for pair in own if pair[::-1] not in pairs)]

    def cutoffs(self, model: str) -> list[float]:
        return sorted(set(map(float, self.scores.get(model) or self.thresholds)))

    def keys(self, subject: Subject) -> list[Key]:
        """The rows that one model gets or, for two, those that need both."""
        cutoffs = self.cutoffs(subject[0])
        return [
            (metric.name, threshold)
            for metric in self.applicable(subject)
            for threshold in (cutoffs if metric.needs_threshold else [None])
        ]

    def has_score(self, subject: Subject) -> bool:
        return any(model in self.scores for model in subject)

    def applicable(self, subject: Subject) -> list[Metric]:
        metrics = self._metrics_by_model_count[len(subject)]
        return [metric for metric in metrics if metric.for_scores] if self.has_score(subject) else metrics

    def of(self, models: Collection[str]) -> "Options":
        """For only these of the models."""
        return replace(
            self,
            models=[model for model in self.models if model in models],
            scores={model: cutoffs for model, cutoffs in self.scores.items() if model in models},
            fitted_to_scored=[model for model in self.fitted_to_scored if model in models],
            learners=[model for model in self.learners if model in models],
            reference_model=self.reference_model if self.reference_model in models else None,
            compared_with={model: other for model, other in self.compared_with.items() if model in models},
        )

    @cached_property
    def brief(self) -> "Options":
        return replace(self, metrics=[name for name in self.metrics if name in BRIEF_METRICS])

    @cached_property
    def _metrics_by_model_count(self) -> dict[int, list[Metric]]:
        possible = [
            metric
            for name, metric in METRICS.items()
            if name in self.metrics
            and (self.has_folds or not name.endswith("_within_fold"))
            and (self.categories or not name.startswith("categorical_"))
        ]
        return {count: [metric for metric in possible if metric.needs_two_models == (count == 2)] for count in (1, 2)}

    @cached_property
    def category_cuts(self) -> np.ndarray:
        return np.unique(np.array(self.categories, dtype=float))
