"""The steps of `repairs` side by side. Each is an ordinary model, so this only rearranges their results."""

from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd

from cohortrisk.files.mirror import other_way_round
from cohortrisk.files.schemas import ESTIMATE, LIMITS
from cohortrisk.files.tables import Tables, conformed, looked_up

_REPAIR_METRICS = [
    *("uno_c", "auc", "observed", "oe_ratio", "calibration_slope", "ici"),
    *("flagged", "fnr", "fpr", "missed", "net_benefit"),
]


class RepairStep(NamedTuple):
    step: str
    label: str
    model: str
    """Its name among the study's models."""


def repair_tables(
    tables: Mapping[str, pd.DataFrame], repaired: str, steps: list[RepairStep], populations: list[str], groups: set[str]
) -> Tables:
    """Each step's estimates, their paired changes from the first step, and what its fits had to note."""
    ladder, metrics, contrasts = pd.DataFrame(steps, columns=RepairStep._fields), tables["metrics"], tables["contrasts"]
    wanted = metrics["population"].isin(populations) & metrics["subgroup"].isin(groups)
    metrics = metrics[wanted & metrics["metric"].isin(_REPAIR_METRICS)]
    places = metrics[["horizon", "population", "subgroup"]].drop_duplicates()
    rows = places.merge(ladder, how="cross").merge(metrics)

    pairs = contrasts[contrasts["contrast"] == "model"]
    swapped = pairs.assign(**other_way_round(pairs))
    first = rows.assign(versus_model=steps[0].model)
    changes = looked_up(first, pd.concat([pairs, swapped]), [*ESTIMATE, "versus_model"])
    names = ["change", "change_lower", "change_upper", "p", "change_status", "change_decimals"]
    kept = rows[[*ESTIMATE, "step", "label", *LIMITS, "at_least", "at_most", "decimals", "status", "note"]]
    repairs = kept.assign(model=repaired, **changes[[*LIMITS, "p", "status", "decimals"]].set_axis(names, axis=1))
    notes = ladder.merge(tables["model_notes"])[["step", "label", "text"]].drop_duplicates()
    return {"repairs": conformed("repairs", repairs), "repair_notes": conformed("repair_notes", notes)}
