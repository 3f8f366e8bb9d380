"""The rule by which each table is published. A table that has none here stays in `work/`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from cohortrisk.publish import bins, counts, curves, movements
from cohortrisk.publish.census import Census
from cohortrisk.publish.contrasts import published_contrasts
from cohortrisk.publish.estimates import as_published, judge_metrics
from cohortrisk.publish.fits import MODEL_TABLES, without_counts


@dataclass(frozen=True)
class Evidence:
    """The unsuppressed tables, and the verdicts that several rules share."""

    tables: Mapping[str, pd.DataFrame]
    census: Census

    @cached_property
    def metrics(self) -> pd.DataFrame:
        return judge_metrics(self.tables["metrics"], self.tables["classification"], self.census)

    @cached_property
    def reclassification(self) -> pd.DataFrame:
        return movements.judge_reclassification(
            self.tables["reclassification"], self.tables["paired_counts"], self.census
        )

    @cached_property
    def movements(self) -> pd.DataFrame:
        return movements.judge_movements(self.tables["paired_counts"], self.reclassification, self.census)


Rule = Callable[[pd.DataFrame, Evidence], pd.DataFrame]

# These tables hold true counts and verdicts, so they need their rules even where nothing is small.
_DESCRIBING: dict[str, Rule] = {
    "flow": lambda table, _: counts.exact_or_empty(table),
    "characteristics": lambda table, seen: counts.characteristics(table, seen.census),
    "missingness": lambda table, seen: counts.missingness(table, seen.census),
    "scoring": lambda table, _: counts.scoring(table),
    "event_types": lambda table, seen: counts.event_types(table, seen.census),
}
RULES: dict[str, Rule] = {
    "metrics": lambda _, seen: as_published(seen.metrics),
    "contrasts": lambda table, seen: published_contrasts(table, seen.metrics, seen.movements, seen.census),
    "subgroups": lambda table, seen: counts.subgroups(table, seen.tables["scoring"], seen.census),
    "classification": lambda table, seen: counts.classification(table, seen.census),
    "threshold_curves": lambda table, seen: curves.threshold_curves(table, seen.metrics, seen.census),
    "calibration_curve": lambda table, seen: curves.calibration_curve(table, seen.census),
    "calibration_groups": lambda table, seen: bins.calibration_groups(table, seen.census),
    "calibration_tests": lambda table, seen: bins.calibration_tests(table, seen.census),
    "risk_distribution": lambda table, seen: bins.risk_distribution(table, seen.metrics, seen.census),
    "incidence": lambda table, seen: curves.incidence(table, seen.census),
    "reclassification": lambda _, seen: movements.published_reclassification(seen.reclassification),
    "paired_counts": lambda _, seen: movements.published_movements(seen.movements, seen.census),
    **dict.fromkeys((*MODEL_TABLES, "model_notes"), lambda table, _: without_counts(table)),
    # These count nobody, and a model is fitted only if no coefficient rests on a few people.
    **{f"marker_{name}": lambda table, _: table for name in ("coefficients", "fit", "search", "examples")},
}


def suppressed(tables: Mapping[str, pd.DataFrame], census: Census) -> dict[str, pd.DataFrame]:
    """Each table that has a rule, with its own columns and a `note`."""
    seen = Evidence(tables, census)
    published = {name: rule(tables[name], seen) for name, rule in _DESCRIBING.items() if name in tables}
    for name in (name for name in RULES if name in tables):
        table = tables[name]
        shown = RULES[name](table, seen) if census.min_cell > 1 and len(table) else table
        published[name] = shown.reindex(columns=list(dict.fromkeys([*table, "note"])), fill_value="")
    return published
