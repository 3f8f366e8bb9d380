"""A test's result that is often zero: logistic regression for any, and linear regression for the log of the amount."""

from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from cohortrisk.columns import STATUS
from cohortrisk.config.settings import Name
from cohortrisk.errors import InputError
from cohortrisk.metrics.states import EVENT
from cohortrisk.models.equations.examples import Examples, worked_out
from cohortrisk.models.equations.formulas import PRETEST, LogNormal, Update, Updated
from cohortrisk.models.equations.pretest import update_of
from cohortrisk.models.fitting import glm
from cohortrisk.models.fitting.logistic import Terms, of_event
from cohortrisk.models.fitting.sample import Sample
from cohortrisk.models.kinds.logistic import LogisticModel
from cohortrisk.models.saving import as_equation
from cohortrisk.models.task import CannotFit, Fit, Task
from cohortrisk.target import Horizon, Target


class TwoStage(LogisticModel):
    """Logistic regression for whether a result is above zero, the outcome, and a second stage for its amount."""

    kind: Literal["two_stage"]  # type: ignore[assignment]
    marker: Name
    """The result, as the cohorts' mappings name it."""
    update: Update | None = None
    """With this, the model is also saved as an equation that updates a pretest risk."""
    risk_of: str = "the pretest risk's outcome"
    """What the updated risk is of, in words."""
    examples: Examples | None = None
    """Made-up people to work the update out for."""
    calculator: bool = False
    """Whether to write a workbook. The examples' `published` equation is used, if they have one."""

    def outcome_variables(self) -> list[str]:
        return [self.marker]

    def problems(self, target: Target) -> list[str]:
        problems = super().problems(target)
        if len(target.horizons) > 1:
            problems.append("A test's result has no horizons. Leave out all but one.")
        if self.shrinkage:
            problems.append("Two stages cannot share one `shrinkage`. Leave it out, or use `kind: logistic`.")
        if self.selection:
            problems.append("Two stages cannot share one `selection`. Leave it out, or use `kind: logistic`.")
        if (self.examples or self.calculator) and not self.update:
            problems.append("`examples` and `calculator` need `update`, which gives the categories.")
        if self.examples:
            published = update_of(self.examples.published).expects() if self.examples.published else []
            if lacking := sorted({*self.inputs(), *published} - set(self.examples.columns)):
                problems.append(f"examples: Add {', '.join(lacking)} to the `columns`.")
        return problems

    def _fit_at(self, horizon: Horizon, task: Task) -> Fit:
        fit = super()._fit_at(horizon, task)
        if self.search or not task.with_tables:  # A search comes back here with the terms that it chose.
            return fit
        self._check_outcome(task.train)
        try:
            fit = self._with_second_stage(fit, horizon, task)
        except CannotFit as reason:
            fit = replace(fit, notes=[*fit.notes, f"The amount could not be fitted, because {reason}."])
        if self.examples:
            sources = {"published": self.examples.published, "fitted": fit.update}
            worked = [worked_out(self.examples, one).assign(source=source) for source, one in sources.items() if one]
            if worked:
                table, support = pd.concat(worked), fit.tables["coefficients"]["people"].iloc[0]
                fit.tables["marker_examples"] = table.assign(people=np.where(table["source"] == "fitted", support, 0))
        return fit

    def _check_outcome(self, rows: pd.DataFrame) -> None:
        result = rows[self.marker] if pd.api.types.is_numeric_dtype(rows[self.marker]) else np.full(len(rows), np.nan)
        if wrong := np.where(rows[STATUS] == EVENT, ~(result > 0), result != 0).sum():
            raise InputError(
                f"marker: '{self.marker}' must be above zero for everyone with the outcome and zero for the others, "
                f"but is not in {wrong:,} rows. Define the outcome from the same column, as in "
                "`status: {sql: COLUMN > 0}`."
            )

    def _of_amount(self, terms: Terms) -> tuple[Sample, np.ndarray]:
        has_any = terms.sample.event
        return terms.sample[has_any], np.log(terms.rows[self.marker].to_numpy(float)[has_any])

    def _with_second_stage(self, first: Fit, horizon: Horizon, task: Task) -> Fit:
        terms = Terms.of(self, task, horizon)
        everyone, folds = terms.sample, terms.folds(self.folds, task.seed)
        (with_any, amount), extent = self._of_amount(terms), terms.fit(self._of_amount)
        stages = [terms.table(of_event).assign(stage="presence"), terms.table(self._of_amount).assign(stage="extent")]
        measures = {
            "cross_validated_c": folds.c_statistic(everyone.x),
            "cross_validated_r2": _cross_validated_r2(with_any, amount, folds.fold[everyone.event]),
            "residual_sd": extent.residual_sd,
        }
        tables = first.tables | {"marker_coefficients": pd.concat(stages), "marker_fit": pd.DataFrame([measures])}
        if not self.update:
            return replace(first, tables=tables)

        amounts = LogNormal(residual_sd=extent.residual_sd, **terms.score(extent))
        parts = {"marker": self.marker, "presence": first.formulas[horizon], "extent": amounts, **dict(self.update)}
        saved_as = replace(task, target=Target(self.risk_of, is_timed=False, years=(self.update.years,)))
        rows = task.train.assign(**{PRETEST: 0.5})
        update = as_equation(self, {None: Updated(form="updated", **parts)}, saved_as, rows, first.remedies)
        return replace(first, tables=tables, update=update)


def _cross_validated_r2(sample: Sample, amount: np.ndarray, fold: np.ndarray) -> float:
    """One minus the held-out squared error over the variance."""
    predicted = np.empty(len(sample))
    for out in (fold == number for number in np.unique(fold)):
        predicted[out] = sample.x[out] @ glm.fit_linear(sample.x[~out], amount[~out], sample.weight[~out]).coefficients
    mean = np.average(amount, weights=sample.weight)
    return float(1 - sample.weight @ (amount - predicted) ** 2 / (sample.weight @ (amount - mean) ** 2))
