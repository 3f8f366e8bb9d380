"""Cox regression."""

from typing import Literal

from cohortrisk.models.predictors import Regression
from cohortrisk.models.task import Fit, Task


class Cox(Regression):
    """Cox regression, with Efron's rule for ties."""

    kind: Literal["cox"]

    def fit(self, task: Task) -> Fit:
        from cohortrisk.models.fitting.cox import unpenalised
        from cohortrisk.models.fitting.regression import fit_regression

        return fit_regression(self, task, unpenalised)

    def describe(self) -> str:
        return f"Cox regression on {self._describe_predictors()}."
