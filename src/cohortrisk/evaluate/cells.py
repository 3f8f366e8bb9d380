"""Cells: the distinct sets of records to evaluate, each with the models and pairs wanted in it.

Populations overlap and models leave different people unscored, so many table rows share one cell.
"""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cohortrisk.evaluate.records import Records
from cohortrisk.evaluate.specification import Key, Specification, Subject
from cohortrisk.evaluate.table_builder import Rows
from cohortrisk.groups.membership import Subgrouping
from cohortrisk.metrics.catalog import FEW_EVENTS, LEVEL, METRICS, SLOPE
from cohortrisk.metrics.states import EVENT
from cohortrisk.metrics.support import Weakness

# The subject of results about the records alone, such as their cumulative incidence.
OUTCOMES: Subject = ()


def widened(draws: np.ndarray, widening: ArrayLike) -> np.ndarray:
    """With the replicates so many times as far from the estimate. `widening` is one number, or one for each row."""
    return draws + (np.expand_dims(widening, -1) - 1) * (draws - draws[..., :1])


@dataclass
class Estimates:
    """One subject's metrics in one cell, with one row for each of `keys`."""

    keys: list[Key]
    draws: np.ndarray
    """The estimate, then its replicates."""
    notes: list[str]
    denominators: np.ndarray
    """Unweighted, for proportions; NaN for other metrics."""
    limits: dict[int, tuple[float, float]] = field(default_factory=dict)
    """Intervals that do not come from the replicates."""
    apparent: np.ndarray | None = None
    """The estimates before a correction for optimism."""
    counted: dict[int, int] = field(default_factory=dict)
    """Unweighted numerators, where no other table has them."""
    curve_terms: int = 3
    """The coefficients of the calibration curve, whose noise grows with their number."""
    widening: float = 1.0
    """How much too small the replicates' standard errors are, where those who are scored also train the model."""

    @property
    def draws_for_intervals(self) -> np.ndarray:
        if self.widening == 1:
            return self.draws
        draws = self.draws.copy()
        for row, (name, _) in enumerate(self.keys):
            if METRICS[name].is_concordance:
                draws[row] = widened(draws[row], self.widening).clip(0, 1)
            elif METRICS[name].measure == SLOPE.measure:
                draws[row] = widened(draws[row], self.widening)
        return draws

    @classmethod
    def empty(cls, keys: list[Key], replicates: int, reason: str = "") -> "Estimates":
        size = len(keys)
        return cls(keys, np.full((size, replicates + 1), np.nan), [reason] * size, np.full(size, np.nan))


@dataclass(eq=False)
class Cell:
    rows: np.ndarray
    counts: dict[str, int]
    df: float
    subjects: dict[Subject, bool] = field(default_factory=dict)
    """Each subject, and whether it gets curves and binned tables."""
    estimates: dict[Subject, Estimates] = field(default_factory=dict)
    tables: dict[Subject, list[tuple[str, Rows]]] = field(default_factory=dict)

    weakness: Weakness | None = None
    is_brief: bool = False
    """Whether only sites or periods need it."""
    has_outcomes: bool = True
    outcome_occurs: bool = True
    """In any record of the study. If not, the fault is more likely in the data than in the model."""

    @property
    def is_thin(self) -> bool:
        """Whether its estimates are too unsteady to support a claim."""
        return self.has_few or self.weakness is not None

    @property
    def has_few(self) -> bool:
        return (self.rarer_outcomes if self.has_outcomes else self.counts["n"]) < FEW_EVENTS

    @property
    def rarer_outcomes(self) -> int:
        return min(self.counts["events"], self.counts["n"] - self.counts["events"])

    @property
    def is_survey(self) -> bool:
        return self.df < np.inf

    @property
    def work(self) -> int:
        return self.rows.size * len(self.subjects)

    def draws(self, model: str, metric: str, threshold: float | None = None) -> np.ndarray:
        """Concordance is tested only in differences, which are widened later."""
        estimates = self.estimates[model,]
        draws = estimates.draws_for_intervals if METRICS[metric].measure == SLOPE.measure else estimates.draws
        return draws[estimates.keys.index((metric, threshold))]

    def widening(self, *models: str) -> float:
        """For a difference between these models."""
        return max(self.estimates[model,].widening for model in models)

    def expected_events(self, model: str) -> float:
        """How many there would be in place of those that were seen, if the model's level were right."""
        estimates, known = self.estimates[model,], self.counts["n"] - self.counts["censored"]
        values = dict(zip(estimates.keys, estimates.draws[:, 0], strict=True))
        if (ratio := values.get((LEVEL.name, None), np.nan)) > 0:
            return self.counts["events"] / ratio
        return known * values.get(("expected", None), np.nan)

    def shows_level(self, model: str, fewest: int = FEW_EVENTS) -> bool:
        """Three events where thirty were expected say much, so the larger of the two counts decides."""
        events, expected = self.counts["events"], np.nan_to_num(self.expected_events(model), nan=self.counts["events"])
        return (
            self.outcome_occurs
            and self.weakness is None
            and min(max(events, expected), self.counts["n"] - min(events, expected)) >= fewest
        )

    def want(self, subject: Subject, *, detailed: bool) -> None:
        self.subjects[subject] = detailed or self.subjects.get(subject, False)


# For each subject, its cell in each of a subgrouping's groups.
Layout = dict[Subject, list[Cell]]


class Division(NamedTuple):
    """A subgrouping, with the cells that hold its estimates."""

    subgrouping: Subgrouping
    layout: Layout
    complete: Layout
    """The same cells without the records in which a model's inputs were imputed, where findings need them."""


class CellPlan:
    """The distinct cells, and where each subgrouping finds them."""

    def __init__(self, records: Records, spec: Specification) -> None:
        self._records, self._spec, self._cells = records, spec, dict[bytes, Cell]()
        self._scored = _Masks({model: ~np.isnan(risk) for model, risk in records.risks.items()})
        imputed = {model: flags for model, flags in records.imputed.items() if flags.any()}
        self._has_imputed, self._outcome_occurs = bool(imputed), bool((records.state == EVENT).any())
        self._complete = _Masks(
            {model: mask & ~imputed.get(model, np.False_) for model, mask in self._scored.masks.items()}
        )

    @property
    def cells(self) -> list[Cell]:
        return list(self._cells.values())

    def layout(self, subgrouping: Subgrouping, pairs: list[Subject], *, detail: bool = False) -> Layout:
        return self._layout(subgrouping, pairs, self._scored, detailed=detail and subgrouping.is_detailed)

    def complete_layout(self, subgrouping: Subgrouping, pairs: list[Subject]) -> Layout:
        """Among the records in which a model's inputs were all known; empty if that is all of them."""
        return self._layout(subgrouping, pairs, self._complete, detailed=False) if self._has_imputed else {}

    def _layout(self, subgrouping: Subgrouping, pairs: list[Subject], kept: "_Masks", *, detailed: bool) -> Layout:
        by_gaps: dict[frozenset[bytes], list[Cell]] = {}
        layout = {}
        for subject in [OUTCOMES, *((model,) for model in self._spec.models), *pairs]:
            gaps = frozenset(kept.gaps[model] for model in subject if model in kept.gaps)
            if gaps not in by_gaps:
                masks = [self._records.is_assessed, *(kept.masks[model] for model in kept.gaps.keys() & subject)]
                by_gaps[gaps] = [self._cell_of(rows, masks, subgrouping.is_brief) for rows in subgrouping.rows]
            # Rows that say why there is no estimate are kept where a model scored nobody, or nobody can be assessed.
            has_anyone = any(cell.rows.size for cell in by_gaps[frozenset()])
            is_empty = len(subject) == 1 and not (kept.masks[subject[0]].any() and has_anyone)
            if subject and not (is_empty or any(cell.rows.size for cell in by_gaps[gaps])):
                continue
            layout[subject] = by_gaps[gaps]
            for cell in layout[subject]:
                for model in subject:
                    cell.want((model,), detailed=False)
                if len(subject) < 2 or subgrouping.is_detailed:
                    cell.want(subject, detailed=detailed)
        return layout

    def _cell_of(self, rows: np.ndarray, masks: list[np.ndarray], is_brief: bool) -> Cell:
        for mask in masks:
            is_kept = mask[rows]
            rows = rows if is_kept.all() else rows[is_kept]
        if (key := digest(rows)) not in self._cells:
            df = self._records.resampler.degrees_of_freedom(rows)
            self._cells[key] = Cell(
                rows,
                self._records.outcome_counts(rows),
                df,
                is_brief=True,
                has_outcomes=self._spec.has_outcome,
                outcome_occurs=self._outcome_occurs,
            )
        self._cells[key].is_brief &= is_brief
        return self._cells[key]


class _Masks:
    """The records that count for each model, and a name for the gaps of those that lack some."""

    def __init__(self, masks: Mapping[str, np.ndarray]) -> None:
        self.masks = masks
        self.gaps = {model: digest(mask) for model, mask in masks.items() if not mask.all()}


def digest(array: np.ndarray) -> bytes:
    return hashlib.sha256(array.data).digest()
