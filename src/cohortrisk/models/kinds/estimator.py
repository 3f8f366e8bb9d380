"""Any estimator of lifelines, scikit-survival, scikit-learn or XGBoost, or a class of the user's own."""

import re
from itertools import product
from math import prod
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, JsonValue, model_validator

from cohortrisk.config.settings import OneOrMore
from cohortrisk.errors import InputError
from cohortrisk.models.estimator_class import SURVIVAL_LIBRARIES, EstimatorClass
from cohortrisk.models.imputation import number_in
from cohortrisk.models.predictors import Learner
from cohortrisk.models.task import Fit, Task
from cohortrisk.target import Target

MAX_GRID = 500


def _unquoted(value: JsonValue) -> JsonValue:
    """A whole number stays whole, since estimators often take that for a count and any other for a share."""
    if not isinstance(value, str):
        return value
    return int(value) if re.fullmatch(r"-?\d+", value) else number_in(value)


_Argument = Annotated[JsonValue, AfterValidator(_unquoted)]


class LibraryEstimator(Learner):
    """An estimator by name. It gets the predictors as numbers, with splines and categories already expanded."""

    kind: Literal["estimator"]
    class_: EstimatorClass = Field(alias="class")
    """One that gives survival curves, or a classifier. Any but those four libraries' needs `allow_code=true`."""
    parameters: dict[str, _Argument] = {}
    """The arguments of the class."""
    grid: dict[str, Annotated[OneOrMore[_Argument], Field(min_length=1)]] = {}
    """Values of more arguments to try in every combination. The best C in held-back training people wins."""
    check_calibration: bool = True
    """False keeps a fit whose mean risk is far from its training rows' observed risk, as for a repair to wrap."""

    @model_validator(mode="after")
    def _check_grid(self) -> Self:
        if both := sorted(self.parameters.keys() & self.grid.keys()):
            raise InputError(f"'{both[0]}' is under both `parameters` and `grid`. Keep one.")
        if (size := prod(map(len, self.grid.values()))) > MAX_GRID:
            raise InputError(f"The grid has {size:,} combinations; the limit is {MAX_GRID}.")
        return self

    def fit(self, task: Task) -> Fit:
        from cohortrisk.models.fitting.adapters import Adapter
        from cohortrisk.models.fitting.estimators import fit_estimator

        grid = [dict(zip(self.grid, values, strict=True)) for values in product(*self.grid.values())]
        adapter = Adapter.of(self.class_, self.parameters, task.seed)
        return fit_estimator(self, adapter, grid, task, check_calibration=self.check_calibration)

    def departures(self) -> list[str]:
        unchecked = f"The risks of {self.class_.name} were not checked against its training rows' observed risk."
        return [*super().departures(), *([] if self.check_calibration else [unchecked])]

    def problems(self, target: Target) -> list[str]:
        if self.class_.library in SURVIVAL_LIBRARIES and not target.is_timed:
            return [f"{self.class_.name} needs follow-up times. For a yes or no outcome, name a classifier."]
        return super().problems(target)

    def describe(self, target: Target) -> str:
        given = ", ".join(f"{name} = {value}" for name, value in self.parameters.items())
        tuned = f" The best {' and '.join(self.grid)} by concordance was chosen in training." if self.grid else ""
        return f"{self.class_.name}{f' ({given})' if given else ''} on {self._describe_predictors()}.{tuned}"

    @property
    def weighs_censoring(self) -> bool:
        return self.class_.library not in SURVIVAL_LIBRARIES

    @property
    def fits_every_copy(self) -> bool:
        return False

    @property
    def can_memorise(self) -> bool:
        return True

    @property
    def can_be_saved(self) -> bool:
        return False
