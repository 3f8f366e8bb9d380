"""Fit a model once in each group."""

from dataclasses import replace
from typing import Any

import pandas as pd

from cohortrisk.columns import EVENT, PERSON, STATUS, TIME
from cohortrisk.models.base import Model
from cohortrisk.models.fitting.causes import stacked
from cohortrisk.models.fitting.design import operand
from cohortrisk.models.fitting.groups import Group, groups_of
from cohortrisk.models.formulas import Strata
from cohortrisk.models.task import CannotFit, Fit, Remedy, Task


def fit_in_groups(model: Model, by: list[str], task: Task) -> Fit:
    strata: list[Any] = []
    tables, notes = {}, []
    remedies: frozenset[Remedy] = frozenset()
    for group in groups_of(task.train, by):
        try:
            fit = model.fit(_within(group, task))
        except CannotFit as reason:
            notes.append(f"The group ({group.label}) is not scored, because {reason}.")
            continue
        where = f"{group.where} and {operand(fit.formula.where)}" if fit.formula.where else group.where
        strata.append(fit.formula.model_copy(update={"where": where}))
        tables[group.label] = fit.tables
        notes += [f"In the group ({group.label}): {note}" for note in fit.notes]
        remedies |= fit.remedies
    if not strata:
        raise CannotFit("no group has enough events")
    # Not validated, since a forest is no formula that a file could hold.
    return Fit(Strata.model_construct(form="strata", strata=strata), stacked(tables, "stratum"), notes, remedies)


def _within(group: Group, task: Task) -> Task:
    def members(rows: pd.DataFrame | None) -> pd.DataFrame | None:
        return None if rows is None else rows[group.members(rows)].reset_index(drop=True)

    train = task.train[group.members(task.train)].reset_index(drop=True)
    if train[PERSON][(train[STATUS] == EVENT) & (train[TIME] <= task.horizon)].nunique() < task.smallest_group:
        raise CannotFit("it has too few events in the training rows")
    return replace(task, train=train, tune=members(task.tune), scored_outcomes=members(task.scored_outcomes))
