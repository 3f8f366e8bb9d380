"""Findings as they may be shared: with the numbers of the disclosed tables, and none about a small group."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from cohortrisk.columns import EVERYONE
from cohortrisk.disclosure import numbers
from cohortrisk.disclosure.groups import Auditor
from cohortrisk.disclosure.identifiers import WITHHELD
from cohortrisk.disclosure.shifts import limit_shifts
from cohortrisk.evaluate.finding_values import with_values
from cohortrisk.files.schemas import LIMITS, Status
from cohortrisk.metrics.catalog import CALIBRATION

_COMPLETE = ["complete_estimate", "complete_lower", "complete_upper"]
_NO_VERDICT = {"reason": "cannot_tell", "versus_model": "", "unsure": ""} | dict.fromkeys(
    ["threshold", "support", "events_needed"], np.nan
)


def shared_findings(exact: pd.DataFrame, shared: Mapping[str, pd.DataFrame], auditor: Auditor) -> pd.DataFrame:
    """Without their `text`, which holds exact numbers and must be written again."""
    rows = exact.assign(text="")
    if auditor.min_cell == 1 or not len(rows):
        return rows
    rows = with_values(rows, shared).assign(hidden="")
    is_tested, is_caution = rows["p_adjusted"].notna(), rows["kind"] == "caution"
    rows["p_adjusted"] = numbers.to_digits(rows["p_adjusted"], 2)

    # These say whom a model scored, so they are judged as the population's description is.
    rows = rows.join(auditor.exposures(rows[["population"]], is_description=True).assign(is_total=False))
    rests_on_few = rows["people"] < auditor.min_cell
    limit_shifts(rows)
    numbers.round_counts(rows, ["n", "versus_n", "records"], auditor.min_cell)
    rows["n"] = rows["n"].mask(rests_on_few)
    rows["estimate"] = rows["estimate"].mask(exact["records"].notna(), (rows["n"] / rows["records"]).round(3))
    for name in _COMPLETE:
        rows[name] = numbers.to_digits(rows[name].astype(float).round(3)).mask(rests_on_few)
    is_drift = rows["kind"] == "drift"
    step = np.where(rows["metric"].isin(CALIBRATION), 0.01, 0.001) * is_drift
    for name in [*LIMITS, "subgroup_estimate", "versus_estimate"]:
        rows[name] = numbers.to_step(rows[name], step)
    is_named = is_caution & (rows["subgroup"] != EVERYONE)
    rows.loc[is_named & rests_on_few, "subgroup"] = WITHHELD

    rows["support"] = rows["support"].astype(float).round(2)
    is_small = auditor.exposures(rows)["is_small"] & (rows["reason"] != "unassessed")
    rows.loc[is_small & (rows["kind"] == "verdict") & (rows["metric"] == ""), list(_NO_VERDICT)] = list(
        _NO_VERDICT.values()
    )
    rows.loc[is_small & (rows["kind"] == "verdict") & (rows["metric"] != ""), "reason"] = "unclear"
    rows.loc[is_small & (rows["reason"] == "short_follow_up"), "estimate"] = np.nan
    is_dropped = (is_tested & (rows["status"] == Status.WITHHELD)) | (
        is_small & (is_named | (rows["reason"] == "inverted"))
    )
    is_dropped |= auditor.exposures(rows)["is_part_of_withheld"]
    is_dropped |= (rows["period_from"] != "") & rests_on_few
    return rows.loc[~is_dropped, list(exact)].reset_index(drop=True)
