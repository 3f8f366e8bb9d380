"""Cells: the distinct sets of records to evaluate, each with the models and pairs wanted in it.

Populations overlap and models leave different people unscored, so many table rows share one cell.
"""

import hashlib
from dataclasses import dataclass, field

import numpy as np

from cohortrisk.evaluate.options import Key, Options, Subject
from cohortrisk.evaluate.records import Records
from cohortrisk.evaluate.subgroups import Subgrouping
from cohortrisk.evaluate.table_builder import Rows
from cohortrisk.metrics.catalog import FEW_EVENTS

# The subject of results about the records alone, such as their cumulative incidence.
OUTCOMES: Subject = ()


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

    @property
    def is_thin(self) -> bool:
        return min(self.counts["events"], self.counts["n"] - self.counts["events"]) < FEW_EVENTS

    @property
    def is_survey(self) -> bool:
        return self.df < np.inf

    @property
    def work(self) -> int:
        return self.rows.size * len(self.subjects)

    def want(self, subject: Subject, *, detailed: bool) -> None:
        self.subjects[subject] = detailed or self.subjects.get(subject, False)


# For each subject, its cell in each of a subgrouping's groups.
Layout = dict[Subject, list[Cell]]


def plan(
    records: Records, subgroupings: list[Subgrouping], options: Options, *, detail: bool
) -> tuple[list[Cell], list[Layout]]:
    """The distinct cells, and where each subgrouping finds them."""
    cells: dict[bytes, Cell] = {}
    is_scored = {model: ~np.isnan(risk) for model, risk in records.risks.items()}
    gaps_in = {model: digest(scored) for model, scored in is_scored.items() if not scored.all()}

    def cell_of(rows: np.ndarray, subject: Subject) -> Cell:
        for model in gaps_in.keys() & subject:
            is_kept = is_scored[model][rows]
            rows = rows if is_kept.all() else rows[is_kept]
        key = digest(rows)
        if key not in cells:
            cells[key] = Cell(rows, records.outcome_counts(rows), records.resampler.degrees_of_freedom(rows))
        return cells[key]

    layouts = []
    for subgrouping in subgroupings:
        detailed = detail and subgrouping.is_detailed
        singles = [(model,) for model in options.models]
        by_gaps: dict[frozenset[bytes], list[Cell]] = {}
        layout = {}
        for subject in [OUTCOMES, *singles, *options.pairs(every=subgrouping.is_detailed)]:
            gaps = frozenset(gaps_in[model] for model in subject if model in gaps_in)
            if gaps not in by_gaps:
                by_gaps[gaps] = [cell_of(rows, subject) for rows in subgrouping.rows]
            scored_nowhere = len(subject) == 1 and not is_scored[subject[0]].any()
            if not (scored_nowhere or any(cell.rows.size for cell in by_gaps[gaps])):
                continue
            layout[subject] = by_gaps[gaps]
            for cell in layout[subject]:
                for model in subject:
                    cell.want((model,), detailed=False)
                if len(subject) == 1 or subgrouping.is_detailed:
                    cell.want(subject, detailed=detailed)
        layouts.append(layout)
    return list(cells.values()), layouts


def digest(array: np.ndarray) -> bytes:
    return hashlib.sha256(array.data).digest()
