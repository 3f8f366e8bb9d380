"""`findings`: all that a report's first screen asserts, with the numbers that its other tables hold."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from cohortrisk.columns import EVERYONE
from cohortrisk.evaluate.drift import best_fitting
from cohortrisk.evaluate.faults import with_reasons_for_gaps
from cohortrisk.evaluate.finding_values import in_order, with_values
from cohortrisk.evaluate.specification import Specification
from cohortrisk.evaluate.support import Support
from cohortrisk.evaluate.thresholds import HARM
from cohortrisk.evaluate.verdicts import verdict_rows
from cohortrisk.files.tables import conformed

_Row = dict[str, Any]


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
