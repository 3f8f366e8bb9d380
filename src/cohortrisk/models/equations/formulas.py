"""How a risk follows from one person's values, in published and fitted models alike.

Only data lives here. `risks.py` works it out.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveFloat, field_validator, model_validator

from cohortrisk import sql
from cohortrisk.config.settings import Name, Settings, Sql
from cohortrisk.config.shipped import shipped_files
from cohortrisk.config.yaml_files import read_yaml
from cohortrisk.errors import InputError, suggest

BASE_RISK = "_base_risk"
BASE_CLOGLOG = "_base_cloglog"
PRETEST = "pretest_risk"


def names_in(expressions: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(name for text in expressions for name in sql.parse(text).names))


class Split(Settings):
    """A node of a decision tree. A branch is another node, or the number to add to the score."""

    term: Sql
    """What is compared."""
    below: float
    """The cut point."""
    yes: Split | float
    """The branch for values below the cut point."""
    no: Split | float
    """The branch for the others."""

    def nodes(self) -> Iterator[Split]:
        yield self
        for branch in (self.yes, self.no):
            if isinstance(branch, Split):
                yield from branch.nodes()


class Score(Settings):
    """The sum of each coefficient times its term, plus each tree's leaf, minus `mean`."""

    coefficients: dict[Sql, float] = {}
    """Each term, as an expression, with its coefficient."""
    trees: list[Split] = []
    """Boosted decision trees."""
    mean: float = 0
    """The score of the person whom the baseline describes."""

    def tree_terms(self) -> list[str]:
        return list(dict.fromkeys(node.term for tree in self.trees for node in tree.nodes()))

    def terms(self) -> list[str]:
        return [*self.coefficients, *self.tree_terms()]


class Form(Settings):
    where: Sql | None = None
    """Whom the formula is for. Others get no risk from it."""
    define: dict[Name, Sql] = {}
    """Values that the formula's terms may use by name. Each may use those before it."""

    def reads(self) -> list[str]:
        """The variables that the formula needs."""
        needed = self._reads()
        for name, text in reversed(self.define.items()):
            needed = [*names_in([text]), *(other for other in needed if other != name)]
        return list(dict.fromkeys([*names_in([self.where] if self.where else []), *needed]))

    def _reads(self) -> list[str]:
        raise NotImplementedError


class Expression(Form):
    """A risk written out in full."""

    form: Literal["expression"]
    risk: Sql
    """The risk, as a fraction."""

    def _reads(self) -> list[str]:
        return names_in([self.risk])


class ProportionalHazards(Form, Score):
    """risk = 1 - baseline_survival ^ exp(score)"""

    form: Literal["cox"]
    baseline_survival: float = Field(gt=0, lt=1)
    """At the horizon, for a score of zero."""

    def _reads(self) -> list[str]:
        return names_in(self.terms())


class Logistic(Form, Score):
    """risk = 1 / (1 + exp(-intercept - score))"""

    form: Literal["logistic"]
    intercept: float
    """The log odds for a score of zero."""

    def _reads(self) -> list[str]:
        return names_in(self.terms())


class Step(Settings):
    """A stretch of the time up to the horizon, with baseline cumulative hazards for scores of zero."""

    event: float = Field(ge=0)
    """Of the event, at the stretch's end."""
    competing: float = Field(ge=0)
    """Of competing events, averaged over the stretch's events."""


class CauseSpecific(Form):
    """Proportional hazards for the event and for what competes with it, combined into absolute risk."""

    form: Literal["cause_specific"]
    event: Score
    """The log hazard ratio of the event."""
    competing: Score
    """The log hazard ratio of competing events."""
    steps: list[Step] = Field(min_length=1)
    """The baselines, in order of time."""

    @field_validator("steps")
    @classmethod
    def _check_order(cls, steps: list[Step]) -> list[Step]:
        if [step.event for step in steps] != sorted(step.event for step in steps):
            raise InputError("Cumulative hazards cannot fall from one step to the next.")
        return steps

    def _reads(self) -> list[str]:
        return names_in([*self.event.terms(), *self.competing.terms()])


class Strata(Form):
    """A formula for each group of people."""

    form: Literal["strata"]
    strata: list[Formula] = Field(min_length=1)
    """A person gets the first one whose `where` holds."""

    def _reads(self) -> list[str]:
        return [name for stratum in self.strata for name in stratum.reads()]


class Adjusted(Form):
    """One formula applied to the result of another."""

    form: Literal["adjusted"]
    base: Formula
    """A formula, or a shipped equation's name."""
    adjustment: Formula
    """May read `_base_risk` and `_base_cloglog`, which is ln(-ln(1 - risk))."""

    @field_validator("base", mode="before")
    @classmethod
    def _look_up_name(cls, given: Any) -> Any:
        if not isinstance(given, str):
            return given
        shipped = shipped_files("equations")
        if given not in shipped:
            raise InputError(f"No shipped equation is called '{given}'. {suggest(given, shipped)}")
        return read_yaml(shipped[given])["formula"]

    def _reads(self) -> list[str]:
        own = [name for name in self.adjustment.reads() if name not in (BASE_RISK, BASE_CLOGLOG)]
        return [*self.base.reads(), *own]


class LogNormal(Score):
    """An amount whose logarithm is normal, with mean intercept + score."""

    intercept: float
    """The mean for a score of zero."""
    residual_sd: PositiveFloat
    """The standard deviation about that mean."""


class Update(Settings):
    """What each category of a test's result means for risk."""

    cut_points: list[PositiveFloat] = Field(min_length=1, max_length=20)
    """The upper end of each category, after the first, which is zero, and before the last."""
    relative_risks: list[PositiveFloat]
    """The annual risk in each category, zero first, relative to any one of them."""
    years: PositiveFloat
    """The time that the pretest risk is for."""
    usual_pretest: Name | None = None
    """The shipped equation that `score` and the calculator take the pretest risk from, unless given one."""

    @model_validator(mode="after")
    def _check_categories(self) -> Self:
        if self.cut_points != sorted(set(self.cut_points)):
            raise InputError("Give the `cut_points` in increasing order, each once.")
        if len(self.relative_risks) != (categories := len(self.cut_points) + 2):
            raise InputError(f"Zero and the `cut_points` make {categories} categories. Give each a relative risk.")
        return self


class Updated(Form, Update):
    """A pretest risk, updated by how a test's result compares with the results to expect in such a person."""

    form: Literal["updated"]
    marker: Name
    """The variable that holds the result."""
    presence: Logistic
    """The chance of a result above zero. Its terms may read `pretest_risk`."""
    extent: LogNormal
    """The result, if above zero."""
    pretest: Formula | None = None
    """By default, the pretest risk is the variable `pretest_risk`."""

    @model_validator(mode="after")
    def _refuse_conditions(self) -> Self:
        if self.where or self.define:
            raise InputError("An update takes no `where` or `define`. Put them under `presence` or `pretest`.")
        return self

    def expects(self) -> list[str]:
        """The variables that the expected results depend on."""
        return [*self.presence.reads(), *names_in(self.extent.terms())]

    def _reads(self) -> list[str]:
        own = [name for name in self.expects() if name != PRETEST]
        return [*own, *(self.pretest.reads() if self.pretest else [PRETEST]), self.marker]


Formula = Annotated[
    Expression | ProportionalHazards | Logistic | CauseSpecific | Strata | Adjusted | Updated,
    Field(discriminator="form"),
]
