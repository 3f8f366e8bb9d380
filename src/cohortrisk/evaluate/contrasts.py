"""Rows of `contrasts`: between models, between subgroups, and how a model changes a gap."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from cohortrisk.evaluate.cells import Cell, Estimates, Layout
from cohortrisk.evaluate.estimates_table import cautions, estimate_rows, key_columns, note, statuses
from cohortrisk.evaluate.options import Key, Options, Subject
from cohortrisk.evaluate.subgroups import Subgrouping
from cohortrisk.evaluate.table_builder import Rows
from cohortrisk.files.schemas import Status
from cohortrisk.groups import UNKNOWN, range_key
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


@dataclass
class _Stack:
    """One model's estimates as groups by keys, with replicates along a third axis."""

    draws: np.ndarray
    apparent: np.ndarray
    denominators: np.ndarray
    reasons: list[list[str]]

    @classmethod
    def of(cls, cells: list[Cell], model: str, keys: list[Key]) -> "_Stack":
        each = [cell.estimates[model,] for cell in cells]
        rows = [each[0].keys.index(key) for key in keys]
        return cls(
            np.array([one.draws[rows] for one in each]),
            np.array([np.full(len(rows), np.nan) if one.apparent is None else one.apparent[rows] for one in each]),
            np.array([one.denominators[rows] for one in each]),
            [[one.notes[row] for row in rows] for one in each],
        )

    def pick(self, groups: list[int]) -> "_Stack":
        reasons = [self.reasons[group] for group in groups]
        return _Stack(self.draws[groups], self.apparent[groups], self.denominators[groups], reasons)

    def __sub__(self, other: "_Stack") -> "_Stack":
        pairs = zip(self.reasons, other.reasons, strict=True)
        reasons = [[own or others for own, others in zip(*pair, strict=True)] for pair in pairs]
        return _Stack(self.draws - other.draws, self.apparent - other.apparent, self.denominators, reasons)


def contrast_rows(subgrouping: Subgrouping, layout: Layout, options: Options) -> Iterator[Rows]:
    for subject, cells in layout.items():
        if not subject:
            continue
        names = dict(zip(("model", "versus_model"), subject, strict=False))
        for rows in _contrasts_of(subject, cells, subgrouping, options):
            yield {"population": subgrouping.population, **names, **rows}


def _contrasts_of(subject: Subject, cells: list[Cell], subgrouping: Subgrouping, options: Options) -> Iterator[Rows]:
    keys, groups = _contrasted_keys(subject, options), subgrouping.keys
    is_pair = len(subject) == 2
    if is_pair and subgrouping.is_detailed:
        for group, cell in zip(groups, cells, strict=True):
            yield {"subgroup": group, **_paired_measures(cell, subject, options.seed)}
    if not keys:
        return
    stacks = [_Stack.of(cells, model, keys) for model in subject]
    if is_pair:
        values = stacks[0] - stacks[1]
        if any(cell.is_survey for cell in cells):
            is_paired = [METRICS[name].share_of in ("records", "events", "nonevents") for name, _ in keys]
            changes = np.where(is_paired, values.draws[..., 0], 0)
            values.draws = steady_small_changes(values.draws, changes, values.denominators, options.seed)
        for group, rows in zip(groups, _tested(values, keys, [[cell] for cell in cells]), strict=True):
            yield {"contrast": "model", "subgroup": group, **rows}
    else:
        values = stacks[0]
        values.draws = steady_extreme_shares(values.draws, values.denominators, options.seed)
        is_distance = [METRICS[name].is_distance for name, _ in keys]
        values.draws[:, is_distance] = steady_distances(values.draws[:, is_distance])

    suffix = "_change" if is_pair else ""
    if gaps := subgrouping.gaps():
        differences = values.pick([own for own, _ in gaps]) - values.pick([other for _, other in gaps])
        sides = [[cells[own], cells[other]] for own, other in gaps]
        for (own, other), rows in zip(gaps, _tested(differences, keys, sides), strict=True):
            yield {"contrast": f"gap{suffix}", "subgroup": groups[own], "versus_subgroup": groups[other], **rows}
    if len(groups) > 1:
        for rows in _ranges(stacks, keys, cells, subgrouping):
            yield {"contrast": f"range{suffix}", "subgroup": range_key(subgrouping.name), **rows}


def _contrasted_keys(subject: Subject, options: Options) -> list[Key]:
    keys = [key for key in options.keys(subject[:1]) if METRICS[key[0]].contrasted]
    if len(subject) == 1:
        return keys
    # The observed risk is the same for both models, and a score's cut-off is not a risk threshold.
    has_score = options.has_score(subject)
    shared = options.keys(subject[1:])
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
    test, _ = wald_family(estimates.draws[None], np.array([[cell.df]]))
    is_tested = np.array([METRICS[name].better is not None for name, _ in estimates.keys], dtype=bool)
    for name in ("lower", "upper", "p"):
        rows[name] = np.where(is_tested, getattr(test, name)[0], rows.get(name, np.nan))
    return rows


def _with_steady_nris(cell: Cell, estimates: Estimates, seed: int) -> Estimates:
    """An NRI's variance is mostly that of its events."""
    estimate = dict(zip((name for name, _ in estimates.keys), estimates.draws[:, 0], strict=True))
    changes = [estimate.get(name.removesuffix("_events") + "_events", 0) for name in estimate]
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
