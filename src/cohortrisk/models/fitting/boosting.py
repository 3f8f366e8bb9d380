"""Adapt a model with XGBoost trees on the Cox partial likelihood.

With competing events the trees model the subdistribution hazard. A hazard per cause could not keep the
risk monotone, since age raises the competing hazard too.
"""

import json
from dataclasses import replace
from itertools import pairwise
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
import xgboost

from cohortrisk.errors import InputError
from cohortrisk.metrics.cox import PartialLikelihood, RiskSets, risk_sets
from cohortrisk.models.calculate import sum_of_trees, term_values, with_base
from cohortrisk.models.fitting.base_risks import adjusted, honest_risks
from cohortrisk.models.fitting.causes import as_subdistribution, hazard_by_horizon, with_baseline
from cohortrisk.models.fitting.cut_points import bin_of, cut_points
from cohortrisk.models.fitting.design import Column, learn_design
from cohortrisk.models.fitting.sample import (
    Sample,
    held_out_sets,
    notes_on_rows_left_out,
    sample_of,
    training_and_tuning_rows,
    tuning_table,
)
from cohortrisk.models.formulas import BASE_RISK, Score, Split
from cohortrisk.models.kinds.boosted import Boosted
from cohortrisk.models.task import Fit, Task

_BINS = 128
_SHAP_BINS = 10
_PATIENCE = 30


def boost(model: Boosted, task: Task) -> Fit:
    rows = training_and_tuning_rows(task)
    base, design = model.model.fit(task), learn_design(model, task)
    rows = with_base(rows, honest_risks(model.model, base, task, rows))
    columns = [Column(BASE_RISK, "Risk before adaptation", BASE_RISK, ""), *design.columns]
    terms = [column.expression for column in columns]
    rising = {*model.increasing, *([BASE_RISK] if model.monotone else [])}
    if categories := {c.term for c in columns if c.term in rising and c.term != c.expression}:
        raise InputError(f"`{min(categories)}` is a category, which has no order to be `increasing` in.")

    x = np.column_stack([rows[BASE_RISK], term_values(rows, terms[1:])])
    sample = sample_of(rows, x, task, model.max_follow_up)
    # The trees see bins, so that a saved split is a round number and never one person's value.
    cuts = [cut_points(column, _BINS, task.smallest_group) for column in sample.training.x.T]
    binned = replace(sample, x=np.column_stack([bin_of(x, own) for x, own in zip(sample.x.T, cuts, strict=True)]))
    parameters = {
        "max_depth": model.depth,
        "learning_rate": model.learning_rate,
        "monotone_constraints": tuple(int(column.term in rising) for column in columns),
        "min_child_weight": task.smallest_group,  # In expected events.
        "base_score": 0,
        "nthread": 1,  # Sums taken in another order could tip a tied split.
    }
    (held,) = held_out_sets(binned, task.seed)
    booster, scores = _train(parameters, model.max_trees, binned[~held], binned[held])
    count = int(np.argmax(scores)) + 1
    booster = booster[:count] if sample.for_tuning.any() else _train(parameters, count, binned)[0]

    dumped = (_tree(json.loads(text), terms, cuts) for text in booster.get_dump(dump_format="json"))
    trees = [tree for tree in dumped if isinstance(tree, Split)]
    training = as_subdistribution(sample.training)
    score = sum_of_trees(trees, pd.DataFrame(training.x, columns=terms))
    mean = np.average(score, weights=training.weight)
    hazard = hazard_by_horizon(training, score - mean, task.horizon)
    formula = with_baseline(Score(trees=trees, mean=mean), np.log(hazard), design.where)

    tables = {"tuning": tuning_table("boosting", "trees", np.arange(len(scores)) + 1, "likelihood", scores)}
    if task.with_tables:
        contributions = booster.predict(xgboost.DMatrix(binned.training.x), pred_contribs=True)
        tables["shap"] = _shap_table(training, contributions, columns, task.smallest_group)
    notes = design.notes + notes_on_rows_left_out(rows, sample)
    if not trees:
        notes.append("There are too few events for any tree to split, so everyone gets the same risk.")
    return adjusted(base, formula, tables, notes)


def _train(
    parameters: dict[str, Any], rounds: int, training: Sample, held_out: Sample | None = None
) -> tuple[xgboost.Booster, np.ndarray]:
    """The booster, and the held-out log likelihood per event after each round.

    The objective is ours. XGBoost's `survival:cox` does not treat weights exactly as repeated rows, cannot tell
    an event at time zero from a censoring, and overflows in single precision.
    """
    sets, data = _prepared(training)
    unit = sets.weight.mean()

    def gradients(margin: np.ndarray, _: xgboost.DMatrix) -> tuple[np.ndarray, np.ndarray]:
        at = _likelihood(sets, margin)
        expected = sets.weight * at.hazard * at.exposure
        return (expected - at.event_weight) / unit, expected / unit

    booster, scores = xgboost.Booster(parameters, [data]), []
    held_sets, held_data = _prepared(held_out) if held_out else (None, None)
    for number in range(rounds):
        booster.update(data, number, gradients)
        if held_sets and held_data:
            margin = booster.predict(held_data, output_margin=True)
            scores.append(_likelihood(held_sets, margin).value / held_sets.deaths.sum())
            if number - np.argmax(scores) >= _PATIENCE:
                break
    return booster, np.array(scores)


def _prepared(sample: Sample) -> tuple[RiskSets, xgboost.DMatrix]:
    sample = as_subdistribution(sample)
    sets = risk_sets(sample.time, sample.event, sample.weight)
    return sets, xgboost.DMatrix(sample.x[sets.rows], nthread=1)


def _likelihood(sets: RiskSets, margin: np.ndarray) -> PartialLikelihood:
    return PartialLikelihood(sets, margin[None, :] - margin.mean(dtype=float), np.ones(1))


def _tree(node: dict[str, Any], terms: list[str], cuts: list[np.ndarray]) -> Split | float:
    """XGBoost's tree over bins, as one over the terms' own values."""
    if "leaf" in node:
        return round(float(node["leaf"]), 6)
    position = int(node["split"].removeprefix("f"))
    children = {child["nodeid"]: _tree(child, terms, cuts) for child in node["children"]}
    below = cuts[position][ceil(node["split_condition"]) - 1]
    return Split(term=terms[position], below=below, yes=children[node["yes"]], no=children[node["no"]])


def _shap_table(sample: Sample, contributions: np.ndarray, columns: list[Column], smallest: int) -> pd.DataFrame:
    """Each predictor's contribution to the log hazard, within bins of its values."""
    table = []
    for column, x, shap in zip(columns, sample.x.T, contributions.T.astype(float), strict=False):
        cuts = cut_points(x, _SHAP_BINS, smallest)
        bins = bin_of(x, cuts)
        for number, name in enumerate(_bin_names(x, cuts)):
            own, weight = bins == number, sample.weight[bins == number]
            mean = np.average(shap[own], weights=weight)
            sd = np.sqrt(np.average((shap[own] - mean) ** 2, weights=weight))
            value = np.average(x[own], weights=weight)
            table.append((column.expression, column.label, name, value, own.sum(), mean, sd))
    return pd.DataFrame(table, columns=["variable", "label", "bin", "value", "n", "mean", "sd"])


def _bin_names(values: np.ndarray, cuts: np.ndarray) -> list[str]:
    if not len(cuts):
        return ["all"]
    if np.isin(values, [0, 1]).all():
        return ["no", "yes"]
    between = [f"{low:g} to <{high:g}" for low, high in pairwise(cuts)]
    return [f"<{cuts[0]:g}", *between, f"{cuts[-1]:g} or more"]
