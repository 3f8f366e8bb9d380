"""From a specification and the records at each horizon to the exact tables."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from cohortrisk.columns import UNTREATED
from cohortrisk.evaluate import pieces
from cohortrisk.evaluate.cells import OUTCOMES, Cell, CellPlan, Division, Layout
from cohortrisk.evaluate.claims import Claims
from cohortrisk.evaluate.contrasts import ContrastPlan, contrast_rows
from cohortrisk.evaluate.curves import threshold_grid
from cohortrisk.evaluate.estimates_table import estimate_rows, with_level_by_expected_events
from cohortrisk.evaluate.estimation import estimate_cell
from cohortrisk.evaluate.findings import findings_table
from cohortrisk.evaluate.optimism import Refits, measure_refits
from cohortrisk.evaluate.parallel import in_parallel
from cohortrisk.evaluate.precision import detectable_gaps
from cohortrisk.evaluate.question import Evidence, questions_of
from cohortrisk.evaluate.records import Records
from cohortrisk.evaluate.risk_strata import OF_WHOLE_POPULATIONS
from cohortrisk.evaluate.shared_training import allow_for_training, widening_for
from cohortrisk.evaluate.specification import Specification
from cohortrisk.evaluate.support import supports
from cohortrisk.evaluate.table_builder import Rows, TableBuilder
from cohortrisk.files.tables import Tables, conformed, stacked, without_outcomes
from cohortrisk.groups.membership import Subgrouping
from cohortrisk.metrics.followup import NOT_FOLLOWED
from cohortrisk.target import Horizon

Progress = Callable[[int, int], object]
_NOT_DRAWINGS = ("paired_counts", "stability")


class AtHorizon(NamedTuple):
    records: Records
    refits: Refits | None = None
    trained: ArrayLike | None = None
    is_awaited: np.ndarray | None = None
    """For each row of the records' frame, whether its period's outcomes are still coming in."""


Loader = Callable[[Specification, Horizon], AtHorizon]


def evaluate_horizons(
    spec: Specification,
    load: Loader,
    shares: Sequence[Path] = (),
    progress: Progress | None = None,
) -> Tables:
    """Horizons are loaded in turn, which bounds the memory. `shares` hold the estimates, if other jobs made them."""
    claims, cautions, support = Claims(), list[Rows](), {}

    @_steady_arithmetic()
    def tables_of(view: Specification, horizon: Horizon) -> Tables:
        run = _Run(view, horizon, load(view, horizon))
        run.complete(() if view.is_beside_outcomes else shares, progress if view is spec else None)
        if not view.untreated_part_of:  # That population stands beside the verdicts, and makes no claims.
            cautions.extend(run.asked(claims))
        if view is spec and run.evidence.of_headline:
            support[str(run.evidence.place["horizon"])] = dict(supports(run.evidence))
        return run.tables()

    views = filter(None, [spec, spec.all_scored, spec.untreated])
    parts = [tables_of(view, horizon) for horizon, view in product(spec.horizons, views)]
    tables = parts[0] if len(parts) == 1 else stacked(parts)
    tables["detectable_gaps"] = detectable_gaps(
        tables["contrasts"], claims.levels(), list(spec.precision), spec.headline
    )
    return tables | {"findings": findings_table(tables, claims.findings(), cautions, support, spec)}


def estimate_share(spec: Specification, load: Loader, number: int, jobs: int, folder: Path) -> None:
    """Store one of several jobs' estimates. They are numbered from 1."""
    for horizon, view in product(spec.horizons, filter(None, [spec, spec.untreated])):
        with _steady_arithmetic():
            run = _Run(view, horizon, load(view, horizon))
            share = list(pieces.share_of(pieces.split(run.cells, jobs), number, jobs))
            run.estimate(share, None)
        pieces.store(share, folder, run.name)
        del run


@contextmanager
def _steady_arithmetic() -> Iterator[None]:
    """BLAS would add in an order that depends on its threads. What cannot be estimated becomes NaN."""
    with threadpool_limits(1), np.errstate(all="ignore"):
        yield


class _Run:
    """The evaluation at one horizon."""

    def __init__(self, spec: Specification, horizon: Horizon, given: AtHorizon) -> None:
        self.records = records = given.records
        self.name = f"{horizon}-{UNTREATED}" if spec.untreated_part_of else str(horizon)
        self.spec = spec = replace(spec, models=list(records.risks))
        is_awaited = np.zeros(records.size, bool) if given.is_awaited is None else given.is_awaited[records.order]
        self.evidence = Evidence(spec, records, horizon, CellPlan(records, spec), is_awaited)
        self.questions, self.contrasts = questions_of(self.evidence), list[ContrastPlan]()
        # Beside the evaluation of outcomes, only the periods that still wait for theirs need estimates.
        wanted = {} if spec.is_beside_outcomes else dict.fromkeys(records.populations, spec.axes.subgroupings)
        for population, subgroupings in [*wanted.items(), (spec.headline, spec.axes.brief)]:
            members = records.members(population)
            members = members[is_awaited[members]] if spec.is_beside_outcomes else members
            for variables in subgroupings if members.size else ():
                self._add(records.membership.divided(population, members, variables))
        for question in self.questions:
            question.plan()
        self.cells = self.evidence.plan.cells
        self.refitted = measure_refits(given.refits, given.trained, self.cells, records, spec)

    def _add(self, subgrouping: Subgrouping) -> None:
        spec, plan, is_whole = self.spec, self.evidence.plan, not subgrouping.variables
        asking = [] if subgrouping.is_brief else self.questions
        contrasts = ContrastPlan(contrast for question in asking for contrast in question.contrasts(subgrouping))
        pairs, is_headline = (
            contrasts.among(spec.pairs(every=subgrouping.is_detailed)),
            subgrouping.population == spec.headline,
        )
        layout, complete = plan.layout(subgrouping, pairs, detail=self._is_drawn(subgrouping)), Layout()
        if is_headline and not subgrouping.is_brief:
            complete = plan.complete_layout(subgrouping, pairs if is_whole else [])
        self.evidence.divisions.append(Division(subgrouping, layout, complete))
        self.contrasts.append(contrasts)

    def _is_drawn(self, subgrouping: Subgrouping) -> bool:
        """Whether its groups get curves and binned tables."""
        spec = self.spec
        is_shown = subgrouping.population == spec.headline or not subgrouping.variables
        return spec.detail and (is_shown or spec.contrasts == "all" or spec.calibration_tests)

    def estimate(self, cells: list[Cell], progress: Progress | None) -> None:
        spec, records = self.spec, self.records
        grid = threshold_grid([risk for model, risk in records.risks.items() if model not in spec.scores])
        if self.refitted and spec.optimism == "harrell":
            spec = replace(spec, replicates=self.refitted.count)

        def estimate(cell: Cell, threads: int) -> None:
            wanted = spec.brief if cell.is_brief else spec
            estimate_cell(cell, records, replace(wanted, threads=threads), grid, records.risks)

        done, total = 0, sum(cell.work for cell in cells)
        for cell, _ in in_parallel(estimate, {cell: cell.rows.size for cell in cells}, spec.threads):
            if progress:
                progress(done := done + cell.work, total)

    def complete(self, shares: Sequence[Path], progress: Progress | None) -> None:
        """Fill in every cell, and correct it as the design requires."""
        whole_of = pieces.split(self.cells, len(shares) or 1)
        if shares:
            pieces.read(whole_of, shares, self.name)
        else:
            self.estimate(list(whole_of), progress)
        pieces.join(whole_of)
        if self.refitted:
            self.refitted.apply()
        if self.records.fold is not None:
            allow_for_training(self.cells, self.spec.learners, widening_for(np.unique(self.records.fold).size))

    def asked(self, claims: Claims) -> list[Rows]:
        """Add each question's claims, and give its cautions."""
        cautions, is_main = [], self.evidence.horizon == self.spec.horizons[0]
        for question in self.questions if self.records.members(self.spec.headline).size else ():
            question.test(claims)
            cautions += [row for row in question.cautions() if is_main or "model" not in row]
        return [{"kind": "caution", **self.evidence.place, **row} for row in cautions]

    def tables(self) -> Tables:
        builder = TableBuilder()
        for (subgrouping, layout, _), contrasts in zip(self.evidence.divisions, self.contrasts, strict=True):
            for rows in contrast_rows(subgrouping, layout, contrasts, self.spec):
                builder.add("contrasts", rows)
            _tabulate(builder, subgrouping, layout, is_drawn=self._is_drawn(subgrouping))
        tables = {
            name: table.assign(horizon=self.evidence.place["horizon"]) for name, table in builder.frames().items()
        }
        for question in self.questions:
            tables |= {name: conformed(name, table) for name, table in question.tables(tables).items()}
        return tables if self.spec.has_outcome else {name: without_outcomes(table) for name, table in tables.items()}


def _tabulate(tables: TableBuilder, subgrouping: Subgrouping, layout: Layout, *, is_drawn: bool) -> None:
    """A group that is not drawn may share its cell with one that is."""
    for group, key in enumerate(subgrouping.keys):
        records = layout[OUTCOMES][group].rows.size
        for subject, cells in layout.items():
            cell = cells[group]
            names = {"population": subgrouping.population, "subgroup": key}
            names |= zip(("model", "versus_model"), subject, strict=False)
            if len(subject) == 1:
                partly = ["leaves out unscored records"] if cell.rows.size < records else []
                rows = with_level_by_expected_events(
                    estimate_rows(cell, cell.estimates[subject], *partly), cell, *subject
                )
                tables.add("metrics", rows if records else rows | {"note": NOT_FOLLOWED}, **names)
                tables.add("subgroups", cell.counts, **names, subgrouping=subgrouping.name, records=records)
            for table, rows in cell.tables.get(subject, []):
                if subgrouping.variables and table in OF_WHOLE_POPULATIONS:
                    continue
                if table == "classification" or (subgrouping.is_detailed and (is_drawn or table in _NOT_DRAWINGS)):
                    tables.add(table, rows, **names)
