"""Estimate one cell: prepare each measure once, then run them all on each block of replicates."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import pairwise, starmap
from math import ceil
from types import ModuleType
from typing import Any

import numpy as np

from cohortrisk.evaluate import curves, risk_groups
from cohortrisk.evaluate.cell_results import store_results
from cohortrisk.evaluate.cells import OUTCOMES, Cell, Estimates
from cohortrisk.evaluate.curves import ReplicatedTable
from cohortrisk.evaluate.imputed_copies import pooled
from cohortrisk.evaluate.options import Options, Subject
from cohortrisk.evaluate.records import Records
from cohortrisk.metrics.catalog import METRICS
from cohortrisk.metrics.followup import Block, Followup, NotEstimable
from cohortrisk.metrics.scored import Measure, Scored
from cohortrisk.metrics.support import weakness

_BLOCK_BYTES = 400e6
_ALL_BLOCKS_BYTES = 2e9
NOBODY_SCORED = "nobody here was scored"
_Exhibits = dict[tuple[Subject, str], ReplicatedTable]


def estimate_cell(
    cell: Cell,
    records: Records,
    options: Options,
    grid: np.ndarray,
    risks: Mapping[str, np.ndarray],
    counts: np.ndarray | float = 1.0,
) -> None:
    """Fill in the cell's estimates and tables. `counts` multiplies its records' weights."""
    subjects = [subject for subject in cell.subjects if subject != OUTCOMES]
    if not (records.weight[cell.rows] * counts).any():
        for subject in subjects:
            keys = options.keys(subject)
            reason = "the weights are all zero" if cell.rows.size else NOBODY_SCORED
            cell.estimates[subject] = Estimates.empty(keys, options.replicates, reason)
        return

    followup = records.followup(cell.rows, counts)
    cell.weakness = weakness(followup)
    models = list(dict.fromkeys(model for subject in subjects for model in subject))

    def scored_by(model: str, risk: np.ndarray) -> Scored:
        has_curves = cell.subjects.get((model,)) and model not in options.scores
        return Scored(
            followup,
            risk[cell.rows],
            np.union1d(options.cutoffs(model), grid if has_curves else []),
            options.category_cuts,
            None if records.fold is None else records.fold[cell.rows],
            records.is_yes_no,
            frozenset(options.metrics),
        )

    scored = {model: scored_by(model, risks[model]) for model in models}
    exhibits = _exhibits(cell, followup, scored, scored, records, options)
    copies = {
        model: records.copies[model] for model in records.copies.keys() & models if risks[model] is records.risks[model]
    }
    if copies:
        each = []
        shares = np.linspace(1, options.replicates + 1, _copies_to_measure(copies, cell.rows) + 1).astype(int)
        for copy, numbers in enumerate(starmap(range, pairwise(shares))):
            own = scored | {model: scored_by(model, risk[copy]) for model, risk in copies.items()}
            measure = _measure_all(subjects, own, _exhibits(cell, followup, own, scored, records, options), options)
            each.append(replicate(measure, followup, cell.rows, records, options, numbers))
        draws = {
            key: _pooled(key, [one[key] for one in each], options.seed) for key in set.intersection(*map(set, each))
        }
    else:
        draws = replicate(_measure_all(subjects, scored, exhibits, options), followup, cell.rows, records, options)

    for subject in subjects:
        metrics = options.applicable(subject)
        values = {metric.name: draws[subject, metric.name] for metric in metrics if (subject, metric.name) in draws}
        store_results(cell, subject, [scored[model] for model in subject], values, options)
        if copies.keys() & subject:
            cell.estimates[subject].limits.clear()
    for key, exhibit in exhibits.items():
        if key in draws:
            cell.tables.setdefault(key[0], []).extend(exhibit.tabulate(draws[key]).items())


def _copies_to_measure(copies: Mapping[str, np.ndarray], rows: np.ndarray) -> int:
    """Among records with complete inputs all copies are alike, so the first serves every replicate."""
    are_alike = all(np.array_equal(risks[0][rows], other[rows]) for risks in copies.values() for other in risks[1:])
    return 1 if are_alike else len(next(iter(copies.values())))


def _measure_all(
    subjects: list[Subject], scored: dict[str, Scored], exhibits: _Exhibits, options: Options
) -> Callable[[Block], dict[Any, Any]]:
    measures = {subject: _prepare([scored[model] for model in subject], options, subject) for subject in subjects}

    def measure_all(block: Block) -> dict[Any, Any]:
        with np.errstate(all="ignore"):
            values: dict[Any, Any] = {key: exhibit.measure(block) for key, exhibit in exhibits.items()}
            for subject, families in measures.items():
                for family in families:
                    values |= {(subject, name): value for name, value in family(block).items()}
        return values

    return measure_all


def _pooled(key: tuple[Subject, str], copies: list[Any], seed: int) -> Any:
    failure = next((one for one in copies if isinstance(one, NotEstimable)), None)
    return failure or pooled(copies, key[1] if key[1] in METRICS else None, seed)


def _prepare(scored: list[Scored], options: Options, subject: Subject) -> list[Measure]:
    families: dict[ModuleType, list[str]] = {}
    for metric in options.applicable(subject):
        if scored[0].thresholds.size or not metric.needs_threshold:
            families.setdefault(metric.module, []).append(metric.name)
    measures = []
    for module, names in families.items():
        try:
            measures.append(module.prepare(*scored))
        except NotEstimable as reason:
            failure = dict.fromkeys(names, NotEstimable(str(reason)))
            measures.append(lambda _, failure=failure: failure)
    return measures


def _exhibits(
    cell: Cell,
    followup: Followup,
    scored: dict[str, Scored],
    mean: dict[str, Scored],
    records: Records,
    options: Options,
) -> _Exhibits:
    """`mean` has each model's mean risks over any imputed copies, which set the range of its curve."""
    exhibits = {}
    if cell.subjects.get(OUTCOMES) and not records.is_yes_no:
        exhibits[OUTCOMES, "incidence"] = curves.incidence(followup, cell.df)
    for model in (model for model in scored if cell.subjects.get((model,)) and model not in options.scores):
        with suppress(NotEstimable):
            exhibits[(model,), "curve"] = curves.calibration_curve(scored[model], mean[model], cell.df)
        for grouping in scored[model].once(risk_groups.groupings):
            arguments = scored[model], grouping, cell.df
            exhibits[(model,), grouping] = risk_groups.calibration_groups(*arguments)
            if options.calibration_tests and model not in records.copies:
                is_simple = followup.strata is None and records.are_simple(cell.rows)
                tests = risk_groups.calibration_tests(
                    *arguments, is_simple=is_simple, is_fitted=model in options.fitted_to_scored
                )
                exhibits[(model,), f"{grouping} tests"] = tests
    return exhibits


def replicate(
    measure: Callable[[Block], dict[Any, Any]],
    followup: Followup,
    rows: np.ndarray,
    records: Records,
    options: Options,
    numbers: range | None = None,
) -> dict[Any, Any]:
    """Each value as observed and then in every replicate, or those `numbers`, along its last axis; NaN if not finite.

    A replicate's arithmetic does not depend on its block, so neither do the results.
    """
    numbers = range(1, options.replicates + 1) if numbers is None else numbers
    resampler, replicates = records.resampler, len(numbers)
    draws = measure(followup.as_observed())
    for key, value in draws.items():
        if isinstance(value, np.ndarray):
            draws[key] = np.empty((*value.shape[:-1], replicates + 1))
            draws[key][..., :1] = value
    arrays = {key: value for key, value in draws.items() if isinstance(value, np.ndarray)}

    # Wide blocks spare Python's overhead in small cells; narrow ones bound the memory of large ones.
    column_bytes = rows.size + 8 * (int(followup.run[-1]) + 3 * int(followup.event_times_passed[-1]))
    column_bytes += 4 * rows.size * (followup.strata is not None)
    widest = 1024 if rows.size < 4000 else 512 if rows.size < 30_000 else 256 if rows.size < 100_000 else 128
    widest = min(widest, 32 * ceil(max(replicates, 1) / options.threads / 32))
    narrowest = 32 if rows.size < 5_000_000 else 16  # Kernels are slower below 32.
    width = int(np.clip(_BLOCK_BYTES / column_bytes // 32 * 32, narrowest, widest))
    weight = followup.weight * resampler.scale[rows]

    def fill(first: int) -> None:
        counts = resampler.block(rows, numbers[first - 1], min(width, replicates + 1 - first))
        values = measure(Block(followup, counts, weight))
        for key, array in arrays.items():
            array[..., first : first + width] = values[key]

    firsts = range(1, replicates + 1, width)
    threads = min(options.threads, len(firsts), int(_ALL_BLOCKS_BYTES / (column_bytes * width)))
    if threads > 1:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(fill, firsts))
    else:
        list(map(fill, firsts))
    for array in arrays.values():
        array[np.isinf(array)] = np.nan
    return draws
