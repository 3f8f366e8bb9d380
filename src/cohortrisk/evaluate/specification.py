"""What to evaluate: one object, from a study file or a notebook to the evaluator."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from typing import Literal, get_args

import numpy as np

from cohortrisk.columns import EVERYONE, UNTREATED
from cohortrisk.errors import InputError, suggest
from cohortrisk.groups.axes import Axes
from cohortrisk.metrics.catalog import (
    BRIEF_METRICS,
    DEFAULT_METRICS,
    METRICS,
    SLOPE_WITHIN_SITES,
    WITHOUT_OUTCOME,
    Metric,
    headline_metrics,
)
from cohortrisk.target import Horizon

# A metric, and its threshold if it has one.
Key = tuple[str, float | None]
# One model, or a model and the one that it is compared with.
Subject = tuple[str, ...]
OptimismMethod = Literal["by_model", "out_of_bag", "harrell"]


def usual_metrics(*, asks_who_is_treated: bool) -> list[str]:
    """A study asks that by giving rules for treatment, or by having no outcome."""
    return list(dict.fromkeys([*DEFAULT_METRICS, *(WITHOUT_OUTCOME if asks_who_is_treated else ())]))


@dataclass(frozen=True, kw_only=True)
class Specification:
    """`evaluation.evaluate` says what the settings mean, apart from those that are explained here."""

    models: Sequence[str]
    horizons: Sequence[Horizon] = (None,)
    time: str | None = "time"
    status: str | None = "status"
    person: str | None = None
    weight: str | None = None
    cluster: str | None = None
    stratum: str | None = None
    fold: str | None = None
    imputed: Mapping[str, str] = field(default_factory=dict)
    censoring: Sequence[str] | None = ()
    """None where it is marginal."""
    treatment: str | None = None
    treatment_given: Sequence[str] = ()
    untreated_part_of: str | None = None
    """Set only in `untreated`: the population whose follow-up is censored at treatment."""
    headline: str = EVERYONE
    subgroups: Sequence[Sequence[str]] = ()
    sites: str | None = None
    periods: str | None = None
    inputs: Sequence[str] = ()
    is_beside_outcomes: bool = False
    """Set only in `all_scored`."""
    reference_groups: Mapping[str, str] = field(default_factory=dict)
    main_model: str | None = None
    reference_model: str | None = None
    comparisons: Sequence[tuple[str, str]] = ()
    compared_with: Mapping[str, str] = field(default_factory=dict)
    wraps: Mapping[str, str] = field(default_factory=dict)
    """For a model that was made from another, that one."""
    repairs: Sequence[str] = ()
    """The steps, of which the first is what the others are compared with."""
    published: Sequence[tuple[str, str]] = ()
    """The pairs of models that a paper compares."""
    published_subgroups: Sequence[str] = ()
    """Those that a paper gives values for, any ranges over groups among them."""
    pooled_populations: Sequence[str] = ()
    contrasts: Literal["needed", "all"] = "needed"
    detail: bool = True
    metrics: Sequence[str] = DEFAULT_METRICS
    thresholds: Sequence[float] = ()
    categories: Sequence[float] = ()
    treat_if: Mapping[str, str] = field(default_factory=dict)
    scores: Mapping[str, Sequence[float]] = field(default_factory=dict)
    fitted_to_scored: Sequence[str] = ()
    recalibrated_here: Sequence[str] = ()
    level_only: Sequence[str] = ()
    """Those of `recalibrated_here` whose slope was not refitted, and so is still a fair test."""
    learners: Sequence[str] = ()
    optimism: OptimismMethod = "by_model"
    regressions: Sequence[str] = ()
    margin: float = 1.25
    precision: Mapping[str, float] = field(default_factory=dict)
    calibration_tests: bool = False
    replicates: int = 1000
    seed: int = 1
    threads: int = 1

    def check(self) -> None:
        named = {
            "main_model": filter(None, [self.main_model]),
            "reference_model": filter(None, [self.reference_model]),
            "comparisons": [model for pair in self.comparisons for model in pair],
        }
        for key in (
            "scores",
            "imputed",
            "fitted_to_scored",
            "recalibrated_here",
            "learners",
            "regressions",
            "compared_with",
            "treat_if",
        ):
            named[key] = getattr(self, key)
        problems = []
        for key, names in named.items():
            unknown = [name for name in names if name not in self.models]
            problems += [f"`{key}` names no model '{name}'. {suggest(name, self.models)}" for name in unknown]
        problems += [f"There is no metric '{n}'. {suggest(n, METRICS)}" for n in self.metrics if n not in METRICS]
        for cut in dict.fromkeys([*self.thresholds, *self.categories]):
            if not 0 < cut < 1:
                problems.append(f"A threshold or category limit must lie strictly between 0 and 1, not at {cut:g}.")
        for key, choices in {"optimism": get_args(OptimismMethod), "contrasts": ("needed", "all")}.items():
            if (given := getattr(self, key)) not in choices:
                problems.append(f"There is no `{key}` method '{given}'. {suggest(given, choices)}")
        if self.treatment and not self.time:
            problems.append("`treatment` needs an outcome with follow-up times.")
        if not self.models:
            problems.append("Name at least one model.")
        if not self.margin > 1:
            problems.append(f"`margin` must be above 1, as in 1.25 for 0.8 to 1.25, not {self.margin:g}.")
        if self.replicates < 0 or self.seed < 0 or self.threads < 1:
            problems.append("`replicates` and `seed` cannot be negative, and `threads` must be at least 1.")
        if problems:
            raise InputError(*problems)

    @property
    def has_outcome(self) -> bool:
        return self.status is not None

    @property
    def untreated(self) -> "Specification | None":
        """The further evaluation that `treatment` asks for. Its weights are always modelled."""
        if not self.treatment:
            return None
        censoring = list(dict.fromkeys([*(self.censoring or ()), *self.treatment_given, *filter(None, [self.sites])]))
        own = replace(self, untreated_part_of=self.headline, headline=UNTREATED, censoring=censoring)
        return replace(own, sites=None, periods=None, pooled_populations=())

    @property
    def all_scored(self) -> "Specification | None":
        """The further evaluation that `periods` ask for: of everyone scored, with or without an outcome."""
        if not (self.periods and self.has_outcome):
            return None
        return replace(self, status=None, time=None, treatment=None, sites=None, fold=None, is_beside_outcomes=True)

    @cached_property
    def axes(self) -> Axes:
        return Axes.declared_in(self)

    @property
    def ranking(self) -> str:
        return headline_metrics(is_timed=self.time is not None)[0]

    def headline_metrics(self, model: str, *, is_brief: bool = False) -> list[str]:
        """Those that this model has, in a group with all the metrics or in a site or period."""
        present = [metric.name for metric in self.applicable((model,))]
        names = headline_metrics(
            is_timed=self.time is not None, has_sites=SLOPE_WITHIN_SITES.name in present and not is_brief
        )
        return [name for name in names if name in present]

    def is_main(self, model: str) -> bool:
        """Without a main model, every one is."""
        return model == self.main_model if self.main_model else model in self.rivals

    @property
    def rivals(self) -> list[str]:
        """The models, with the reference first, and without the steps of a repair."""
        models = sorted(self.models, key=lambda model: model != self.reference_model)
        return [model for model in models if model not in self.compared_with]

    def pairs(self, *, every: bool) -> list[Subject]:
        """Each model against every earlier one, or against the first alone. The reference comes first."""
        models = self.rivals
        pairs = [(later, earlier) for earlier, later in combinations(models, 2) if every or earlier == models[0]]
        own = [pair for pair in self.compared_with.items() if every and pair[0] != pair[1] and pair[1] in self.models]
        return [*pairs, *(pair for pair in own if pair[::-1] not in pairs)]

    def optimism_of(self, model: str) -> OptimismMethod:
        if self.optimism != "by_model":
            return self.optimism
        return "harrell" if model in self.regressions else "out_of_bag"

    def cutoffs(self, model: str) -> list[float]:
        return sorted(set(map(float, self.scores.get(model) or self.thresholds)))

    def keys(self, subject: Subject) -> list[Key]:
        """The rows that one model gets or, for two, those that need both."""
        return [(metric.name, at) for metric in self.applicable(subject) for at in self.cuts_of(metric, subject)]

    def cuts_of(self, metric: Metric, subject: Subject) -> list[float | None]:
        """The `threshold` of each of a metric's rows. A category has its lower limit, and a model's own rule none."""
        if metric.question == "categories":
            return [0.0, *self.category_cuts.tolist()]
        if not metric.needs_threshold:
            return [None]
        # A score's cut-off means nothing for another model.
        cutoffs = [] if len(subject) == 2 and self.has_score(subject) else self.cutoffs(subject[0])
        has_rule = metric.takes_rule and all(model in self.treat_if for model in subject)
        return [*cutoffs, *[None] * has_rule]

    def has_score(self, subject: Subject) -> bool:
        return any(model in self.scores for model in subject)

    def applicable(self, subject: Subject) -> list[Metric]:
        metrics = self._metrics_by_model_count[len(subject)]
        return [metric for metric in metrics if metric.for_scores] if self.has_score(subject) else metrics

    @cached_property
    def brief(self) -> "Specification":
        return replace(self, metrics=[name for name in self.metrics if name in BRIEF_METRICS])

    @cached_property
    def _metrics_by_model_count(self) -> dict[int, list[Metric]]:
        possible = [
            metric
            for name, metric in METRICS.items()
            if name in self.metrics
            and (self.fold or not name.endswith("_within_fold"))
            and (self.sites or metric is not SLOPE_WITHIN_SITES)
            and (self.categories or not name.startswith("categor"))
            and (self.has_outcome or not metric.needs_outcome)
        ]
        return {count: [metric for metric in possible if metric.needs_two_models == (count == 2)] for count in (1, 2)}

    @cached_property
    def category_cuts(self) -> np.ndarray:
        return np.unique(np.array(self.categories, dtype=float))
