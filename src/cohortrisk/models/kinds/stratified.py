"""Another model, fitted once in each group."""

from typing import Literal

from pydantic import Field

from cohortrisk.config.settings import OneOrMore, Sql
from cohortrisk.models.formulas import names_in
from cohortrisk.models.labels import listed_labels
from cohortrisk.models.task import Fit, Task
from cohortrisk.models.wrapper import Wrapper


class Stratified(Wrapper):
    """A separate fit of any model for each group. A group with too few events goes unscored."""

    kind: Literal["stratified"]
    by: OneOrMore[Sql] = Field(min_length=1)
    """The variables or expressions that make the groups."""

    def own_inputs(self) -> list[str]:
        return names_in(self.by)

    def fit(self, task: Task) -> Fit:
        from cohortrisk.models.fitting.stratification import fit_in_groups

        return fit_in_groups(self.model, self.by, task)

    def describe(self) -> str:
        return f"{self.model.describe()} It was fitted separately by {listed_labels(self.by)}."

    @property
    def is_risk(self) -> bool:
        return self.model.is_risk
