"""Random survival forest."""

from typing import Annotated, Literal

from pydantic import Field

from cohortrisk.config.settings import OneOrMore
from cohortrisk.models.predictors import Learner
from cohortrisk.models.task import Fit, Task
from cohortrisk.phrases import listed


class Forest(Learner):
    """A random survival forest with log-rank splits."""

    kind: Literal["forest"]
    trees: OneOrMore[Annotated[int, Field(ge=1, le=10_000)]] = Field([200], min_length=1)
    """The number of trees. From a list, the one with the best Harrell's C in held-out people is chosen."""
    min_leaf: int = Field(75, ge=1)
    """About the fewest training rows in a leaf. Small training sets get smaller leaves."""

    def fit(self, task: Task) -> Fit:
        from cohortrisk.models.fitting.forest import fit_forest

        return fit_forest(self, task)

    def describe(self) -> str:
        counts = listed(map(str, self.trees), most=None)
        trees = f"{counts} trees" if len(self.trees) == 1 else f"the best by concordance of {counts} trees"
        return f"A random survival forest ({trees}) on {self._describe_predictors()}."

    @property
    def uses_threads(self) -> bool:
        return True

    @property
    def can_be_saved(self) -> bool:
        return False
