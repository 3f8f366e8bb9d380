"""Selection by the lasso, then shrinkage by ridge."""

from functools import partial
from typing import Literal

from pydantic import Field

from cohortrisk.models.predictors import Regression
from cohortrisk.models.task import Fit, Task


class LassoRidge(Regression):
    """Cox regression in which the lasso selects the terms, and ridge then estimates them."""

    kind: Literal["lasso_ridge"]
    folds: int = Field(10, ge=2, le=100)
    """Both penalties are tuned by partial likelihood over this many folds of people."""

    def fit(self, task: Task) -> Fit:
        from cohortrisk.models.fitting.penalised import lasso_then_ridge
        from cohortrisk.models.fitting.regression import fit_regression

        return fit_regression(self, task, partial(lasso_then_ridge, folds=self.folds))

    def describe(self) -> str:
        return (
            "Cox regression with terms selected by the lasso and shrunk by ridge, each tuned for partial "
            f"likelihood in held-out people, from {self._describe_predictors()}."
        )
