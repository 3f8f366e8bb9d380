"""What publishing does with `findings`: their order, their numbers, and those that follow from others. No kernels."""

from collections.abc import Mapping

import pandas as pd

from cohortrisk.columns import EVERYONE
from cohortrisk.files.mirror import mirrored
from cohortrisk.files.schemas import ESTIMATE, LIMITS, MISCALIBRATED, PASSING, Status
from cohortrisk.files.tables import conformed, looked_up
from cohortrisk.metrics.catalog import CALIBRATION

_KINDS = ["verdict", "miscalibration", "gap", "better_model", "drift", "shift", "caution"]
_AS_SHOWN = ["at_least", "at_most", "decimals"]


def in_order(findings: pd.DataFrame) -> pd.DataFrame:
    return findings.sort_values("kind", key=lambda kinds: kinds.map(_KINDS.index), kind="stable", ignore_index=True)


def with_values(findings: pd.DataFrame, tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Each estimate as `metrics` and `contrasts` give it, so that a finding can show nothing that they hold back."""
    if not (is_looked_up := (findings["metric"] != "") & ~findings["kind"].isin(["drift", "shift"])).any():
        return findings
    rows, metrics, contrasts = findings[is_looked_up], tables["metrics"], tables["contrasts"]
    is_gap, is_pair = rows["versus_subgroup"] != "", rows["versus_model"] != ""
    swapped = rows.assign(
        subgroup=rows["subgroup"].mask(is_gap, rows["versus_subgroup"]),
        versus_subgroup=rows["subgroup"].where(is_gap, ""),
        model=rows["model"].mask(is_pair, rows["versus_model"]),
        versus_model=rows["model"].where(is_pair, ""),
    )
    values = own = looked_up(rows, metrics, ESTIMATE)[[*LIMITS, "status"]]
    if len(contrasts):
        keys = [*ESTIMATE, "versus_model", "versus_subgroup"]
        forth, back = (looked_up(one, contrasts, keys)[[*LIMITS, "status"]] for one in (rows, swapped))
        back = back.assign(**mirrored(back))
        values = own.mask(is_gap | is_pair, forth.where(forth["status"].notna(), back, axis=0), axis=0)
    findings = findings.astype(dict.fromkeys([*LIMITS, *_AS_SHOWN, "subgroup_estimate", "versus_estimate"], float))
    findings.loc[is_looked_up, LIMITS] = values[LIMITS].astype(float)
    findings.loc[is_looked_up, "status"] = values["status"].fillna(Status.WITHHELD.value)
    is_single = ~(is_gap | is_pair)
    as_shown = looked_up(rows[is_single], metrics, ESTIMATE)
    findings.loc[as_shown.index, _AS_SHOWN] = as_shown[_AS_SHOWN].astype(float)
    findings.loc[as_shown.index, "note"] = as_shown["note"].fillna("")
    for name, side in [("subgroup_estimate", own), ("versus_estimate", looked_up(swapped, metrics, ESTIMATE))]:
        findings.loc[is_looked_up, name] = side["estimate"].astype(float).where(is_gap)
    return findings


def population_cautions(findings: pd.DataFrame, metrics: pd.DataFrame, parts: list[str], margin: float) -> pd.DataFrame:
    """Where a model is fit in several populations together, the parts in which it lies wholly outside the margin."""
    fit = findings[(findings["kind"] == "verdict") & findings["reason"].isin(PASSING)][["model", "horizon"]]
    rows = metrics[metrics["population"].isin(parts) & (metrics["subgroup"] == EVERYONE)]
    rows = rows[rows["metric"].isin(CALIBRATION) & (rows["status"] == Status.OK)]
    outside = rows[(rows["lower"] > margin) | (rows["upper"] < 1 / margin)].merge(fit)
    return conformed("findings", outside[[*ESTIMATE, *LIMITS]].assign(kind="caution", reason="population"))


def repair_verdicts(findings: pd.DataFrame, repairs: Mapping[str, str]) -> pd.DataFrame:
    """The fit models that were made from a miscalibrated one. `repairs` maps a model to the one that it wraps."""
    overall = findings[(findings["kind"] == "verdict") & (findings["metric"] == "")]
    rows = overall[overall["reason"].isin([*PASSING, "outranked"])]
    rows = rows.assign(versus_model=rows["model"].map(repairs), reason="repaired")
    broken = overall[overall["reason"].isin(MISCALIBRATED)][["model", "horizon"]]
    return (
        rows.dropna(subset="versus_model")
        .astype({"versus_model": object})
        .merge(broken.rename(columns={"model": "versus_model"}))
    )
