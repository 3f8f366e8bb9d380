"""`evaluate`: the one function behind both notebooks and the workflow."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from cohortrisk.errors import InputError
from cohortrisk.evaluate.cells import OUTCOMES, Cell, Layout, plan
from cohortrisk.evaluate.contrasts import contrast_rows
from cohortrisk.evaluate.curves import threshold_grid
from cohortrisk.evaluate.estimates_table import estimate_rows
from cohortrisk.evaluate.estimation import estimate_cell
from cohortrisk.evaluate.optimism import Refits, correct, measure_refits, refit_count
from cohortrisk.evaluate.options import Options
from cohortrisk.evaluate.parallel import in_parallel
from cohortrisk.evaluate.records import Columns, Records
from cohortrisk.evaluate.subgroups import Subgrouping, divide
from cohortrisk.evaluate.table_builder import TableBuilder
from cohortrisk.files.tables import stacked
from cohortrisk.metrics.catalog import DEFAULT_METRICS
from cohortrisk.target import Horizon, Target


def evaluate(
    records: pd.DataFrame,
    models: Sequence[str] | Mapping[str, str | Mapping[float, str]],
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
    refits: Refits | Mapping[Horizon, Refits] | None = None,
    optimism: Literal["out_of_bag", "harrell"] = "out_of_bag",
    censoring: Literal["marginal"] | Sequence[str] | None = None,
    imputed: Mapping[str, str] | None = None,
    margin: float = 1.25,
    calibration_tests: bool = False,
    detail: bool = True,
    progress: Callable[[int, int], object] | None = None,
) -> dict[str, pd.DataFrame]:
    """Evaluate risk models in every population and subgroup, and return tidy tables by name.

    The tables are exact: small counts are shown. `docs/library.md` lists their columns.

    Args:
        records: One row per person, or per person and exam.
        models: Columns of risks, or a mapping from model to column. NaN is unscored. A single column is for the
            first horizon; for more, map the model to a column for each, as in `{"ours": {10: "r10", 5: "r5"}}`.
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
        refits: For a correction for optimism: each replicate's number, from 1, with the risks for all
            records from the models refitted to `Resampler(seed, person).counts(number)` copies of them.
            With several horizons, a mapping from each to its refits.
        detail: Whether to make curves and binned tables.
        progress: Called with the work done so far and the total.

    Raises:
        InputError: A column or setting is not valid.
    """
    models = [models] if isinstance(models, str) else models
    given = dict(models) if isinstance(models, Mapping) else {name: name for name in models}
    crossed = [[names] if isinstance(names, str) else list(names) for names in subgroups]
    variables = tuple(dict.fromkeys(name for names in crossed for name in names))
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
        replicates=replicates,
        seed=seed,
        threads=threads,
    )
    parts = []
    for at, risks in _columns_by_horizon(given, target).items():
        columns = Columns(risks, time, status, person, weight, cluster, stratum, fold, variables)
        data = Records(records, columns, populations, options.scores, at, seed)
        own_refits = refits.get(at) if isinstance(refits, Mapping) else refits
        subgroupings = divide(data, crossed, reference_groups or {})
        tables = _evaluate_at(data, subgroupings, options.of(risks), own_refits or (), detail, progress)
        parts.append({name: table.assign(horizon=at or np.nan) for name, table in tables.items()})
    return parts[0] if len(parts) == 1 else stacked(parts)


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
    models: Mapping[str, str | Mapping[float, str]], target: Target
) -> dict[Horizon, dict[str, str]]:
    found: dict[Horizon, dict[str, str]] = {horizon: {} for horizon in target.horizons}
    for model, given in models.items():
        by_horizon: Mapping = given if isinstance(given, Mapping) else {target.main_horizon: given}
        if not by_horizon.keys() & found.keys():
            raise InputError(f"The model '{model}' has no column for any of the horizons.")
        for horizon in by_horizon.keys() & found.keys():
            found[horizon][model] = by_horizon[horizon]
    if empty := [horizon for horizon, columns in found.items() if not columns]:
        raise InputError(f"No model has risks for the horizon {empty[0]:g}. Map each model to a column for each.")
    return found


def _evaluate_at(
    data: Records,
    subgroupings: list[Subgrouping],
    options: Options,
    refits: Refits,
    detail: bool,
    progress: Callable[[int, int], object] | None,
) -> dict[str, pd.DataFrame]:
    cells, layouts = plan(data, subgroupings, options, detail=detail)
    grid = threshold_grid([risk for model, risk in data.risks.items() if model not in options.scores])

    def estimate(cell: Cell, threads: int) -> None:
        estimate_cell(cell, data, replace(options, threads=threads), grid, data.risks)

    # BLAS would add in an order that depends on its threads. What cannot be estimated becomes NaN.
    with threadpool_limits(1), np.errstate(all="ignore"):
        performance = measure_refits(refits, cells, data, options)
        options = replace(options, replicates=max(options.replicates, refit_count(performance)))
        done, total = 0, sum(cell.work for cell in cells)
        for cell, _ in in_parallel(estimate, {cell: cell.rows.size for cell in cells}, options.threads):
            if progress:
                progress(done := done + cell.work, total)
        if performance:
            correct(cells, performance, data, options)
        tables = TableBuilder()
        for subgrouping, layout in zip(subgroupings, layouts, strict=True):
            _tabulate(tables, subgrouping, layout, options)
    return tables.frames()


def _tabulate(tables: TableBuilder, subgrouping: Subgrouping, layout: Layout, options: Options) -> None:
    for rows in contrast_rows(subgrouping, layout, options):
        tables.add("contrasts", rows)
    for group, key in enumerate(subgrouping.keys):
        records = layout[OUTCOMES][group].rows.size
        for subject, cells in layout.items():
            cell = cells[group]
            names = {"population": subgrouping.population, "subgroup": key}
            names |= zip(("model", "versus_model"), subject, strict=False)
            if len(subject) == 1:
                partly = ["leaves out unscored records"] if cell.rows.size < records else []
                tables.add("metrics", estimate_rows(cell, cell.estimates[subject], *partly), **names)
                tables.add("subgroups", cell.counts, **names, subgrouping=subgrouping.name, records=records)
            for table, rows in cell.tables.get(subject, []):
                if subgrouping.is_detailed or table == "classification":
                    tables.add(table, rows, **names)
