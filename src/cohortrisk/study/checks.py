"""Checks of a study's models against its records, made before anything is fitted."""

from collections.abc import Collection, Iterator, Mapping

import numpy as np
import pandas as pd

from cohortrisk import columns
from cohortrisk.errors import InputError
from cohortrisk.metrics.states import EVENT
from cohortrisk.models.base import Model
from cohortrisk.models.imputation import Imputation
from cohortrisk.models.missing.derived import Derivation
from cohortrisk.models.missing.not_imputable import reasons_not_to_impute
from cohortrisk.target import Target

# Below this many events or non-events, a real predictor could match the outcome by chance.
_FEWEST_TO_RECOGNISE_THE_OUTCOME = 15


def check_models(
    records: pd.DataFrame, models: Mapping[str, Model], target: Target, sources: Mapping[str, str]
) -> None:
    """`sources` gives the file and column behind each variable."""
    problems = scale_problems(records, models, sources)
    for name, model in models.items():
        problems += (f"models > {name}: {problem}" for problem in _input_problems(records, model, target, sources))
    if problems:
        raise InputError(*problems)


def check_can_be_imputed(
    records: pd.DataFrame,
    models: Mapping[str, Model],
    rule: Imputation,
    derived: Mapping[str, Derivation],
    sources: Mapping[str, str],
    places: Collection[str],
) -> None:
    """`places` are variables such as the site, which may never measure an input."""
    problems = [
        f"{sources[name]}: {reason}" if name in sources else reason
        for name, reason in reasons_not_to_impute(records, models.values(), rule, derived, places)
    ]
    if problems:
        raise InputError(*problems)


def scale_problems(rows: pd.DataFrame, models: Mapping[str, Model], sources: Mapping[str, str]) -> list[str]:
    """Such as a percent taken as a fraction. Models whose inputs the rows lack are passed over."""
    problems = []
    for name, model in models.items():
        try:
            if set(model.inputs()) <= set(rows):
                model.check(rows)
        except InputError as error:
            for problem in error.problems:
                places = [sources[variable] for variable in model.inputs() if f"'{variable}'" in problem]
                problems.append(": ".join([f"models > {name}", *places[:1], problem]))
    return problems


def _input_problems(records: pd.DataFrame, model: Model, target: Target, sources: Mapping[str, str]) -> Iterator[str]:
    outcome = "the outcome or its follow-up time" if target.is_timed else "the outcome"
    for name in model.inputs():
        if records[name].isna().all() and columns.copies_of(name) not in records:
            yield (
                f"{sources[name]}: '{name}' is missing in all {len(records):,} eligible rows. "
                "Correct its mapping, or take it out of the model."
            )
        elif pd.api.types.is_datetime64_dtype(records[name]):
            yield (
                f"{sources[name]}: '{name}' is a date, which a model cannot read. Make a number of it under the "
                f"study's `variables`, such as `year({name})`."
            )
        elif model.learns and _is_the_outcome(records[name], records, target):
            yield (
                f"{sources[name]}: the predictor '{name}' repeats {outcome} in all "
                f"{records[name].count():,} rows. It cannot be known at baseline, so take it out of the model."
            )


def _is_the_outcome(values: pd.Series, records: pd.DataFrame, target: Target) -> bool:
    known = (values.notna() & (records.get(columns.OUTCOME_IS, 0) == 0)).to_numpy()
    codes, distinct = pd.factorize(values[known])
    time = records[columns.TIME].to_numpy()[known] if target.is_timed else np.zeros(known.sum())
    if len(distinct) > 3:
        is_number = pd.api.types.is_numeric_dtype(values)
        return (
            is_number
            and np.ptp(time) > 0
            and abs(np.corrcoef(values[known], time)[0, 1]) > 0.9999
            and len(pd.unique(time)) > _FEWEST_TO_RECOGNISE_THE_OUTCOME
        )
    has_event = records[columns.STATUS].to_numpy()[known] == EVENT
    for event in (has_event, *(has_event & (time <= horizon) for horizon in target.years)):
        by_outcome = np.bincount(2 * codes + event, minlength=6).reshape(3, 2)
        if by_outcome.sum(axis=0).min() >= _FEWEST_TO_RECOGNISE_THE_OUTCOME and not by_outcome.min(axis=1).any():
            return True
    return False
