"""Settings that a study file and a notebook write alike."""

from typing import Self

from pydantic import Field, model_validator

from cohortrisk.config.settings import Name, Settings
from cohortrisk.errors import InputError


class Comparison(Settings):
    """Two models to compare in every group: `model` and `versus`, or `with` and `without` a `variable`."""

    model: str | None = None
    """The model that may be better."""
    versus: str | None = None
    """The one that it is compared with."""
    without: Name | None = None
    """The model that leaves the variable out."""
    with_: Name | None = Field(None, alias="with")
    """The model that uses it."""
    variable: Name | None = None
    """The variable, which must also be under `subgroups`."""

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        given = {name for name, value in self if value}
        if given not in ({"model", "versus"}, {"with_", "without", "variable"}) or len(set(self.models)) < 2:
            raise InputError("Name two models, as `model` and `versus`, or as `with` and `without` a `variable`.")
        return self

    @property
    def models(self) -> tuple[str, str]:
        return str(self.model or self.with_), str(self.versus or self.without)


class Precision(Settings):
    """How far a 95% interval may reach to either side, for the count of events needed."""

    uno_c: float = Field(0.025, gt=0, lt=0.5)
    """For Uno's C."""
    oe_ratio: float = Field(0.1, gt=0, lt=1)
    """For the observed/expected ratio, as a share of it."""
    calibration_slope: float = Field(0.1, gt=0, lt=1)
    """For the calibration slope."""
