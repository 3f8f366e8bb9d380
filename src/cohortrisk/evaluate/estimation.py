"""Estimate one cell: prepare each measure once, then run them all on each block of replicates."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import pairwise, starmap
from math import ceil
from types import ModuleType
from typing import Any

import numpy as np

from cohortrisk.evaluate import curves, risk_groups, risk_strata
from cohortrisk.evaluate.cell_results import store_results
from cohortrisk.evaluate.cells import OUTCOMES, Cell, Estimates
from cohortrisk.evaluate.curves import ReplicatedTable
from cohortrisk.evaluate.imputed_copies import pooled
from cohortrisk.evaluate.records import Records
from cohortrisk.evaluate.specification import Specification, Subject
from cohortrisk.metrics.catalog import METRICS
from cohortrisk.metrics.followup import Block, Followup, NotEstimable
from cohortrisk.metrics.scored import Measure, Scored
from cohortrisk.metrics.support import weakness

_BLOCK_BYTES, _LARGEST_BLOCK_BYTES, _ALL_BLOCKS_BYTES = 400e6, 1.35e9, 2.7e9
_VECTOR = 32
"""The columns that a kernel's inner loop takes at once. Any that are left over go one by one."""
NOBODY_SCORED = "nobody here was scored"
_Exhibits = dict[tuple[Subject, str], ReplicatedTable]


def estimate_cell(
    cell: Cell,
    records: Records,
    spec: Specification,
    grid: np.ndarray,
    risks: Mapping[str, np.ndarray],
    counts: np.ndarray | None = None,
) -> None:
    """Fill in the cell's estimates and tables. `counts` multiplies its records' weights."""
    subjects = [subject for subject in cell.subjects if subject != OUTCOMES]
    if not (records.weight[cell.rows] * (1 if counts is None else counts)).any():
        for subject in subjects:
            keys = spec.keys(subject)
            reason = "the weights are all zero" if cell.rows.size else NOBODY_SCORED
            cell.estimates[subject] = Estimates.empty(keys, spec.replicates, reason)
        return

    followup = records.followup(cell.rows, counts)
    cell.weakness = weakness(followup)
    models = list(dict.fromkeys(model for subject in subjects for model in subject))

    people = records.weight_unit * (records.weight[cell.rows] * (1 if counts is None else counts)).sum()

    def scored_by(model: str, risk: np.ndarray) -> Scored:
        has_curves = cell.subjects.get((model,)) and model not in spec.scores
        return Scored(
            followup,
            records.part(risk, cell.rows),
            np.union1d(spec.cutoffs(model), grid if has_curves else []),
            spec.category_cuts,
            None if records.fold is None else records.fold[cell.rows],
            records.is_yes_no,
            frozenset(metric.name for count in (1, 2) for metric in spec.applicable((model,) * count)),
            cutoffs=[] if model in spec.scores else spec.cutoffs(model),
            by_rule=records.part(records.rules[model], cell.rows) == 1 if model in records.rules else None,
            people_per_weight=people / followup.weight.sum(),
            is_survey=records.resampler.is_survey,
            is_marginal=spec.censoring is None,
            site=records.part(records.labels[spec.sites].codes, cell.rows) if spec.sites else None,
        )

    scored = {model: scored_by(model, risks[model]) for model in models}
    exhibits = _exhibits(cell, followup, scored, scored, records, spec)
    copies = {
        model: records.copies[model] for model in records.copies.keys() & models if risks[model] is records.risks[model]
    }
    if copies:
        each = []
        shares = np.linspace(1, spec.replicates + 1, _copies_to_measure(copies, cell.rows) + 1).astype(int)
        for copy, numbers in enumerate(starmap(range, pairwise(shares))):
            own = scored | {model: scored_by(model, risk[copy]) for model, risk in copies.items()}
            measure = _measure_all(subjects, own, _exhibits(cell, followup, own, scored, records, spec), spec)
            each.append(replicate(measure, followup, cell.rows, records, spec, numbers))
        draws = {key: _pooled(key, [one[key] for one in each], spec.seed) for key in set.intersection(*map(set, each))}
    else:
        draws = replicate(_measure_all(subjects, scored, exhibits, spec), followup, cell.rows, records, spec)

    for subject in subjects:
        metrics = spec.applicable(subject)
        values = {metric.name: draws[subject, metric.name] for metric in metrics if (subject, metric.name) in draws}
        store_results(cell, subject, [scored[model] for model in subject], values, spec)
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
    subjects: list[Subject], scored: dict[str, Scored], exhibits: _Exhibits, spec: Specification
) -> Callable[[Block], dict[Any, Any]]:
    measures = {subject: _prepare([scored[model] for model in subject], spec, subject) for subject in subjects}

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


def _prepare(scored: list[Scored], spec: Specification, subject: Subject) -> list[Measure]:
    families: dict[ModuleType, list[str]] = {}
    for metric in spec.applicable(subject):
        if spec.cuts_of(metric, subject) or (metric.has_curve and scored[0].thresholds.size):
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
    spec: Specification,
) -> _Exhibits:
    """`mean` has each model's mean risks over any imputed copies, which set the range of its curve."""
    exhibits: _Exhibits = {}
    if not spec.has_outcome:
        return exhibits
    if cell.subjects.get(OUTCOMES) and not records.is_yes_no:
        exhibits[OUTCOMES, "incidence"] = curves.incidence(followup, cell.df)
    for model in (model for model in scored if cell.subjects.get((model,)) and model not in spec.scores):
        with suppress(NotEstimable):
            exhibits[(model,), "curve"] = curves.calibration_curve(scored[model], mean[model], cell.df)
        for grouping in scored[model].once(risk_groups.groupings):
            arguments = scored[model], grouping, cell.df
            exhibits[(model,), grouping] = risk_groups.calibration_groups(*arguments)
            if spec.calibration_tests and model not in records.copies:
                is_simple = followup.strata is None and records.are_simple(cell.rows)
                tests = risk_groups.calibration_tests(
                    *arguments, is_simple=is_simple, is_fitted=model in spec.fitted_to_scored
                )
                exhibits[(model,), f"{grouping} tests"] = tests
    for model in (model for model in scored if cell.subjects.get((model,)) and model in spec.scores):
        if model not in records.copies and (points := scored[model].once(risk_strata.points_of)):
            exhibits[(model,), "points"] = risk_strata.score_points(scored[model], *points, cell.df)
    return exhibits


def replicate(
    measure: Callable[[Block], dict[Any, Any]],
    followup: Followup,
    rows: np.ndarray,
    records: Records,
    spec: Specification,
    numbers: range | None = None,
) -> dict[Any, Any]:
    """Each value as observed and then in every replicate, or those `numbers`, along its last axis; NaN if not finite.

    A replicate's arithmetic does not depend on its block, so neither do the results.
    """
    numbers = range(1, spec.replicates + 1) if numbers is None else numbers
    resampler, columns = records.resampler, 1 + len(numbers)
    width, threads = _block_width(followup, columns, spec.threads)
    weight = followup.weight * resampler.scale[rows] if resampler.is_survey else followup.weight

    def measure_from(first: int) -> dict[Any, Any]:
        # Spare columns cost less than a part of a vector does.
        padded = min(width, _VECTOR * ceil((columns - first) / _VECTOR)) if numbers else 1
        counts = resampler.block(rows, numbers.start - 1 + first, padded)
        if first == 0:
            counts[:, 0] = 1
        return measure(Block(followup, counts, weight))

    if threads > 1:
        with ThreadPoolExecutor(threads) as pool:
            blocks = list(pool.map(measure_from, range(0, columns, width)))
    else:
        blocks = list(map(measure_from, range(0, columns, width)))
    # A survey's replicates are rescaled, and its estimates are not.
    observed = measure(followup.as_observed()) if resampler.is_survey else {}
    draws = blocks[0]
    for key in (key for key, value in draws.items() if isinstance(value, np.ndarray)):
        draws[key] = array = np.concatenate([block[key] for block in blocks], axis=-1)[..., :columns]
        if observed:
            array[..., :1] = observed[key]
        array[np.isinf(array)] = np.nan
    return draws


def _block_width(followup: Followup, columns: int, threads: int) -> tuple[int, int]:
    """With the threads to use. Wide blocks spare Python's overhead in small cells, and narrow ones bound the memory."""
    size = followup.size
    column_bytes = size + 8 * (int(followup.run[-1]) + 3 * int(followup.event_times_passed[-1]))
    column_bytes += 4 * size * (followup.strata is not None)
    widest = 1024 if size < 4000 else 512 if size < 30_000 else 256 if size < 100_000 else 128
    widest = min(widest, _VECTOR * ceil(columns / threads / _VECTOR))
    # Finding a record in memory takes as long as 64 of its columns do.
    narrowest = next((width for width in (64, 32) if width * column_bytes <= _LARGEST_BLOCK_BYTES), 16)
    width = min(max(int(_BLOCK_BYTES / column_bytes) // _VECTOR * _VECTOR, narrowest), widest)
    return width, min(threads, ceil(columns / width), int(_ALL_BLOCKS_BYTES / (column_bytes * width)))
