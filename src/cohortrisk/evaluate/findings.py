"""`findings`: all that a report's first screen asserts, with the numbers that its other tables hold."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from cohortrisk.columns import EVERYONE
from cohortrisk.evaluate.drift import best_fitting
from cohortrisk.evaluate.faults import with_reasons_for_gaps
from cohortrisk.evaluate.specification import Specification
from cohortrisk.evaluate.support import Support
from cohortrisk.evaluate.thresholds import HARM
from cohortrisk.evaluate.verdicts import verdict_rows
from cohortrisk.files.mirror import mirrored
from cohortrisk.files.schemas import ESTIMATE, LIMITS, Status
from cohortrisk.files.tables import conformed, looked_up

_KINDS = ["verdict", "miscalibration", "gap", "better_model", "drift", "caution"]
_Row = dict[str, Any]
_AS_SHOWN = ["at_least", "at_most", "decimals"]


def findings_table(
    tables: Mapping[str, pd.DataFrame],
    tested: list[_Row],
    cautions: list[_Row],
    supports: Mapping[str, Mapping[str, Support]],
    spec: Specification,
) -> pd.DataFrame:
    """Without their `text`. `supports` are by horizon, as text, and then by model."""
    metrics, verdicts = tables["metrics"], list[_Row]()
    whole = metrics[(metrics["population"] == spec.headline) & (metrics["subgroup"] == EVERYONE)]
    tested = with_reasons_for_gaps(best_fitting(tested))
    for _, rows in whole.groupby("horizon", sort=False, dropna=False) if spec.has_outcome else ():
        own = [row for row in tested if np.array_equal(row["horizon"], rows["horizon"].iloc[0], equal_nan=True)]
        verdicts += verdict_rows(rows, own, supports.get(str(rows["horizon"].iloc[0]), {}), spec)
    tested = [row for row in tested if row["kind"] != HARM]
    return with_values(in_order(conformed("findings", pd.DataFrame([*verdicts, *tested, *cautions]))), tables)


def in_order(findings: pd.DataFrame) -> pd.DataFrame:
    return findings.sort_values("kind", key=lambda kinds: kinds.map(_KINDS.index), kind="stable", ignore_index=True)


def with_values(findings: pd.DataFrame, tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Each estimate as `metrics` and `contrasts` give it, so that a finding can show nothing that they hold back."""
    if not (is_looked_up := (findings["metric"] != "") & (findings["kind"] != "drift")).any():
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
