"""How a study names an estimator's class, and whether that is a library's or code of the user's."""

import re
from pathlib import Path
from typing import Self

from pydantic import Field, ValidationInfo, model_validator

from cohortrisk.config.settings import Settings, folder_of
from cohortrisk.errors import InputError
from cohortrisk.files.delivery import sha256_of

SURVIVAL_LIBRARIES = ("lifelines", "sksurv")
LIBRARIES = (*SURVIVAL_LIBRARIES, "sklearn", "xgboost")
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
