"""Which terms clearly breach proportional hazards."""

import pandas as pd

CLEAR = 0.001
"""The chance of naming any term of a study whose hazards are all proportional, by Bonferroni's correction."""


def clear_breaches(tests: pd.DataFrame) -> dict[str, list[str]]:
    """The terms' labels by model, from `proportional_hazards`. Only the event's own hazard counts."""
    if not len(tests):
        return {}
    tested = tests[(tests["term"] != "global") & (tests["cause"] != "competing") & tests["p"].notna()]
    breached = tested[tested["p"] * len(tested) < CLEAR]
    return {str(model): list(dict.fromkeys(own["label"])) for model, own in breached.groupby("model", sort=False)}
