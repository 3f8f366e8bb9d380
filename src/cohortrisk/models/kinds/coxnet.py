"""Cox regression with an elastic-net penalty."""

from functools import partial
from typing import Literal, Self

from pydantic import Field, model_validator

from cohortrisk.errors import InputError
from cohortrisk.models.predictors import Regression, Tuned, likelihood_of
from cohortrisk.models.task import Fit, Task
from cohortrisk.target import Target


class Coxnet(Tuned, Regression):
    """Cox regression, or logistic for a yes or no, with an elastic-net penalty on standardised terms."""

    kind: Literal["coxnet"]
    l1_ratio: float = Field(0.5, ge=0, le=1)
    """The lasso's share of the penalty: 0 is ridge and 1 is the lasso (glmnet's `alpha`)."""
    penalty: float | None = Field(None, gt=0)
    """The penalty's strength (glmnet's `lambda`); tuned by default."""
    tune_by: Literal["likelihood", "concordance"] = "likelihood"
    """Cross-validated likelihood, or Harrell's C at the main horizon on 30% of the training people."""
    folds: int = Field(10, ge=2, le=100)
    """For tuning by likelihood, where the design sets nobody aside for tuning."""

    @model_validator(mode="after")
    def _check_tuning(self) -> Self:
        if self.tuning_share and self.penalty:
            raise InputError("With a `penalty` there is nothing to tune. Leave out `tuning_share`.")
        return self

    def fit(self, task: Task) -> Fit:
        from cohortrisk.models.fitting.penalised import elastic_net
        from cohortrisk.models.fitting.regression import fit_regression
        from cohortrisk.models.fitting.sample import with_tuning_people

        estimate = partial(
            elastic_net, l1_ratio=self.l1_ratio, penalty=self.penalty, tune_by=self.tune_by, folds=self.folds
        )
        return fit_regression(self, with_tuning_people(task, self.tuning_share), estimate)

    def describe(self, target: Target) -> str:
        penalty = f"of {self.penalty:g}" if self.penalty else f"tuned for {self.tune_by} in left-out training people"
        return (
            f"Elastic-net {likelihood_of(target)} regression (L1 ratio {self.l1_ratio:g}, penalty {penalty}) "
            f"on {self._describe_predictors()}."
        )
