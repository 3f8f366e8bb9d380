"""Another model, adapted to the local data by gradient boosting."""

from typing import Literal, Self

from pydantic import Field, model_validator

from cohortrisk.config.settings import OneOrMore
from cohortrisk.errors import InputError, suggest
from cohortrisk.models.labels import listed_labels
from cohortrisk.models.predictors import Learner
from cohortrisk.models.task import Fit, Task
from cohortrisk.models.wrapper import Wrapper


class Boosted(Wrapper, Learner):
    """XGBoost trees on the Cox partial likelihood, from a model's result and a few predictors."""

    kind: Literal["boosted"]
    monotone: bool = True
    """Whether the adapted risk may never fall as the wrapped model's result rises."""
    increasing: OneOrMore[str] = []
    """The predictors whose rise may never lower the adapted risk, with that result held fixed."""
    depth: int = Field(2, ge=1, le=4)
    """The most splits on the way to a leaf."""
    learning_rate: float = Field(0.1, gt=0, le=1)
    """The share of each tree's step that is taken."""
    max_trees: int = Field(300, ge=1, le=500)
    """Boosting stops sooner once the partial likelihood of held-out people stops improving."""

    @model_validator(mode="after")
    def _check_increasing(self) -> Self:
        terms = [predictor.term for predictor in self.predictors]
        for term in self.increasing:
            if term not in terms:
                raise InputError(f"'{term}' is under `increasing` but not a predictor. {suggest(term, terms)}")
        if any(predictor.knots for predictor in self.predictors):
            raise InputError("Trees find curves themselves. Leave out `knots`.")
        return self

    def own_inputs(self) -> list[str]:
        return Learner.inputs(self)

    def problems(self, horizon: float) -> list[str]:
        return Wrapper.problems(self, horizon) + Learner.problems(self, horizon)

    def fit(self, task: Task) -> Fit:
        from cohortrisk.models.fitting.boosting import boost

        return boost(self, task)

    def describe(self) -> str:
        rising = [*(["that result"] if self.monotone else []), *self.increasing]
        return (
            f"{self.model.describe()} Its result was adapted by gradient-boosted Cox trees, with "
            f"{self._describe_predictors()}" + (f"; risk never falls with {listed_labels(rising)}." if rising else ".")
        )
