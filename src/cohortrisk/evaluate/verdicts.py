"""Whether each model is fit to use: it must rank well and be calibrated, and the data may not tell."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from cohortrisk.columns import EVERYONE
from cohortrisk.evaluate.specification import Specification
from cohortrisk.files.schemas import ESTIMATE, LIMITS, Status
from cohortrisk.files.tables import conformed
from cohortrisk.metrics.catalog import CALIBRATION, LEAST_USEFUL_C, Z, is_within_margin

_CLEARLY = 3.3  # Standard errors that chance passes once in a thousand times.
GOOD, POOR, UNCLEAR = "good", "poor", "unclear"
_Row = dict[str, Any]


def verdict_rows(metrics: pd.DataFrame, tested: list[_Row], spec: Specification) -> Iterator[_Row]:
    """`metrics` are those of one population as a whole, at one horizon, and `tested` its findings."""
    ranking, margin, circular = spec.ranking, spec.margin, spec.recalibrated_here
    by_model = {str(model): rows for model, rows in metrics.groupby("model", sort=False)}
    wrong = {
        (row["model"], row["metric"])
        for row in tested
        if row["kind"] == "miscalibration" and row["subgroup"] == EVERYONE
    }
    cards = {model: list(_scorecard(rows, ranking, margin, wrong)) for model, rows in by_model.items()}
    reasons = {model: _overall(by_model[model], card, ranking) for model, card in cards.items()}
    # An average over all periods does not show that a model is fit now.
    reasons |= {
        row["model"]: "cannot_tell"
        for row in tested
        if _has_drifted_out(row, margin) and reasons[row["model"]] in ("fit", "ranks_only")
    }
    for model in cards.keys() & circular:
        reasons[model] = "circular" if reasons[model] == "fit" else reasons[model]
        for cell in cards[model]:
            if cell["metric"] in CALIBRATION and cell["reason"] == GOOD:
                cell["reason"] = UNCLEAR
    for model, rows in by_model.items():
        named = {"kind": "verdict", "model": model, **rows.iloc[0][["population", "subgroup", "horizon"]]}
        rivals = [row["model"] for row in tested if row.get("versus_model") == model and reasons[row["model"]] == "fit"]
        is_outranked = rivals and reasons[model] == "fit"
        yield named | (
            {"reason": "outranked", "versus_model": rivals[0]} if is_outranked else {"reason": reasons[model]}
        )
        yield from (named | cell for cell in cards[model])
        for row in rows[(rows["metric"] == ranking) & (rows["status"] == Status.OK)].itertuples():
            if row.estimate + _CLEARLY / Z * (row.upper - row.estimate) < 0.5:
                yield named | {"kind": "caution", "reason": "inverted", "metric": ranking}


def _has_drifted_out(row: _Row, margin: float) -> bool:
    if row["kind"] != "drift" or row["subgroup"] != EVERYONE:
        return False
    latest = row["subgroup_estimate"]
    return not is_within_margin(latest, latest, margin) if row["metric"] in CALIBRATION else latest < LEAST_USEFUL_C


def _scorecard(rows: pd.DataFrame, ranking: str, margin: float, wrong: set[tuple[str, str]]) -> Iterator[_Row]:
    over_all = rows[rows["metric"] == "net_benefit_over_treat_all"].set_index("threshold")
    for row in rows[rows["metric"].isin([ranking, *CALIBRATION, "net_benefit"])].to_dict("records"):
        metric, lower, upper = row["metric"], row["lower"], row["upper"]
        if metric == ranking:
            is_good, is_poor = lower >= LEAST_USEFUL_C, upper < LEAST_USEFUL_C
        elif metric in CALIBRATION:
            is_good, is_poor = is_within_margin(lower, upper, margin), (row["model"], metric) in wrong
        else:
            gain = over_all[["lower", "upper"]].reindex([row["threshold"]]).iloc[0]
            is_good, is_poor = lower > 0 and gain["lower"] > 0, upper < 0 or gain["upper"] < 0
        reason = np.select([row["status"] != Status.OK, is_good, is_poor], [UNCLEAR, GOOD, POOR], UNCLEAR)
        yield {"metric": metric, "threshold": row["threshold"], "reason": str(reason)}


def _overall(rows: pd.DataFrame, card: list[_Row], ranking: str) -> str:
    marks = {cell["metric"]: cell["reason"] for cell in card}
    calibration = [marks.get(metric) for metric in CALIBRATION]
    if not rows["n"].any():
        return "unscored"
    if marks.get(ranking) == POOR:
        return "no_ranking"
    if POOR in calibration:
        return "miscalibrated"
    if marks.get(ranking) != GOOD:
        return "cannot_tell"
    return {(GOOD, GOOD): "fit", (None, None): "ranks_only"}.get((calibration[0], calibration[1]), "cannot_tell")


def population_cautions(findings: pd.DataFrame, metrics: pd.DataFrame, parts: list[str], margin: float) -> pd.DataFrame:
    """Where a model is fit in several populations together, the parts in which it lies wholly outside the margin."""
    fit = findings[(findings["kind"] == "verdict") & (findings["reason"] == "fit")][["model", "horizon"]]
    rows = metrics[metrics["population"].isin(parts) & (metrics["subgroup"] == EVERYONE)]
    rows = rows[rows["metric"].isin(CALIBRATION) & (rows["status"] == Status.OK)]
    outside = rows[(rows["lower"] > margin) | (rows["upper"] < 1 / margin)].merge(fit)
    return conformed("findings", outside[[*ESTIMATE, *LIMITS]].assign(kind="caution", reason="population"))


def repair_verdicts(findings: pd.DataFrame, repairs: Mapping[str, str]) -> pd.DataFrame:
    """The fit models that were made from a miscalibrated one. `repairs` maps a model to the one that it wraps."""
    overall = findings[(findings["kind"] == "verdict") & (findings["metric"] == "")]
    rows = overall[overall["reason"].isin(["fit", "outranked"])]
    rows = rows.assign(versus_model=rows["model"].map(repairs), reason="repaired")
    broken = overall[overall["reason"] == "miscalibrated"][["model", "horizon"]]
    return (
        rows.dropna(subset="versus_model")
        .astype({"versus_model": object})
        .merge(broken.rename(columns={"model": "versus_model"}))
    )
