"""Missing values about which the measured ones say nothing, so that imputing them would invent data."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import gammaln

from cohortrisk import sql
from cohortrisk.columns import COHORT, IDENTIFIERS
from cohortrisk.models.base import Model
from cohortrisk.models.imputation import Imputation
from cohortrisk.models.missing.derived import Derivation, sources_of
from cohortrisk.models.missing.drawn import Unmeasured
from cohortrisk.models.missing.typical import with_fixed_values
from cohortrisk.models.task import SMALLEST_GROUP

_BY_CHANCE = 1e-8
"""A large study has up to a hundred thousand groups to look at, so chance stops under one in a thousand."""
_STRAY_SHARE = 0.02
_MOST_LEVELS, _MOST_TO_PAIR = 60, 10

Condition = tuple[str, np.ndarray]
"""In SQL, and whether each row meets it."""
Levels = tuple[np.ndarray, list[str]]
"""Each row's level, counted from 1 with 0 for none, and the condition for each."""


def reasons_not_to_impute(
    records: pd.DataFrame,
    models: Collection[Model],
    rule: Imputation,
    derived: Mapping[str, Derivation],
    places: Collection[str],
) -> Iterator[tuple[str, str]]:
    """Each such variable, with the cause and remedy. Groups by `places` are taken to be like any others."""
    names = sources_of((name for model in models for name in model.imputable()), derived)
    rows = with_fixed_values(records, rule, names)
    lacking = [name for name in names if 0 < rows[name].count() < len(rows)]
    if rule.method == "none" or not lacking:
        return
    equations = (part for model in models for part in model.parts() if not part.is_fitted)
    in_equations = sources_of((name for part in equations for name in part.imputable()), derived)
    gates = [name for name in rows.columns if not name.startswith("_") and name not in {*IDENTIFIERS, *places}]
    levels = {gate: found for gate in gates if (found := _levels(rows[gate]))}
    numbers = {name: rows[name].to_numpy() for name in names if pd.api.types.is_numeric_dtype(rows[name])}
    unmeasured, cohorts = Unmeasured([rows], lacking), rows[COHORT].unique()
    for name in lacking:
        is_measured = ~unmeasured.among(rows, name)
        others = [gate for gate in gates if name not in sources_of([gate], derived)]
        for cohort in cohorts:
            at = np.flatnonzero(is_measured & (rows[COHORT] == cohort))
            if not (is_missing := rows[name].isna().to_numpy()[at]).any():
                continue
            reason = _one_value(name, rows[name].iloc[at], rows[name], name in in_equations)
            if not reason and name not in rule.extrapolate and is_missing.sum() >= SMALLEST_GROUP:
                own = [(levels[gate][0][at], levels[gate][1]) for gate in others if gate in levels]
                ends = _ends({gate: numbers[gate][at] for gate in others if gate in numbers}, is_missing)
                reason = _skipped(name, is_missing, own, ends)
            if reason:
                yield name, f"In '{cohort}', {reason}" if len(cohorts) > 1 else reason


def _one_value(name: str, own: pd.Series, everyone: pd.Series, is_in_equation: bool) -> str | None:
    """As where a box is ticked or left blank."""
    if own.nunique() != 1:
        return None
    value, known, missing = own.dropna().iloc[0], own.count(), own.isna().sum()
    share = (everyone == value).sum() / everyone.count()
    # A fit leaves a constant out, so a few blanks reach no risk. And a small cohort may lack a rare value by chance.
    if (share == 1 and not is_in_equation and missing < known) or _BY_CHANCE**0.5 < share**known < 1:
        return None
    return (
        f"'{name}' is {_in_sql(value)} in all {known:,} rows that have it, so imputation would give that to the other "
        f"{missing:,} too. If a blank means something, such as no, say so in the variable's mapping, as with "
        "`if_missing: no`. Otherwise correct the mapping, or take it out of the model."
    )


def _skipped(name: str, is_missing: np.ndarray, gates: list[Levels], ends: Iterable[Condition]) -> str | None:
    """As where a question is not put to those who gave some answer to another."""

    def association(gate: Levels) -> float:
        size = np.bincount(gate[0])
        return (np.bincount(gate[0], is_missing - is_missing.mean()) ** 2 / size.clip(min=1)).sum() - len(size) / 4

    candidates = [*_groups(gates, is_missing, 1), *ends]
    likeliest = sorted(gates, key=association, reverse=True)[:_MOST_TO_PAIR]
    if not (candidates := candidates or list(_groups(likeliest, is_missing, 2))):
        return None
    where, members = max(candidates, key=lambda one: one[1].sum())
    count, size = (members & is_missing).sum(), members.sum()
    return (
        f"'{name}' is missing in {'all' if count == size else f'{count:,} of the'} {size:,} rows where {where}, as if "
        "the question was skipped there, so imputation would give them other people's values. If a blank means "
        "something, such as 0, say so in the variable's mapping with `if_missing: 0`, or for those rows alone with "
        f'`imputation: {{fill: [{{values: {{{name}: 0}}, where: "{where}"}}]}}`. If they do have values, like those '
        f"of others, say `imputation: {{extrapolate: [{name}]}}`."
    )


def _levels(column: pd.Series) -> Levels | None:
    """A number with many values has zero and the rest."""
    if pd.api.types.is_datetime64_any_dtype(column):
        return None
    codes, values = pd.factorize(column, sort=True)
    if 1 < len(values) <= (SMALLEST_GROUP if pd.api.types.is_numeric_dtype(column) else _MOST_LEVELS):
        return (codes + 1).astype(np.int8), [f"{column.name} = {_in_sql(value)}" for value in values]
    if len(values) > 1 and values[0] == 0:
        return np.minimum(codes + 1, 2).astype(np.int8), [f"{column.name} = 0", f"{column.name} > 0"]
    return None


def _groups(gates: list[Levels], is_missing: np.ndarray, size: int) -> Iterator[Condition]:
    """For each set of that many variables, its groups that lack the value, together."""
    for chosen in combinations(gates, size):
        shape = [len(conditions) + 1 for _, conditions in chosen]
        cell = np.ravel_multi_index([codes for codes, _ in chosen], shape)
        known, missing = np.bincount(2 * cell + is_missing, minlength=2 * np.prod(shape)).reshape(-1, 2).T
        places = np.array(np.unravel_index(np.arange(len(known)), shape))
        found = np.flatnonzero(_lacks_it(known, missing, known.sum(), missing.sum()) & places.all(axis=0))
        if len(found):
            each = ([own[level - 1] for (_, own), level in zip(chosen, places[:, one], strict=True)] for one in found)
            yield " or ".join(map(" and ".join, each)), np.isin(cell, found)


def _ends(numbers: Mapping[str, np.ndarray], is_missing: np.ndarray) -> Iterator[Condition]:
    """Everyone beyond a limit, as of age, where most of as many people just inside it have the value."""
    for name, column in numbers.items():
        for sign, beyond in ((1, "<"), (-1, ">")):
            values = sign * column.astype(float)
            limit = np.nanmin(values, where=~is_missing, initial=np.inf)
            if (size := (members := values < limit).sum()) >= SMALLEST_GROUP and limit < np.inf:
                inside = np.flatnonzero(values >= limit)
                missing = is_missing[inside[np.argsort(values[inside], kind="stable")[:size]]]
                if missing.mean() < 0.5 and _lacks_it(np.array(0), size, (~missing).sum(), size + missing.sum()):
                    yield f"{name} {beyond} {_in_sql(sign * limit)}", members


def _lacks_it(known: np.ndarray, missing: np.ndarray, all_known: int, all_missing: int) -> np.ndarray:
    """Whether a group has no values, or just strays, where chance would not leave it so few (Fisher's test)."""

    def log_ways(total: np.ndarray | int, chosen: np.ndarray) -> np.ndarray:
        return gammaln(total + 1) - gammaln(chosen + 1) - gammaln(total - chosen + 1)

    size, everyone = known + missing, all_known + all_missing
    log_chance = log_ways(all_known, known) + log_ways(all_missing, missing) - log_ways(everyone, size)
    is_empty = (known < SMALLEST_GROUP) & (known <= _STRAY_SHARE * size) & (known * everyone < all_known * size)
    return is_empty & (missing >= SMALLEST_GROUP) & (log_chance < np.log(_BY_CHANCE))


def _in_sql(value: object) -> str:
    return sql.literal(value) if isinstance(value, str) else f"{value:.10g}"
