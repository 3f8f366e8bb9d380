"""`evaluate`: the one function behind both notebooks and the workflow."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from cohortrisk.columns import EVERYONE
from cohortrisk.errors import InputError, suggest
from cohortrisk.evaluate.cautions import caution_rows
from cohortrisk.evaluate.cells import OUTCOMES, Cell, CellPlan, Layout
from cohortrisk.evaluate.claims import Claims
from cohortrisk.evaluate.contrasts import contrast_rows
from cohortrisk.evaluate.cross_validation import allow_for_training
from cohortrisk.evaluate.curves import threshold_grid
from cohortrisk.evaluate.estimates_table import estimate_rows
from cohortrisk.evaluate.estimation import estimate_cell
from cohortrisk.evaluate.finding_text import Wording, with_text
from cohortrisk.evaluate.findings import findings_table
from cohortrisk.evaluate.optimism import Refits, Refitted, measure_refits
from cohortrisk.evaluate.options import Options
from cohortrisk.evaluate.parallel import in_parallel
from cohortrisk.evaluate.periods import note_recent_periods, period_cautions, timelines_of
from cohortrisk.evaluate.pieces import Gather, Scatter, join, pieces_of
from cohortrisk.evaluate.records import Columns, Records, censoring_columns
from cohortrisk.evaluate.subgroups import Subgrouping, break_down, divide
from cohortrisk.evaluate.table_builder import TableBuilder
from cohortrisk.evaluate.verdicts import Standards
from cohortrisk.files.tables import stacked
from cohortrisk.groups import breakdowns
from cohortrisk.metrics.catalog import DEFAULT_METRICS
from cohortrisk.metrics.followup import NOT_FOLLOWED
from cohortrisk.target import Horizon, Target

RiskColumns = str | Sequence[str]
# In a larger cell, models take turns. That is slower, and bounds the memory.
_MOST_ROWS_WITH_ALL_MODELS = 5_000_000


def evaluate(
    records: pd.DataFrame,
    models: Sequence[str] | Mapping[str, RiskColumns | Mapping[float, RiskColumns]],
    horizon: float | Sequence[float] | None = None,
    *,
    time: str | None = "time",
    status: str = "status",
    person: str | None = None,
    weight: str | None = None,
    cluster: str | None = None,
    stratum: str | None = None,
    fold: str | None = None,
    populations: Mapping[str, ArrayLike] | None = None,
    subgroups: Sequence[str | Sequence[str]] = (),
    sites: str | None = None,
    periods: str | None = None,
    thresholds: Sequence[float] = (),
    categories: Sequence[float] | None = None,
    metrics: Collection[str] | None = None,
    replicates: int = 1000,
    seed: int = 1,
    threads: int = 1,
    reference_groups: Mapping[str, str] | None = None,
    reference_model: str | None = None,
    compared_with: Mapping[str, str] | None = None,
    scores: Mapping[str, Sequence[float]] | None = None,
    fitted_to_scored: Collection[str] = (),
    recalibrated_here: Collection[str] = (),
    refits: Refits | Mapping[Horizon, Refits] | None = None,
    optimism: Literal["out_of_bag", "harrell"] = "out_of_bag",
    trained: ArrayLike | None = None,
    censoring: Literal["marginal"] | Sequence[str] | None = None,
    imputed: Mapping[str, str] | None = None,
    learners: Collection[str] | None = None,
    headline: str | None = None,
    margin: float = 1.25,
    calibration_tests: bool = False,
    detail: bool = True,
    progress: Callable[[int, int], object] | None = None,
    role: Scatter | Gather | None = None,
    consume: bool = False,
) -> dict[str, pd.DataFrame]:
    """Evaluate risk models in every population and subgroup, and return tidy tables by name.

    The tables are exact: small counts are shown. `docs/library.md` lists their columns.

    Args:
        records: One row per person, or per person and exam.
        models: Columns of risks, or a mapping from model to column. NaN is unscored. A single column is for the
            first horizon; for more, map the model to a column for each, as in `{"ours": {10: "r10", 5: "r5"}}`.
            In place of a column, a list of them holds the risks in each imputed copy, pooled by Rubin's rules.
        horizon: One or several, in the unit of `time`. A yes or no outcome needs none.
        time: The column of follow-up times; None for a yes or no outcome.
        status: The column holding 0 (censored), 1 (event) or 2 (competing event).
        person: The column that says whose record it is. Needed where people have several.
        weight: The column of sampling weights. Their scale does not matter.
        cluster: The column of a survey's sampling units, nested in strata.
        stratum: The column of a survey's strata.
        fold: The column of cross-validation folds, which adds concordance within folds.
        populations: Names, each with a true or false for every record. Everyone is `all` by default.
        subgroups: Lists of columns to cross, such as `[["race"], ["race", "sex"]]`.
        sites: The column of sites. Each gets the main metrics, also by subgroup, in the `headline` population.
        periods: The column of calendar periods, such as `2019-Q1`, which get the same and are tested for drift.
        thresholds: Risks at or above which someone is flagged.
        categories: The cut points between risk categories; the thresholds by default.
        metrics: Names from `cohortrisk.metrics.catalog.METRICS`; `DEFAULT_METRICS` by default.
        replicates: Bootstrap replicates; 0 for no intervals.
        seed: Fixes the replicates. Neither row order nor threads change any result.
        threads: The most to use.
        reference_groups: Each variable's reference level; its largest by default.
        reference_model: The model that others are compared with first.
        compared_with: Models that are compared with just one other, each with that one.
        scores: Models that give a score and not a risk, each with its cut-offs.
        fitted_to_scored: Models fitted to these people, whose calibration tests lose a degree of freedom.
        recalibrated_here: Models recalibrated on these people, whose calibration in them earns no verdict.
        refits: For a correction for optimism: each replicate's number, from 1, with the risks for all
            records from the models refitted to `Resampler(seed, person).counts(number)` copies of them.
            With several horizons, a mapping from each to its refits.
        optimism: How `refits` correct the estimates.
        trained: A true or false for each record: whether the refitted models learned from it. The others are held
            out, and keep their risks. All are true by default.
        censoring: More columns that censoring may depend on, besides the subgroup variables, the risks, and any
            columns named `cohort` and `age`. `"marginal"` uses one Kaplan-Meier curve in each group instead.
        imputed: For each model, the column that is true where some of its inputs were imputed.
        learners: The models that were fitted within the folds; all by default.
        headline: The population that `findings` are about; `all`, or else the last, by default.
        margin: A model is calibrated if its intervals for O/E and the slope lie between 1 / this and this.
        calibration_tests: Whether to make the grouped tests of calibration.
        detail: Whether to make curves and binned tables.
        progress: Called with the work done so far and the total.
        role: For the workflow, where several jobs share an evaluation. Only the one that gathers returns tables.
        consume: Whether to empty `records` once they are read, which frees their memory.

    Raises:
        InputError: A column or setting is not valid.
    """
    models = [models] if isinstance(models, str) else models
    given = dict(models) if isinstance(models, Mapping) else {name: name for name in models}
    crossed = [[names] if isinstance(names, str) else list(names) for names in subgroups]
    headline = _headline(headline, list(populations or [EVERYONE]))
    for argument, names in {"imputed": imputed or {}, "recalibrated_here": recalibrated_here}.items():
        if unknown := [name for name in names if name not in given]:
            raise InputError(f"`{argument}` names no model '{unknown[0]}'. {suggest(unknown[0], given)}")
    if not margin > 1:
        raise InputError(f"`margin` must be above 1, as in 1.25 for 0.8 to 1.25, not {margin:g}.")
    target = _target(horizon, is_timed=time is not None)
    if refits is not None and person is None:
        raise InputError("`refits` needs `person`, so that resamples are the ones that the models saw.")
    if not isinstance(refits, Mapping) and refits is not None and len(target.horizons) > 1:
        raise InputError("With several horizons, `refits` must map each to its refits.")
    options = Options(
        models=list(given),
        metrics=list(DEFAULT_METRICS if metrics is None else metrics),
        thresholds=list(thresholds),
        categories=list(thresholds if categories is None else categories),
        scores={model: list(cutoffs) for model, cutoffs in (scores or {}).items()},
        fitted_to_scored=list(fitted_to_scored),
        reference_model=reference_model,
        compared_with=compared_with or {},
        has_folds=fold is not None,
        optimism=optimism,
        learners=list(given if learners is None else learners),
        calibration_tests=calibration_tests,
        replicates=replicates,
        seed=seed,
        threads=threads,
    )
    parts, cautions = [], list[dict[str, Any]]()
    claims = Claims(options, Standards("uno_c" if target.is_timed else "auc", margin, recalibrated_here))
    for at, risks in _columns_by_horizon(given, target).items():
        flags = {model: name for model, name in (imputed or {}).items() if model in risks}
        groups = [*crossed, *([name] for name in (sites, periods) if name)]
        columns = Columns(
            risks, time, status, person, weight, cluster, stratum, fold, groups, censoring_columns(censoring), flags
        )
        data, own = Records(records, columns, populations, options.scores, at, seed), options.of(risks)
        if consume and at == target.horizons[-1]:
            records.drop(columns=records.columns, inplace=True)
        plan, subgroupings = CellPlan(data, own), divide(data, crossed, reference_groups or {})
        layouts = [(one, plan.layout(one, detail=detail)) for one in subgroupings]
        of_headline = [(one, layout) for one, layout in layouts if one.population == headline]
        complete = [plan.complete_layout(one) for one, _ in of_headline]
        by_site = break_down(data, headline, breakdowns([sites], crossed))
        by_period = break_down(data, headline, breakdowns([periods], crossed))
        brief = [one for one in (*by_site, *by_period) if list(one.variables) not in crossed]
        layouts += [(one, plan.layout(one, detail=False)) for one in brief]
        timelines = list(timelines_of(by_period, plan, data))
        names, tables = {"kind": "caution", "population": headline, "horizon": at or np.nan}, TableBuilder()
        # BLAS would add in an order that depends on its threads. What cannot be estimated becomes NaN.
        with threadpool_limits(1), np.errstate(all="ignore"):
            own_refits = refits.get(at) if isinstance(refits, Mapping) else refits
            refitted = measure_refits(own_refits, trained, plan.cells, data, own)
            _estimate(plan.cells, data, own, refitted, progress, role)
            if isinstance(role, Scatter):
                continue
            for subgrouping, layout in layouts:
                _tabulate(tables, subgrouping, layout, own)
            for (subgrouping, layout), among_complete in zip(of_headline, complete, strict=True):
                claims.test(subgrouping, layout, among_complete, at or np.nan)
            for timeline in timelines:
                claims.test_drift(timeline, at or np.nan)
            found = (
                [*caution_rows(data, of_headline, own), *period_cautions(by_period, timelines, data)]
                if of_headline
                else []
            )
            cautions += [names | row for row in found if at == target.main_horizon or "model" not in row]
        parts.append({name: table.assign(horizon=at or np.nan) for name, table in tables.frames().items()})
        note_recent_periods(parts[-1]["metrics"], by_period, data)
    if isinstance(role, Scatter):
        return {}
    results = parts[0] if len(parts) == 1 else stacked(parts)
    findings = findings_table(results, claims.findings(), cautions, headline, claims.standards)
    return results | {"findings": with_text(findings, Wording())}


def _headline(named: str | None, populations: list[str]) -> str:
    if named is not None and named not in populations:
        raise InputError(f"`headline` names no population '{named}'. {suggest(named, populations)}")
    return named or (EVERYONE if EVERYONE in populations else populations[-1])


def _target(horizon: float | Sequence[float] | None, *, is_timed: bool) -> Target:
    if not is_timed:
        return Target("the outcome", is_timed=False)
    if horizon is None or not np.size(horizon):
        raise InputError("Give a `horizon`, or `time=None` for a yes or no outcome.")
    horizons = tuple(dict.fromkeys(np.ravel(horizon).astype(float).tolist()))
    if wrong := [one for one in horizons if not 0 < one < np.inf]:
        raise InputError(f"The horizon must be above zero, not {wrong[0]:g}.")
    return Target("the outcome", is_timed=True, years=horizons)


def _columns_by_horizon(
    models: Mapping[str, RiskColumns | Mapping[float, RiskColumns]], target: Target
) -> dict[Horizon, dict[str, RiskColumns]]:
    found: dict[Horizon, dict[str, RiskColumns]] = {horizon: {} for horizon in target.horizons}
    for model, given in models.items():
        by_horizon: Mapping = given if isinstance(given, Mapping) else {target.main_horizon: given}
        if not by_horizon.keys() & found.keys():
            raise InputError(f"The model '{model}' has no column for any of the horizons.")
        for horizon in by_horizon.keys() & found.keys():
            found[horizon][model] = by_horizon[horizon]
    if empty := [horizon for horizon, columns in found.items() if not columns]:
        raise InputError(f"No model has risks for the horizon {empty[0]:g}. Map each model to a column for each.")
    return found


def _estimate(
    cells: list[Cell],
    data: Records,
    options: Options,
    refitted: Refitted | None,
    progress: Callable[[int, int], object] | None,
    role: Scatter | Gather | None,
) -> None:
    grid = threshold_grid([risk for model, risk in data.risks.items() if model not in options.scores])

    def estimate(cell: Cell, threads: int) -> None:
        # A correction for optimism works on whole cells.
        own = options.brief if cell.is_brief and not refitted else options
        estimate_cell(cell, data, replace(own, threads=threads), grid, data.risks)

    options = replace(options, replicates=max(options.replicates, refitted.performance.count if refitted else 0))
    jobs = role.jobs if role else 1
    # No job can be quicker than its largest piece.
    most_rows = min(sum(cell.rows.size for cell in cells) / jobs, _MOST_ROWS_WITH_ALL_MODELS)
    by_cell = {cell: pieces_of(cell, most_rows) for cell in cells}
    pieces = [piece for own in by_cell.values() for piece in own]
    if isinstance(role, Gather):
        role.fill(pieces, data.horizon)
    else:
        pieces = list(role.own(pieces)) if role else pieces
        done, total = 0, sum(piece.work for piece in pieces)
        for piece, _ in in_parallel(estimate, {piece: piece.rows.size for piece in pieces}, options.threads):
            if progress:
                progress(done := done + piece.work, total)
    if isinstance(role, Scatter):
        role.store(pieces, data.horizon)
        return
    for cell, own in by_cell.items():
        join(cell, own)
    if refitted:
        refitted.performance.correct(cells)
        refitted.stability.tabulate()
    if options.has_folds:
        allow_for_training(cells, data, options)


def _tabulate(tables: TableBuilder, subgrouping: Subgrouping, layout: Layout, options: Options) -> None:
    for rows in () if subgrouping.is_brief else contrast_rows(subgrouping, layout, options):
        tables.add("contrasts", rows)
    for group, key in enumerate(subgrouping.keys):
        records = layout[OUTCOMES][group].rows.size
        for subject, cells in layout.items():
            cell = cells[group]
            names = {"population": subgrouping.population, "subgroup": key}
            names |= zip(("model", "versus_model"), subject, strict=False)
            if len(subject) == 1:
                partly = ["leaves out unscored records"] if cell.rows.size < records else []
                rows = estimate_rows(cell, cell.estimates[subject], *partly)
                tables.add("metrics", rows if records else rows | {"note": NOT_FOLLOWED}, **names)
                tables.add("subgroups", cell.counts, **names, subgrouping=subgrouping.name, records=records)
            for table, rows in cell.tables.get(subject, []):
                if subgrouping.is_detailed or table == "classification":
                    tables.add(table, rows, **names)
