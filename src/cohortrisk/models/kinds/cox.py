"""Cox regression."""

from typing import Literal

from cohortrisk.models.predictors import Regression, likelihood_of
from cohortrisk.models.task import Fit, Task
from cohortrisk.target import Target


class Cox(Regression):
    """Cox regression, with Efron's rule for ties. For a yes/no outcome it is logistic regression."""

    kind: Literal["cox"]

    def fit(self, task: Task) -> Fit:
        from cohortrisk.models.fitting.cox import unpenalised
        from cohortrisk.models.fitting.logistic import fit_logistic_regression
        from cohortrisk.models.fitting.regression import fit_regression

        if task.target.is_timed:
            return fit_regression(self, task, unpenalised)
        return fit_logistic_regression(self, task, None)

    def describe(self, target: Target) -> str:
        return f"{likelihood_of(target).capitalize()} regression on {self._describe_predictors()}."
