"""Does a marker add? The likelihood-ratio test of each regression against those whose terms it holds."""

from itertools import permutations

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from cohortrisk.files.schemas import Status
from cohortrisk.files.tables import conformed

_NO_LIKELIHOOD = "the test does not hold with weights, clusters, imputed inputs or a penalty; see term_tests"


def nested_tests(sizes: pd.DataFrame) -> pd.DataFrame:
    """From `fit_size`, whose `signature` names a fit's rows and outcomes, and then each of its columns."""
    rows = []
    for larger, smaller in permutations(sizes.drop_duplicates(["model", "signature"]).to_dict("records"), 2):
        (own_rows, *own), (other_rows, *others) = larger["signature"].split(), smaller["signature"].split()
        if own_rows == other_rows and set(own) > set(others) and (df := larger["df"] - smaller["df"]) > 0:
            statistic = np.maximum(2 * (larger["log_likelihood"] - smaller["log_likelihood"]), 0)
            row = {name: larger[name] for name in ("model", "stratum", "cause", "horizon", "people")}
            row |= {"versus_model": smaller["model"], "chi_square": statistic, "df": df, "p": chdtrc(df, statistic)}
            row["aic_change"] = larger["aic"] - smaller["aic"]
            rows.append(
                row | ({"status": Status.NOT_ESTIMABLE.value, "note": _NO_LIKELIHOOD} if np.isnan(statistic) else {})
            )
    return conformed("nested_tests", pd.DataFrame(rows))
