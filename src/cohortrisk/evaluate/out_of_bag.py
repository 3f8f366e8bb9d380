"""The leave-one-out bootstrap (Efron and Tibshirani 1997): people are judged by the refits that did not see them.

It is the refits' performance that is averaged, and never their risks, since a mean of many trees does better than one.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from cohortrisk.evaluate.cells import Cell, Estimates
from cohortrisk.evaluate.records import Records
from cohortrisk.evaluate.refitted_cells import (
    judges_performance,
    mean_over_refits,
    measured,
    rows_of,
    shift,
    subjects_with,
)
from cohortrisk.evaluate.specification import Specification, Subject
from cohortrisk.metrics.catalog import METRICS, SLOPE
from cohortrisk.metrics.inference import percentile_interval

# Risks of 0 and 1, which trees give, have no log odds.
_EXTREME_RISK = 1e-4
_MOST_NEVER_OUT = 0.01
# Each person keeps the risks of this many refits, which bounds the memory and the time.
_SETS = 10
_TOO_FEW_REFITS = "too few refitted replicates give a risk for people whom they left out"


class _LeftOutRisks:
    """Sets of one model's risks. In each, a person's risk is from another of the refits that left them out."""

    def __init__(self, fitted: np.ndarray, is_trained: np.ndarray) -> None:
        self.fitted, self.is_wanted = fitted, is_trained & ~np.isnan(fitted)
        self.risks = np.full((_SETS, fitted.size), np.nan)
        self.replicates = np.full((_SETS, fitted.size), np.iinfo(np.int32).max, dtype=np.int32)

    def add(self, replicate: int, risk: np.ndarray, is_out: np.ndarray) -> None:
        """The sets hold each person's earliest refits, in order, whatever order they arrive in."""
        rows = np.flatnonzero(is_out & ~np.isnan(risk) & (replicate < self.replicates[-1]))
        self.risks[-1, rows], self.replicates[-1, rows] = risk[rows], replicate
        order = self.replicates[:, rows].argsort(axis=0, kind="stable")
        for table in (self.risks, self.replicates):
            table[:, rows] = np.take_along_axis(table[:, rows], order, axis=0)

    @property
    def is_usable(self) -> bool:
        return bool(np.isnan(self.risks[0, self.is_wanted]).mean() <= _MOST_NEVER_OUT)

    def of_set(self, number: int) -> np.ndarray:
        """Someone who was left out fewer times starts again with their first. Held-out people keep their risks."""
        times_out = np.sum(~np.isnan(self.risks), axis=0)
        risk = self.risks[number % np.maximum(times_out, 1), np.arange(times_out.size)]
        # The rare person who was in every sample gets a risk that says nothing about them.
        risk[times_out == 0] = np.nanmean(risk)
        return np.where(self.is_wanted, risk, self.fitted)


class OutOfBag:
    def __init__(self, cells: list[Cell], records: Records, spec: Specification, is_trained: np.ndarray) -> None:
        self.cells, self.records, self.spec, self.is_trained = cells, records, spec, is_trained
        self.ranking = replace(spec, metrics=[name for name in spec.metrics if METRICS[name].is_concordance])
        self.models: dict[str, _LeftOutRisks] = {}
        self.concordances = defaultdict[tuple[Cell, Subject], list[np.ndarray]](list)
        self.apparent: dict[tuple[Cell, Subject], np.ndarray] = {}

    @property
    def learners(self) -> list[str]:
        """The models whose estimates are made here. Of regressions, only some intervals' limits are."""
        return [model for model in self.models if self.spec.optimism_of(model) == "out_of_bag"]

    def add(self, replicate: int, refitted: dict[str, np.ndarray]) -> None:
        records = self.records
        is_out = records.resampler.counts(replicate) == 0
        for model, risk in refitted.items():
            if model not in self.models:
                self.models[model] = _LeftOutRisks(records.one_risk(model), self.is_trained)
            self.models[model].add(replicate, risk, is_out)
        # Both members of a pair must be scored by one fit. Leaving out someone with the event lowers the risk of all
        # who are like them, so across refits they would rank below their peers.
        for cell in (cell for cell in self.cells if self.ranking.metrics and self.is_trained[cell.rows].all()):
            singles = _singles(refitted, cell)
            for subject, values in measured(cell, singles, refitted, records, self.ranking, among=is_out).items():
                self.concordances[cell, subject].append(values)

    def _risks(self, number: int) -> dict[str, np.ndarray]:
        """Every model's, with one of the sets for those that were refitted."""
        fitted = {model: self.records.one_risk(model) for model in self.records.risks}
        return fitted | {model: sets.of_set(number) for model, sets in self.models.items() if sets.is_usable}

    def put_risks_in_place(self) -> None:
        """Give the learners their first set, so that every curve, table and replicate is of left-out people."""
        records, left_out = self.records, self._risks(0)
        unusable = [model for model, sets in self.models.items() if not sets.is_usable]
        records.form_strata(risk for model, risk in left_out.items() if model not in unusable)
        for cell in self.cells:
            apparent = measured(cell, subjects_with(self.learners, cell), records.risks, records, self.spec)
            self.apparent |= {(cell, subject): values for subject, values in apparent.items()}
        for model in self.learners:
            if model in records.copies:
                records.copies[model] = _moved_with_first(records.copies[model], left_out[model], self.is_trained)
            records.risks[model] = np.where(self.is_trained, left_out[model], records.risks[model])

    def correct(self) -> None:
        sets = [self._risks(number) for number in range(_SETS)]
        # What the estimates are of so far. A regression that is paired with a learner has its fitted risks there.
        in_place = {model: self.records.one_risk(model) for model in self.records.risks}
        bagged = in_place | {model: np.mean([risks[model] for risks in sets], axis=0) for model in self.learners}
        judged = [name for name in self.spec.metrics if judges_performance(METRICS[name])]
        slope = [name for name in self.spec.metrics if METRICS[name].measure == SLOPE.measure]
        regressions = [model for model in self.models if model not in self.learners and self.models[model].is_usable]
        unusable = [model for model in self.learners if not self.models[model].is_usable]
        for cell in self.cells:
            subjects = subjects_with(self.learners, cell)
            so_far = self._mean_values(cell, subjects, [in_place], judged)
            for subject, values in self._mean_values(cell, subjects, sets, judged).items():
                estimates = cell.estimates[subject]
                for row, value in (values | self._concordances(cell, subject)).items():
                    shift(estimates, row, value - so_far[subject][row])
                if estimates.apparent is not None:
                    estimates.apparent = self.apparent[cell, subject]
            # In a weak model each estimator leans one way, so an interval also spans one that leans the other.
            for subject, values in self._mean_values(cell, _singles(self.learners, cell), [bagged], slope).items():
                _span(cell, subject, values)
            for subject, values in self._mean_values(cell, _singles(regressions, cell), sets, slope).items():
                _span(cell, subject, values | self._concordances(cell, subject))
            for subject in subjects_with(unusable, cell):
                _withdraw(cell.estimates[subject])
                cell.tables[subject] = []

    def _mean_values(
        self, cell: Cell, subjects: list[Subject], sets: list[dict[str, np.ndarray]], metrics: list[str]
    ) -> dict[Subject, dict[int, float]]:
        """By row of each subject's estimates."""
        spec, means = replace(self.spec, metrics=metrics), {}
        by_set = [measured(cell, subjects, risks, self.records, spec) for risks in sets]
        for subject in subjects:
            rows = rows_of(cell.estimates[subject], metrics)
            means[subject] = dict(zip(rows, mean_over_refits(values[subject] for values in by_set), strict=True))
        return means

    def _concordances(self, cell: Cell, subject: Subject) -> dict[int, float]:
        if (cell, subject) not in self.concordances:
            return {}
        rows = rows_of(cell.estimates[subject], self.ranking.metrics)
        return dict(zip(rows, mean_over_refits(self.concordances[cell, subject]), strict=True))


def _singles(models: Iterable[str], cell: Cell) -> list[Subject]:
    return [(model,) for model in models if (model,) in cell.subjects]


def _span(cell: Cell, subject: Subject, others: dict[int, float]) -> None:
    """Stretch these rows' intervals to hold one of the same width around another estimate."""
    estimates = cell.estimates[subject]
    for row, other in others.items():
        lower, upper = percentile_interval(estimates.draws_for_intervals[row], cell.df)
        distance = other - estimates.draws[row, 0]
        limits = np.array([lower + np.fmin(distance, 0), upper + np.fmax(distance, 0)])
        estimates.limits[row] = tuple(limits.clip(0, 1) if METRICS[estimates.keys[row][0]].is_fraction else limits)


def _moved_with_first(copies: np.ndarray, left_out: np.ndarray, is_trained: np.ndarray) -> np.ndarray:
    """The refits scored the first imputed copy. The others lie as far from it as they do for the fit."""
    fitted, first = (logit(risk.clip(_EXTREME_RISK, 1 - _EXTREME_RISK)) for risk in (copies, left_out))
    return np.where(is_trained, expit(first + fitted - fitted[0]), copies)


def _withdraw(estimates: Estimates) -> None:
    estimates.draws[:], estimates.limits = np.nan, {}
    estimates.notes = [_TOO_FEW_REFITS] * len(estimates.keys)
