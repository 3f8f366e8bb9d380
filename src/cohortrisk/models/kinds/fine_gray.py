"""Fine and Gray's regression of the absolute risk, where events compete."""

from dataclasses import replace
from typing import Literal

from cohortrisk.columns import STATUS
from cohortrisk.models.kinds.cox import Cox
from cohortrisk.models.predictors import Unpenalised
from cohortrisk.models.task import Fit, Task
from cohortrisk.target import Target


class FineGray(Unpenalised):
    """Fine and Gray's subdistribution hazards. Without competing events it is `cox`."""

    kind: Literal["fine_gray"]

    def fit(self, task: Task) -> Fit:
        from cohortrisk.metrics.states import COMPETING
        from cohortrisk.models.fitting.censoring import with_censoring_groups
        from cohortrisk.models.fitting.cox import unpenalised, with_covariance
        from cohortrisk.models.fitting.regression import fit_regression

        if not task.target.is_timed:
            return self._as_cox().fit(task)
        if (task.train[STATUS] == COMPETING).any():
            task, notes = with_censoring_groups(self, task)
            fit = fit_regression(self, task, unpenalised, select_by=with_covariance if self.selects else None)
            notes.append("Its hazard ratios are subdistribution hazard ratios, which describe the absolute risk.")
        else:
            fit, notes = self._as_cox().fit(task), ["No training row has a competing event, so this is Cox regression."]
        return replace(fit, notes=notes + fit.notes)

    def _as_cox(self) -> Cox:
        return Cox.model_validate(dict(self) | {"kind": "cox"})

    def describe(self, target: Target) -> str:
        if not target.is_timed:
            return self._as_cox().describe(target)
        sentence = f"Fine-Gray regression of the subdistribution hazard on {self._describe_predictors()}"
        return f"{sentence}.{self._describe_adjustments()}"

    @property
    def is_cause_specific(self) -> bool:
        return False

    @property
    def weighs_censoring(self) -> bool:
        return True
