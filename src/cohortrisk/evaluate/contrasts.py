"""Rows of `contrasts`: between models, between subgroups, and how a model changes a gap."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from cohortrisk.evaluate.cells import Cell, Estimates, Layout, widened
from cohortrisk.evaluate.estimates_table import cautions, estimate_rows, key_columns, note, statuses
from cohortrisk.evaluate.specification import Key, Specification, Subject
from cohortrisk.evaluate.table_builder import Rows
from cohortrisk.files.schemas import Status
from cohortrisk.groups import UNKNOWN, range_key
from cohortrisk.groups.membership import Subgrouping
from cohortrisk.metrics.catalog import METRICS
from cohortrisk.metrics.inference import (
    Inference,
    failures,
    group_range,
    nearly_all_worked,
    range_change,
    steady_distances,
    steady_extreme_shares,
    steady_small_changes,
    wald_family,
)

KINDS = ("model", "gap", "range")


class Contrast(NamedTuple):
    kind: str
    """Of the `KINDS`. For two models, a gap or a range is how one of them changes the other's."""
    models: Subject
    metrics: Collection[str]


@dataclass
class _Stack:
    """One model's estimates as groups by keys, with replicates along a third axis."""

    draws: np.ndarray
    apparent: np.ndarray
    denominators: np.ndarray
    reasons: list[list[str]]
    widening: np.ndarray

    @classmethod
    def of(cls, cells: list[Cell], model: str, keys: list[Key]) -> "_Stack":
        each = [cell.estimates[model,] for cell in cells]
        rows = [each[0].keys.index(key) for key in keys]
        return cls(
            np.array([one.draws[rows] for one in each]),
            np.array([np.full(len(rows), np.nan) if one.apparent is None else one.apparent[rows] for one in each]),
            np.array([one.denominators[rows] for one in each]),
            [[one.notes[row] for row in rows] for one in each],
            np.array([[one.widening] for one in each]),
        )

    def pick(self, groups: list[int]) -> "_Stack":
        reasons, widening = [self.reasons[group] for group in groups], self.widening[groups]
        return _Stack(self.draws[groups], self.apparent[groups], self.denominators[groups], reasons, widening)

    def __sub__(self, other: "_Stack") -> "_Stack":
        pairs = zip(self.reasons, other.reasons, strict=True)
        reasons = [[own or others for own, others in zip(*pair, strict=True)] for pair in pairs]
        widening = np.maximum(self.widening, other.widening)
        return _Stack(self.draws - other.draws, self.apparent - other.apparent, self.denominators, reasons, widening)


class ContrastPlan:
    """The contrasts that the questions need in one subgrouping."""

    def __init__(self, needed: Iterable[Contrast]) -> None:
        self._metrics = defaultdict[tuple[str, frozenset[str]], set[str]](set)
        for kind, models, metrics in needed:
            if len(set(models)) == len(models):
                self._metrics[kind, frozenset(models)].update(metrics)

    def metrics(self, kind: str, subject: Subject) -> set[str]:
        return self._metrics.get((kind, frozenset(subject)), set())

    def among(self, pairs: list[Subject]) -> list[Subject]:
        return [pair for pair in pairs if any(self.metrics(kind, pair) for kind in KINDS)]


def contrast_rows(subgrouping: Subgrouping, layout: Layout, plan: ContrastPlan, spec: Specification) -> Iterator[Rows]:
    for subject in filter(None, layout):
        names = {"population": subgrouping.population} | dict(zip(("model", "versus_model"), subject, strict=False))
        if len(subject) == 2 and subgrouping.is_detailed:
            for group, cell in zip(subgrouping.keys, layout[subject], strict=True):
                yield {**names, "subgroup": group, **_paired_measures(cell, subject, spec.seed)}
        for kind in KINDS:
            # Groups differ in size, so only models are compared by their totals.
            metrics = {name for name in plan.metrics(kind, subject) if kind == "model" or not METRICS[name].is_total}
            if keys := _contrasted_keys(subject, metrics, spec):
                stacks = [_Stack.of(layout[subject], model, keys) for model in subject]
                yield from (
                    names | rows for rows in _contrasts(kind, stacks, keys, layout[subject], subgrouping, spec.seed)
                )


def _contrasts(
    kind: str, stacks: list[_Stack], keys: list[Key], cells: list[Cell], subgrouping: Subgrouping, seed: int
) -> Iterator[Rows]:
    groups, is_pair = subgrouping.keys, len(stacks) == 2
    values, name = _steadied(stacks, keys, cells, seed), f"{kind}_change" if is_pair else kind
    if kind == "model":
        values.draws = widened(values.draws, values.widening)
        for group, rows in zip(groups, _tested(values, keys, [[cell] for cell in cells]), strict=True):
            yield {"contrast": kind, "subgroup": group, **rows}
    elif kind == "gap" and (gaps := subgrouping.gaps()):
        differences = values.pick([first for first, _ in gaps]) - values.pick([versus for _, versus in gaps])
        sides = [[cells[first], cells[versus]] for first, versus in gaps]
        for (first, versus), rows in zip(gaps, _tested(differences, keys, sides), strict=True):
            yield {"contrast": name, "subgroup": groups[first], "versus_subgroup": groups[versus], **rows}
    elif kind == "range" and len(groups) > 1:
        for rows in _ranges(stacks, keys, cells, subgrouping):
            yield {"contrast": name, "subgroup": range_key(subgrouping.name), **rows}


def _steadied(stacks: list[_Stack], keys: list[Key], cells: list[Cell], seed: int) -> _Stack:
    """One model's values, or two models' differences, with the variance that resampling misses."""
    if len(stacks) == 1:
        values, is_distance = stacks[0], [METRICS[name].is_distance for name, _ in keys]
        terms = [
            max(estimates.curve_terms for estimates in cell.estimates.values()) if cell.estimates else 3
            for cell in cells
        ]
        values.draws = steady_extreme_shares(values.draws, values.denominators, seed)
        values.draws[:, is_distance] = steady_distances(values.draws[:, is_distance], np.array(terms))
        return values
    values = stacks[0] - stacks[1]
    if any(cell.is_survey for cell in cells):
        is_paired = [METRICS[name].share_of in ("records", "events", "nonevents") for name, _ in keys]
        changes = np.where(is_paired, values.draws[..., 0], 0)
        values.draws = steady_small_changes(values.draws, changes, values.denominators, seed)
    return values


def _contrasted_keys(subject: Subject, metrics: set[str], spec: Specification) -> list[Key]:
    keys = [key for key in spec.keys(subject[:1]) if key[0] in metrics and METRICS[key[0]].contrasted]
    if len(subject) == 1:
        return keys
    # The observed risk is the same for both models, and a score's cut-off is not a risk threshold.
    has_score = spec.has_score(subject)
    shared = spec.keys(subject[1:])
    return [key for key in keys if key in shared and key[0] != "observed" and not (has_score and key[1] is not None)]


def _counts(cell: Cell, versus: Cell) -> Rows:
    return {
        "n": cell.counts["n"],
        "events": cell.counts["events"],
        "versus_n": versus.counts["n"],
        "versus_events": versus.counts["events"],
    }


def _paired_measures(cell: Cell, pair: Subject, seed: int) -> Rows:
    """NRIs are tested against zero like differences. Agreement has an interval only."""
    estimates = _with_steady_nris(cell, cell.estimates[pair], seed) if cell.is_survey else cell.estimates[pair]
    rows = estimate_rows(cell, estimates) | _counts(cell, cell) | {"contrast": "model"}
    test, _ = wald_family(widened(estimates.draws, estimates.widening)[None], np.array([[cell.df]]))
    is_tested = np.array([METRICS[name].better is not None for name, _ in estimates.keys], dtype=bool)
    for name in ("lower", "upper", "p"):
        rows[name] = np.where(is_tested, getattr(test, name)[0], rows.get(name, np.nan))
    return rows


def _with_steady_nris(cell: Cell, estimates: Estimates, seed: int) -> Estimates:
    """An NRI's variance is mostly that of its events."""
    estimate = dict(zip((name for name, _ in estimates.keys), estimates.draws[:, 0], strict=True))
    changes = [estimate.get(name.removesuffix("_events") + "_events", 0) for name, _ in estimates.keys]
    draws = steady_small_changes(estimates.draws, np.array(changes), np.array(cell.counts["events"]), seed)
    return replace(estimates, draws=draws)


def _tested(differences: _Stack, keys: list[Key], sides: list[list[Cell]]) -> Iterator[Rows]:
    """Each difference's rows; together they are one family for the adjusted p."""
    test, adjusted = wald_family(differences.draws, np.array([[min(c.df for c in cells)] for cells in sides]))
    failed = np.where(np.isnan(test.estimate), 0, failures(differences.draws))
    replicates, columns = differences.draws.shape[-1] - 1, key_columns(keys)
    for index, cells in enumerate(sides):
        shared = cautions(*cells)
        each = zip(test.estimate[index].tolist(), differences.reasons[index], failed[index].tolist(), strict=True)
        yield {
            **columns,
            **{name: values[index].copy() for name, values in test._asdict().items()},
            **_counts(cells[0], cells[-1]),
            "note": [note(value, [reason], shared, count, replicates) for value, reason, count in each],
            "status": statuses(test.estimate[index], *cells),
            "p_adjusted": adjusted[index],
            "failed_replicates": failed[index],
            "apparent": differences.apparent[index],
        }


def _ranges(stacks: list[_Stack], keys: list[Key], cells: list[Cell], subgrouping: Subgrouping) -> Iterator[Rows]:
    """The range of one model, or its difference from a second's."""
    names = np.array(subgrouping.keys)
    is_known = np.array([UNKNOWN not in levels for levels in subgrouping.levels])
    # A group's own noise must be well measured, or the noisiest one decides the test.
    is_usable = (is_known & [not cell.is_thin for cell in cells])[:, None]
    for stack in stacks:
        is_usable = is_usable & ~np.isnan(stack.draws[..., 0])
        is_usable &= nearly_all_worked(stack.draws)
    # Neighbouring keys nearly always use the same groups, and are then tested together.
    for usable, same in groupby(range(len(keys)), lambda column: is_usable[:, column].tolist()):
        used, columns = np.flatnonzero(usable), np.fromiter(same, int)
        rows: Rows = key_columns([keys[column] for column in columns]) | {"failed_replicates": 0}
        rows |= {name: sum(cells[group].counts[name] for group in used) for name in ("n", "events")}
        if used.size < 2:
            reason = "fewer than two groups have enough events for an estimate"
            yield rows | {"note": reason, "status": Status.NOT_ESTIMABLE.value}
            continue
        chosen, df = np.ix_(used, columns), min(cells[group].df for group in used)
        draws = [stack.draws[chosen] for stack in stacks]
        apparent = [np.ptp(stack.apparent[chosen], axis=0) for stack in stacks]
        if len(stacks) == 1:
            test = Inference(*np.transpose([group_range(of_key, df) for of_key in draws[0].swapaxes(0, 1)]))
            ordered = names[used[np.argsort(draws[0][..., 0], axis=0, kind="stable")]]
            rows |= {"highest": ordered[-1], "lowest": ordered[0], "apparent": apparent[0]}
        else:
            test = range_change(draws[0], draws[1], df)
            rows["apparent"] = apparent[0] - apparent[1]
        rows |= test._asdict() | {"p_adjusted": test.p}
        yield rows | {"note": "leaves out groups with too few events" if used.size < is_known.sum() else ""}
