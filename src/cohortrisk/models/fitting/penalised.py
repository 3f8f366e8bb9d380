"""Penalised Cox and logistic coefficients from glmstar (GPL-2.0-only)."""

import warnings
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from glmnet import CoxNet, LogNet
from glmnet.cox import CoxFamily
from scipy.interpolate import CubicSpline

from cohortrisk.metrics.cox import RiskSets
from cohortrisk.metrics.newton import logistic_parts
from cohortrisk.metrics.weights import are_whole, in_common_unit
from cohortrisk.models.fitting.causes import Learned
from cohortrisk.models.fitting.cox import check_proportional_hazards
from cohortrisk.models.fitting.design import DesignColumn
from cohortrisk.models.fitting.glm import logistic_shift
from cohortrisk.models.fitting.regression import Coefficients
from cohortrisk.models.fitting.sample import Sample, TimedSample, held_out_sets, tuning_table
from cohortrisk.models.task import CannotFit, Task

# Held-out likelihood is smooth in the log penalty, so folds are fitted at some penalties and a spline
# gives the rest. The lasso's curve has small kinks, and needs the closer spacing.
_LASSO_STRIDE, _RIDGE_STRIDE = 4, 9
_TOLERANCE = 1e-7


def elastic_net(
    sample: Sample,
    columns: list[DesignColumn],
    task: Task,
    *,
    l1_ratio: float,
    penalty: float | None = None,
    tune_by: str = "likelihood",
    folds: int = 10,
) -> Learned[Coefficients]:
    sample = _with_repeats_merged(sample)
    if penalty:
        refit = partial(
            _end_of_path, l1_ratio=l1_ratio, wanted=np.geomspace(100 * penalty, penalty, 10), tolerance=1e-11
        )
        values, tables, notes = refit(sample.training), {}, []
    else:
        held_out = held_out_sets(sample, task.seed, folds if tune_by == "likelihood" else None)
        penalties, path = _path(sample.training, l1_ratio)
        if tune_by == "likelihood":
            scores = _held_out_likelihood(sample, held_out, l1_ratio, penalties)
        else:
            (held,) = held_out
            # Where the design holds people back, the others are the training people, whose path is known.
            of_others = path if sample.for_tuning.any() else _path(sample[~held], l1_ratio, penalties)[1]
            tuning = sample[held]
            reached = [tuning.concordance(tuning.x @ values, task.target.main_horizon) for values in of_others]
            scores = np.pad(reached, (0, len(penalties) - len(reached)), constant_values=np.nan)
        step = {0.0: "ridge", 1.0: "lasso"}.get(l1_ratio, "elastic net")
        tables = {"tuning": tuning_table(step, "penalty", penalties, tune_by, scores)}
        best = np.nanargmax(scores)
        values = path[best]
        refit = partial(_end_of_path, l1_ratio=l1_ratio, wanted=penalties[best] * np.array([9, 3, 1]))
        dropped = "The weakest penalties did not converge, and were not considered."
        notes = [dropped] if np.isnan(scores).any() else []
    if not values.any():
        notes.append("The penalty removed every predictor, so everyone gets the same risk.")
        return Learned(Coefficients(values, refit=lambda _: values), tables, notes)
    return Learned(Coefficients(values, refit=refit), tables, notes)


def _end_of_path(sample: Sample, l1_ratio: float, wanted: np.ndarray, tolerance: float = _TOLERANCE) -> np.ndarray:
    """Coordinate descent needs to approach a weak penalty from stronger ones."""
    penalties, path = _path(sample, l1_ratio, wanted, tolerance)
    if len(penalties) < len(wanted):
        raise CannotFit(f"it does not converge at a penalty of {wanted[-1]:g}; choose a larger one")
    return path[-1]


def lasso_then_ridge(sample: Sample, columns: list[DesignColumn], task: Task, *, folds: int) -> Learned[Coefficients]:
    lasso = elastic_net(sample, columns, task, l1_ratio=1, folds=folds)
    chosen = lasso.value.values != 0
    if not chosen.any():
        return lasso
    selected = [column for column, is_chosen in zip(columns, chosen, strict=True) if is_chosen]
    ridge = elastic_net(replace(sample, x=sample.x[:, chosen]), selected, task, l1_ratio=0, folds=folds)
    values = np.zeros(len(columns))
    values[chosen] = ridge.value.values

    def refit(other: Sample) -> np.ndarray:
        assert ridge.value.refit
        refitted = np.zeros(len(columns))
        refitted[chosen] = ridge.value.refit(replace(other, x=other.x[:, chosen]))
        return refitted

    test = Learned(None)
    if isinstance(sample, TimedSample) and task.with_tables:
        test = check_proportional_hazards(sample.training, columns, chosen)
    tuning = pd.concat([lasso.tables["tuning"], ridge.tables["tuning"]], ignore_index=True)
    notes = lasso.notes + ridge.notes + test.notes
    return Learned(Coefficients(values, refit=refit), {"tuning": tuning, **test.tables}, notes)


def _with_repeats_merged(sample: Sample) -> Sample:
    """The fewest rows that give the same fit, where whole weights count as repeated rows.

    Efron's rule tells tied copies of an event from one heavier event, so only other rows can be merged.
    """
    weight = in_common_unit(sample.weight)
    if not (isinstance(sample, TimedSample) and are_whole(weight)):
        return replace(sample, weight=weight)
    record = np.column_stack([sample.person, sample.time, sample.status, sample.x])
    first = np.flatnonzero(np.append(True, (record[1:] != record[:-1]).any(axis=1)))
    total, is_event = np.add.reduceat(weight, first), sample.event[first]
    copies = np.where(is_event, total, 1).astype(int)
    return replace(sample[np.repeat(first, copies)], weight=np.repeat(total / copies, copies))


def _path(
    sample: Sample, l1_ratio: float, penalties: np.ndarray | None = None, tolerance: float = _TOLERANCE
) -> tuple[np.ndarray, np.ndarray]:
    """The penalties that converged, from the strongest, and the coefficients at each."""
    if not np.ptp(sample.x, axis=0).any():
        assert penalties is not None, "Only a fold can leave every column constant."
        return penalties, np.zeros((len(penalties), sample.x.shape[1]))
    # Its `sample_weight` argument is silently ignored.
    outcome = pd.DataFrame({"status": sample.event.astype(int), "weight": sample.weight})
    options = {"alpha": l1_ratio, "weight_id": "weight", "lambda_values": penalties}
    if isinstance(sample, TimedSample):
        # Only the order of times matters, and glmstar refuses a time of zero.
        outcome["event"] = np.unique(sample.time, return_inverse=True)[1] + 1.0
        solver = CoxNet(family=CoxFamily(tie_breaking="efron"), **options)
    else:
        solver = LogNet(response_id="status", **options)
    solver.control.thresh = tolerance
    with warnings.catch_warnings(action="ignore"):  # A path cut short is reported in a note.
        solver.fit(sample.x, outcome)
    if not np.isfinite(solver.lambda_values_).all():
        raise CannotFit("the penalised fit does not converge")
    return solver.lambda_values_, solver.coefs_


def _held_out_likelihood(
    sample: Sample, held_out: list[np.ndarray], l1_ratio: float, penalties: np.ndarray
) -> np.ndarray:
    """Per event, at each penalty."""
    steps = len(penalties) - 1
    stride = _LASSO_STRIDE if l1_ratio else _RIDGE_STRIDE
    fitted = np.unique(np.linspace(0, steps, max(steps // stride + 1, 8)).round().astype(int))
    total = np.zeros(len(fitted))
    for held in held_out:
        _, path = _path(sample[~held], l1_ratio, penalties[fitted])
        added = _added_likelihood(sample, held, path @ sample.x.T)
        total += np.pad(added, (0, len(fitted) - len(path)), constant_values=np.nan)
    reached = np.isfinite(total)
    if reached.sum() < 2:
        return np.append(total[0], np.full(steps, np.nan))
    per_event = total[reached] / (sample.weight @ sample.event)
    return CubicSpline(fitted[reached], per_event, extrapolate=False)(np.arange(steps + 1))


def _added_likelihood(sample: Sample, held: np.ndarray, linear: np.ndarray) -> np.ndarray:
    """What the held-out people add to the likelihood of the others' fit, for each row of `linear`.

    Cox's likelihood is no sum over people, so there it is Verweij and van Houwelingen's difference.
    """
    if isinstance(sample, TimedSample):
        everyone, others = (RiskSets(sample.time, sample.event, sample.weight * kept) for kept in (True, ~held))
        return _likelihood(everyone, linear) - _likelihood(others, linear)
    intercepts = np.array([logistic_shift(one[~held], sample.event[~held], sample.weight[~held]) for one in linear])
    return logistic_parts(linear[:, held] + intercepts[:, None], sample.event[held])[0] @ sample.weight[held]


def _likelihood(sets: RiskSets, linear: np.ndarray) -> np.ndarray:
    """Efron's log partial likelihood for each row of `linear`, without the derivatives that a solver needs."""
    linear = linear.take(sets.rows, axis=1)
    linear -= linear.max(axis=1, keepdims=True)
    hazard = np.exp(linear) * sets.weight
    at_risk, tied = (sums[:, sets.term_step] for sums in (sets.at_risk(hazard), sets.among_events(hazard)))
    with np.errstate(divide="ignore", invalid="ignore"):
        return linear @ (sets.weight * sets.event) - np.log(at_risk - sets.fraction_gone * tied) @ sets.term_weight
