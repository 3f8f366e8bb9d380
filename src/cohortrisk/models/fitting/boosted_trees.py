"""XGBoost trees on the Cox partial likelihood, or the logistic one for a yes or no.

With competing events the trees model the subdistribution hazard. A hazard per cause could not keep the
risk monotone, since age raises the competing hazard too.
"""

import json
from collections.abc import Callable
from math import ceil
from typing import Any

import numpy as np
import xgboost

from cohortrisk.metrics.cox import PartialLikelihood, risk_sets
from cohortrisk.metrics.newton import logistic_parts
from cohortrisk.models.equations.formulas import Split
from cohortrisk.models.fitting.causes import as_subdistribution
from cohortrisk.models.fitting.glm import logistic_shift
from cohortrisk.models.fitting.sample import Sample, TimedSample

_PATIENCE = 30
# From the trees' sum to the log likelihood per event, and each row's gradient and curvature of the loss.
_Likelihood = Callable[[np.ndarray], tuple[float, np.ndarray, np.ndarray]]


def train(
    parameters: dict[str, Any], rounds: int, training: Sample, held_out: Sample | None = None
) -> tuple[xgboost.Booster, np.ndarray]:
    """The booster, and the held-out log likelihood per event after each round.

    The objective is ours. XGBoost's `survival:cox` does not treat weights exactly as repeated rows, cannot tell
    an event at time zero from a censoring, and overflows in single precision.
    """
    likelihood, data = _prepared(training)
    booster, scores = xgboost.Booster(parameters, [data]), []
    held_likelihood, held_data = _prepared(held_out) if held_out else (None, None)
    for number in range(rounds):
        booster.update(data, number, lambda margin, _: likelihood(margin)[1:])
        if held_likelihood and held_data:
            scores.append(held_likelihood(booster.predict(held_data, output_margin=True))[0])
            if number - np.argmax(scores) >= _PATIENCE:
                break
    return booster, np.array(scores)


def _prepared(sample: Sample) -> tuple[_Likelihood, xgboost.DMatrix]:
    """Neither likelihood depends on the level of the trees' sum, which is set afterwards."""
    if not isinstance(sample, TimedSample):
        weight = sample.weight / sample.weight.mean()

        def logistic(margin: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
            log_odds = margin + logistic_shift(margin.astype(float), sample.event, weight)
            value, slope, curvature = logistic_parts(log_odds.astype(float), sample.event)
            return weight @ value / (weight @ sample.event), -weight * slope, weight * curvature

        return logistic, xgboost.DMatrix(sample.x, nthread=1)

    timed = as_subdistribution(sample)
    sets = risk_sets(timed.time, timed.event, timed.weight)
    unit = sets.weight.mean()

    def cox(margin: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        at = PartialLikelihood(sets, margin[None, :] - margin.mean(dtype=float), np.ones(1))
        expected = sets.weight * at.hazard * at.exposure
        return at.value / sets.deaths.sum(), (expected - at.event_weight) / unit, expected / unit

    return cox, xgboost.DMatrix(timed.x[sets.rows], nthread=1)


def contributions(booster: xgboost.Booster, x: np.ndarray) -> np.ndarray:
    """SHAP values, as rows by predictors."""
    return booster.predict(xgboost.DMatrix(x), pred_contribs=True)[:, :-1].astype(float)


def trees_of(booster: xgboost.Booster, terms: list[str], cuts: list[np.ndarray]) -> list[Split]:
    """XGBoost's trees over bins, as ones over the terms' own values. Those without a split are left out."""

    def converted(node: dict[str, Any]) -> Split | float:
        if "leaf" in node:
            return round(float(node["leaf"]), 6)
        position = int(node["split"].removeprefix("f"))
        children = {child["nodeid"]: converted(child) for child in node["children"]}
        below = cuts[position][ceil(node["split_condition"]) - 1]
        return Split(term=terms[position], below=below, yes=children[node["yes"]], no=children[node["no"]])

    trees = (converted(json.loads(text)) for text in booster.get_dump(dump_format="json"))
    return [tree for tree in trees if isinstance(tree, Split)]
