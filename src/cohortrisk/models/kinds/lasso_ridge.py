"""Selection by the lasso, then shrinkage by ridge."""

from functools import partial
from typing import Literal

from pydantic import Field

from cohortrisk.models.predictors import Regression, likelihood_of
from cohortrisk.models.task import Fit, Task
from cohortrisk.target import Target


class LassoRidge(Regression):
    """Cox regression, or logistic for a yes or no, with terms selected by the lasso and estimated by ridge."""

    kind: Literal["lasso_ridge"]
    folds: int = Field(10, ge=2, le=100)
    """Both penalties are tuned by likelihood over this many folds of people."""

    def fit(self, task: Task) -> Fit:
        from cohortrisk.models.fitting.penalised import lasso_then_ridge
        from cohortrisk.models.fitting.regression import fit_regression

        return fit_regression(self, task, partial(lasso_then_ridge, folds=self.folds))

    def describe(self, target: Target) -> str:
        return (
            f"{likelihood_of(target).capitalize()} regression with terms selected by the lasso and shrunk by ridge, "
            f"each tuned for likelihood in left-out training people, from {self._describe_predictors()}."
        )
