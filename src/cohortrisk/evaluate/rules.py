"""A model's own rule for treatment, such as `diabetes or risk >= 0.075`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from cohortrisk import sql
from cohortrisk.errors import InputError

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

RISK = "risk"
"""In a rule, this is always the model's own risk or score."""


def variables_in(rules: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(name for rule in rules for name in sql.parse(rule).names if name != RISK))


def percent_problems(model: str, rule: str) -> Iterator[str]:
    """For a model that gives risks. No risk reaches 7.5, so such a rule would quietly go by its other parts."""
    for node in sql.nodes(sql.syntax_tree(rule)):
        sides = [node[name] for name in ("left", "right", "input", "lower", "upper") if node.get(name)]
        if any(side.get("column_names") == [RISK] for side in sides):
            for limit in (sql.text_of(side) for side in sides if side["class"] == "CONSTANT"):
                if limit.replace(".", "").isdigit() and float(limit) >= 1:
                    yield f"treat_if > {model}: `risk` is a fraction, so write {limit}% as {float(limit) / 100:g}."


def applied(model: str, rule: str, records: pd.DataFrame, risk: np.ndarray | float) -> np.ndarray:
    """1 where the rule holds, 0 where it does not, and NaN where a missing value leaves that open."""
    readable = records.filter(variables_in([rule])).assign(**{RISK: risk})
    try:
        holds = sql.calculate(readable, {"holds": rule}, strict=False)["holds"]
    except InputError as error:
        raise InputError(*(f"treat_if > {model}: {problem}" for problem in error.problems)) from None
    if not holds.dropna().isin([0, 1]).all():
        raise InputError(f"treat_if > {model}: `{rule}` must be true or false, as `diabetes or risk >= 0.075` is.")
    return holds.to_numpy(float)
