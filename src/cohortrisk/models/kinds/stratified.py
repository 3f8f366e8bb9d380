"""Another model, fitted once in each group."""

from dataclasses import replace
from typing import Any, Literal

from pydantic import Field

from cohortrisk.columns import PERSON, STATUS, TIME
from cohortrisk.config.settings import OneOrMore, Sql
from cohortrisk.files.tables import stacked
from cohortrisk.metrics.states import EVENT
from cohortrisk.models.equations.formulas import Strata, names_in
from cohortrisk.models.fitting.design import operand
from cohortrisk.models.fitting.groups import Group, groups_of
from cohortrisk.models.labels import listed_labels
from cohortrisk.models.task import SMALLEST_GROUP, CannotFit, Fit, Remedy, Task
from cohortrisk.models.wrapper import Wrapper
from cohortrisk.target import Horizon, Target, duration


class Stratified(Wrapper):
    """A separate fit of any model for each group. A group with too few events goes unscored."""

    kind: Literal["stratified"]
    by: OneOrMore[Sql] = Field(min_length=1)
    """The variables or expressions that make the groups."""

    def own_inputs(self) -> list[str]:
        return names_in(self.by)

    def fit(self, task: Task) -> Fit:
        strata: dict[Horizon, list[Any]] = {horizon: [] for horizon in task.target.horizons}
        tables, notes = [], []
        remedies: frozenset[Remedy] = frozenset()
        for group in groups_of(task.train, self.by):
            try:
                own = _within(group, task)
                fit = self.model.fit(own)
            except CannotFit as reason:
                notes.append(f"The group ({group.label}) is not scored, because {reason}.")
                continue
            for horizon, formula in fit.formulas.items():
                where = f"{group.where} and {operand(formula.where)}" if formula.where else group.where
                strata[horizon].append(formula.model_copy(update={"where": where}))
            tables.append({name: table.assign(stratum=group.label) for name, table in fit.tables.items()})
            notes += [f"In the group ({group.label}): {note}" for note in fit.notes]
            notes += [
                f"The group ({group.label}) is not scored at {duration(years)}, because it has too few events by then."
                for years in task.target.years
                if years not in own.target.years
            ]
            remedies |= fit.remedies
        if not any(strata.values()):
            raise CannotFit("no group has enough events")
        # Not validated, since a forest is no formula that a file could hold.
        formulas: Any = {
            at: Strata.model_construct(form="strata", strata=found) for at, found in strata.items() if found
        }
        return Fit(formulas, stacked(tables), notes, remedies)

    def describe(self, target: Target) -> str:
        return f"{self.model.describe(target)} It was fitted separately by {listed_labels(self.by)}."

    @property
    def is_risk(self) -> bool:
        return self.model.is_risk


def _within(group: Group, task: Task) -> Task:
    """With the horizons by which the group has enough events."""
    task, target = task.with_frames(lambda rows: rows[group.members(rows)].reset_index(drop=True)), task.target
    events = task.train[task.train[STATUS] == EVENT]
    if target.is_timed:
        enough = (at for at in target.years if events[PERSON][events[TIME] <= at].nunique() >= SMALLEST_GROUP)
        target = replace(target, years=tuple(enough))
    if events[PERSON].nunique() < SMALLEST_GROUP or not target.horizons:
        raise CannotFit("it has too few events in the training rows")
    return replace(task, target=target)
