"""A formula without the parts that nobody can reach, such as PREVENT's for an input that the model does not read."""

import re

import pandas as pd

from cohortrisk import sql
from cohortrisk.errors import InputError
from cohortrisk.models.equations.formulas import Adjusted, Form, Strata


def applicable(formula: Form) -> Form:
    return _pruned(formula, pd.DataFrame(index=[0]))


def _pruned(formula: Form, fixed: pd.DataFrame) -> Form:
    """`fixed` has one row, with the values that are the same for everyone."""
    if not isinstance(formula, Strata | Adjusted):
        return formula
    fixed = _with_definitions(formula, fixed)
    if isinstance(formula, Adjusted):
        return formula.model_copy(update={"base": _pruned(formula.base, fixed)})
    strata = [_pruned(one, fixed) for one in formula.strata if not _never_holds(one, fixed)]
    return formula.model_copy(update={"strata": strata})


def _with_definitions(formula: Form, fixed: pd.DataFrame) -> pd.DataFrame:
    for name, text in formula.define.items():
        value = _value(text, fixed)
        fixed = fixed.drop(columns=name, errors="ignore") if value is None else fixed.assign(**{name: value})
    return fixed


def _value(expression: str, fixed: pd.DataFrame) -> pd.Series | None:
    """None if it depends on the person."""
    is_fixed = set(sql.parse(expression).names) <= set(fixed)
    return sql.calculate(fixed, {"value": expression})["value"] if is_fixed else None


def _never_holds(stratum: Form, fixed: pd.DataFrame) -> bool:
    if not stratum.where:
        return False
    fixed = fixed.drop(columns=list(stratum.define), errors="ignore")
    values = (_value(condition, fixed) for condition in _conditions(stratum.where))
    return any(value is not None and value[0] == 0 for value in values)


def _conditions(where: str) -> list[str]:
    """Those that must all hold. It is cut only if every "and" in it joins two of them."""
    parts, tree = re.split(r"(?i)\band\b", where), sql.syntax_tree(where)
    if tree["type"] != "CONJUNCTION_AND" or len(tree["children"]) != len(parts):
        return [where]
    try:
        for part in parts:
            sql.parse(part)
    except InputError:  # A bracket was cut.
        return [where]
    return parts
