"""Any estimator of lifelines, scikit-survival, scikit-learn or XGBoost, or a class of the user's own."""

import re
from itertools import product
from math import prod
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, JsonValue, ValidationInfo, model_validator

from cohortrisk.config.settings import OneOrMore, Settings, folder_of
from cohortrisk.errors import InputError
from cohortrisk.files.delivery import sha256_of
from cohortrisk.models.predictors import Learner
from cohortrisk.models.task import Fit, Task
from cohortrisk.target import Target

SURVIVAL_LIBRARIES = ("lifelines", "sksurv")
LIBRARIES = (*SURVIVAL_LIBRARIES, "sklearn", "xgboost")
MAX_GRID = 500
# Importing a library's tests or private modules would run more than an estimator's definition.
_PUBLIC = re.compile(r"(?!conftest$|tests?$|testing$|setup$|externals$)[A-Za-z]\w*")


class EstimatorClass(Settings):
    """Where an estimator is defined. Its name alone will do."""

    name: str = Field(pattern=r"^(.+\.py:\w+|\w+(\.\w+)+)$")
    """Such as `lifelines.WeibullAFTFitter`, or `my_model.py:Model` for a file beside the study's."""
    file: Path | None = None
    """Set from `name`."""
    sha256: str | None = None
    """Set from the file, so that an edit to it repeats the fit."""

    bare_key = "name"

    @model_validator(mode="after")
    def _find_file(self, info: ValidationInfo) -> Self:
        path, _, own_name = self.name.rpartition(":")
        if path and not (self.file and self.sha256):
            file = (folder_of(info) / Path(path).expanduser()).resolve()
            if not file.is_file():
                raise InputError(f"{file} is no file. Give the path from the study file's folder.")
            vars(self).update(name=f"{file.name}:{own_name}", file=file, sha256=sha256_of(file))
        return self

    @property
    def library(self) -> str | None:
        """None for any other code."""
        first, *rest = self.name.split(".")
        is_public = not self.file and all(map(_PUBLIC.fullmatch, rest))
        return first if first in LIBRARIES and is_public else None


class LibraryEstimator(Learner):
    """An estimator by name. It gets the predictors as numbers, with splines and categories already expanded."""

    kind: Literal["estimator"]
    class_: EstimatorClass = Field(alias="class")
    """One that gives survival curves, or a classifier. Any but those four libraries' needs `allow_code=true`."""
    parameters: dict[str, JsonValue] = {}
    """The arguments of the class."""
    grid: dict[str, Annotated[OneOrMore[JsonValue], Field(min_length=1)]] = {}
    """Values of more arguments to try in every combination. The best C in held-back training people wins."""

    @model_validator(mode="after")
    def _check_grid(self) -> Self:
        if both := sorted(self.parameters.keys() & self.grid.keys()):
            raise InputError(f"'{both[0]}' is under both `parameters` and `grid`. Keep one.")
        if (size := prod(map(len, self.grid.values()))) > MAX_GRID:
            raise InputError(f"The grid has {size:,} combinations; the limit is {MAX_GRID}.")
        return self

    def candidates(self) -> list[dict[str, JsonValue]]:
        return [dict(zip(self.grid, values, strict=True)) for values in product(*self.grid.values())]

    def fit(self, task: Task) -> Fit:
        from cohortrisk.models.fitting.estimators import fit_estimator

        return fit_estimator(self, task)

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
    def can_be_saved(self) -> bool:
        return False
