"""The groups that some variables make among the training rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cohortrisk import sql
from cohortrisk.errors import InputError
from cohortrisk.models.fitting.design import in_display_order, operand
from cohortrisk.models.labels import mention

MAX_GROUPS = 500


@dataclass(frozen=True)
class Group:
    where: str
    label: str
    values: tuple[float | str, ...] = ()

    def members(self, rows: pd.DataFrame) -> np.ndarray:
        return sql.calculate(rows, {"where": self.where})["where"].to_numpy() == 1


def groups_of(rows: pd.DataFrame, by: list[str], key: str = "by") -> list[Group]:
    """In display order. `key` is the setting that names the variables."""
    values = sql.calculate(rows, {term: term for term in by}).dropna().drop_duplicates()
    if len(values) > MAX_GROUPS:
        raise InputError(
            f"`{key}` makes {len(values):,} groups; the limit is {MAX_GROUPS}. "
            "Cut a number into groups with an expression, such as `age >= 60`."
        )
    orders = [in_display_order(term, values[term], rows) for term in values.columns]
    combinations = sorted(values.itertuples(index=False, name=None), key=lambda own: list(map(list.index, orders, own)))
    return [_group(dict(zip(values.columns, own, strict=True))) for own in combinations]


def group_numbers(rows: pd.DataFrame, by: list[str], groups: list[Group]) -> np.ndarray:
    """Each row's place among the groups, or -1 for none."""
    values = pd.MultiIndex.from_frame(sql.calculate(rows, {term: term for term in by}))
    return pd.MultiIndex.from_tuples([group.values for group in groups]).get_indexer(values)


def _group(values: dict[str, float | str]) -> Group:
    def typed(value: float | str) -> str:
        return sql.literal(value) if isinstance(value, str) else repr(float(value)).removesuffix(".0")

    return Group(
        " and ".join(f"{operand(term)} = {typed(value)}" for term, value in values.items()),
        ", ".join(f"{mention(term)}: {mention(term, value)}" for term, value in values.items()),
        tuple(values.values()),
    )
