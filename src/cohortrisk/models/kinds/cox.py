"""Cox regression."""

from typing import Literal

from cohortrisk.config.settings import OneOrMore, Sql
from cohortrisk.models.equations.formulas import names_in
from cohortrisk.models.labels import listed_labels
from cohortrisk.models.predictors import Unpenalised, likelihood_of
from cohortrisk.models.task import Fit, Task
from cohortrisk.target import Target


class Cox(Unpenalised):
    """Cox regression, with Efron's rule for ties. For a yes/no outcome it is logistic regression."""

    kind: Literal["cox"]
    strata: OneOrMore[Sql] = []
    """Variables or expressions whose groups each get a baseline hazard, and share the coefficients."""

    def fit(self, task: Task) -> Fit:
        from cohortrisk.models.fitting.cox import unpenalised, with_covariance
        from cohortrisk.models.fitting.logistic import fit_logistic_regression
        from cohortrisk.models.fitting.regression import fit_regression

        if task.target.is_timed:
            return fit_regression(self, task, unpenalised, self.strata, with_covariance if self.selects else None)
        return fit_logistic_regression(self, task, None)

    def inputs(self) -> list[str]:
        return list(dict.fromkeys([*super().inputs(), *names_in(self.strata)]))

    def modifiers(self) -> list[str]:
        return [*super().modifiers(), *names_in(self.strata)]

    def problems(self, target: Target) -> list[str]:
        if self.strata and not target.is_timed:
            return ["A yes or no has no baseline hazard for `strata` to divide. List them under `predictors`."]
        return super().problems(target)

    def describe(self, target: Target) -> str:
        sentence = f"{likelihood_of(target).capitalize()} regression on {self._describe_predictors()}"
        strata = f", with a baseline hazard for each stratum of {listed_labels(self.strata)}" if self.strata else ""
        return f"{sentence}{strata}.{self._describe_adjustments()}"
