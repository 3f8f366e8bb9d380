"""Cox regression with an elastic-net penalty."""

from functools import partial
from typing import Literal

from pydantic import Field

from cohortrisk.models.predictors import Regression
from cohortrisk.models.task import Fit, Task


class Coxnet(Regression):
    """Cox regression with an elastic-net penalty on standardised terms."""

    kind: Literal["coxnet"]
    l1_ratio: float = Field(0.5, ge=0, le=1)
    """The lasso's share of the penalty: 0 is ridge and 1 is the lasso (glmnet's `alpha`)."""
    penalty: float | None = Field(None, gt=0)
    """The penalty's strength (glmnet's `lambda`); tuned by default."""
    tune_by: Literal["likelihood", "concordance"] = "likelihood"
    """Cross-validated partial likelihood, or Harrell's C on 30% of the training people."""
    folds: int = Field(10, ge=2, le=100)
    """For tuning by likelihood, where the design sets nobody aside for tuning."""

    def fit(self, task: Task) -> Fit:
        from cohortrisk.models.fitting.penalised import elastic_net
        from cohortrisk.models.fitting.regression import fit_regression

        settings = self.model_dump(include={"l1_ratio", "penalty", "tune_by", "folds"})
        return fit_regression(self, task, partial(elastic_net, **settings))

    def describe(self) -> str:
        criterion = "concordance" if self.tune_by == "concordance" else "partial likelihood"
        penalty = f"of {self.penalty:g}" if self.penalty else f"tuned for {criterion} in held-out people"
        return (
            f"Elastic-net Cox regression (L1 ratio {self.l1_ratio:g}, penalty {penalty}) "
            f"on {self._describe_predictors()}."
        )
