"""Designs: which people train, tune and are scored in each fold."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from cohortrisk import columns
from cohortrisk.columns import MAIN_FOLD, Role
from cohortrisk.config.settings import TRUE_OR_SETTINGS, Name, OneOrMore, Settings
from cohortrisk.errors import InputError
from cohortrisk.evaluate.specification import OptimismMethod
from cohortrisk.metrics.states import EVENT

if TYPE_CHECKING:
    import pandas as pd

    from cohortrisk.models.base import Model

MOST_SITE_FOLDS = 30
"""More sites are held out several at a time, so that the time grows with the records alone."""


class Refits(Settings):
    """Bootstrap samples of the training people, in which each model's whole fit is repeated."""

    replicates: int = Field(200, ge=20, le=2000)
    """How many times selection, tuning and fitting are repeated."""
    batch: int = Field(50, ge=1)
    """Replicates in one job."""

    @property
    def batches(self) -> list[range]:
        starts = range(0, self.replicates, self.batch)
        return [range(start, min(start + self.batch, self.replicates)) for start in starts]

    def describe_refits(self) -> str:
        return f"all selection and tuning were repeated in {self.replicates} bootstrap samples"


class _Design(Settings):
    trains: ClassVar[bool] = True
    holds_out: ClassVar[bool] = True
    """Whether some people are scored by a fit that did not see them."""
    shares_training: ClassVar[bool] = False
    """Whether those who are scored train each other's models, which their intervals must allow for."""
    rotates: ClassVar[bool] = False
    """Whether each population or site is held out in turn."""
    phrase: ClassVar[str] = ""
    """For the end of a sentence on who was studied."""

    @property
    def named(self) -> tuple[list[str], list[str]]:
        """The cohorts or populations that only train, and those that are only tested."""
        return [], []

    @property
    def variables(self) -> list[str]:
        """Those that its folds depend on."""
        return []

    @property
    def checks_overlap(self) -> bool | None:
        """Whether to look for the same people under other cohorts' IDs; None if folds are made of people anyway."""
        return None

    @property
    def refits(self) -> Refits | None:
        return None

    @property
    def optimism(self) -> OptimismMethod | None:
        """How the training people's estimates are corrected, if they are."""
        return "by_model" if self.refits else None

    def correction_of(self, model: Model) -> OptimismMethod | None:
        if not model.learns:
            return None
        if self.optimism != "by_model":
            return self.optimism
        return "out_of_bag" if model.can_memorise else "harrell"

    def fold_names(self, populations: list[str]) -> list[str]:
        """The folds whose risks are evaluated."""
        return [MAIN_FOLD]

    def roles(self, records: pd.DataFrame, seed: int) -> list[np.ndarray]:
        """For each fold, the Role of each record."""
        raise NotImplementedError

    def describe(self) -> str:
        raise NotImplementedError


class _BetweenCohorts(_Design):
    unrelated_cohorts: bool = False
    """Set this if cohorts only seem to share people: equal IDs with like values otherwise stop the run."""

    @property
    def checks_overlap(self) -> bool:
        return not self.unrelated_cohorts


class AsIs(_Design):
    """Score everyone with models that need no fitting."""

    kind: Literal["as_is"] = "as_is"
    trains = holds_out = False

    def roles(self, records: pd.DataFrame, seed: int) -> list[np.ndarray]:
        return [_everyone(records, Role.SCORED)]

    def describe(self) -> str:
        return "Models were applied as they stand to everyone eligible."


class External(_BetweenCohorts):
    """Fit in some populations and score others. Models with nothing to fit are scored in all."""

    kind: Literal["external"]
    train: OneOrMore[Name] = Field(min_length=1)
    """The cohorts or populations that models are fitted to."""
    test: OneOrMore[Name] = Field(min_length=1)
    """The cohorts or populations that are held out."""
    internal: Annotated[Refits | None, TRUE_OR_SETTINGS] = None
    """`true`, or settings, to validate internally as well, by correcting the training people's estimates."""

    @property
    def refits(self) -> Refits | None:
        return self.internal

    @property
    def named(self) -> tuple[list[str], list[str]]:
        return self.train, self.test

    def roles(self, records: pd.DataFrame, seed: int) -> list[np.ndarray]:
        training = (
            _in(records, self.train) * (Role.TRAIN | Role.SCORED if self.internal else Role.TRAIN) | Role.REPORTED
        )
        return [np.where(_in(records, self.test), Role.SCORED, training)]

    def describe(self) -> str:
        internal = f" For internal validation, {self.internal.describe_refits()}." if self.internal else ""
        return f"Models were fitted in the training populations and validated in the held-out ones.{internal}"


class RandomSplit(_Design):
    """Divide people at random, stratified by event, and score only the test part."""

    kind: Literal["split"]
    train: float = Field(0.7, gt=0, lt=1)
    """The share of people that models are fitted to."""
    tune: float = Field(0.0, ge=0, lt=1)
    """The share for choosing penalties and numbers of trees. Without it, models tune within `train`."""
    test: float | None = Field(None, gt=0, lt=1)
    """The share that is held out. By default, the rest."""
    phrase = ", the test part"

    @property
    def test_share(self) -> float:
        return round(1 - self.train - self.tune, 9)

    @model_validator(mode="after")
    def _check_shares(self) -> Self:
        if self.test_share <= 0 or abs((self.test or self.test_share) - self.test_share) > 1e-6:
            raise InputError("The shares `train`, `tune` and `test` must add up to 1.")
        return self

    def roles(self, records: pd.DataFrame, seed: int) -> list[np.ndarray]:
        position = _stratified_position(records, seed)
        before = [position < self.train, position < self.train + self.tune]
        return [np.select(before, [Role.TRAIN, Role.TUNE], Role.SCORED)]

    def describe(self) -> str:
        tuning = f", {self.tune:.0%} for tuning" if self.tune else ""
        return (
            f"People were divided at random, stratified by event, into {self.train:.0%} for training"
            f"{tuning} and {self.test_share:.0%} for testing; all results are from the test part."
        )


class CrossValidation(_Design):
    """Score each person with models fitted to the other folds."""

    kind: Literal["cross_validation"]
    folds: int = Field(5, ge=2, le=50)
    """How many parts people are divided into, stratified by event."""
    shares_training = True
    phrase = ", by cross-validation"

    def fold_names(self, populations: list[str]) -> list[str]:
        return [f"fold{number}" for number in range(1, self.folds + 1)]

    def roles(self, records: pd.DataFrame, seed: int) -> list[np.ndarray]:
        part = (_stratified_position(records, seed) * self.folds).astype(int)
        return [_hold_out(part == number) for number in range(self.folds)]

    def describe(self) -> str:
        return (
            f"Each person's risk came from models fitted without them, by {self.folds}-fold "
            "cross-validation stratified by event. Intervals for concordance, the calibration slope and differences "
            "between models have Nadeau and Bengio's correction. Coefficients and saved models are from "
            "a further fit to everyone."
        )


class Optimism(_Design, Refits):
    """Fit to everyone, then correct for overfitting by repeating the whole fit in bootstrap samples."""

    kind: Literal["optimism"]
    method: OptimismMethod = "by_model"
    """`by_model` gives regressions Efron and Harrell's correction, and judges learners that can memorise out of bag.
    `out_of_bag` or `harrell` gives every model that one. `harrell` flatters trees, and has Noma's intervals."""
    holds_out = False
    phrase = ", allowing for optimism"

    @property
    def refits(self) -> Refits:
        return self

    @property
    def optimism(self) -> OptimismMethod:
        return self.method

    def roles(self, records: pd.DataFrame, seed: int) -> list[np.ndarray]:
        return [_everyone(records, Role.TRAIN | Role.SCORED)]

    def describe(self) -> str:
        return f"Models were fitted to everyone. To correct for optimism, {self.describe_refits()}."


class LeaveOneCohortOut(_BetweenCohorts):
    """Score each population with models fitted to all the others."""

    kind: Literal["leave_one_cohort_out"]
    rotates = True

    def fold_names(self, populations: list[str]) -> list[str]:
        return [f"without_{name}" for name in populations]

    def roles(self, records: pd.DataFrame, seed: int) -> list[np.ndarray]:
        population = records[columns.POPULATION]
        return [_hold_out((population == name).to_numpy()) for name in population.cat.categories]

    def describe(self) -> str:
        return (
            "Each population in turn was held out and scored by models fitted to the others. Coefficients and saved "
            "models are from a further fit to everyone."
        )


class LeaveOneSiteOut(_BetweenCohorts):
    """What `leave_one_cohort_out` means in a study with `sites`."""

    kind: Literal["leave_one_site_out"] = "leave_one_site_out"
    sites: str
    rotates = True

    @property
    def variables(self) -> list[str]:
        return [self.sites]

    def fold_names(self, populations: list[str]) -> list[str]:
        """Sites are not known until the data are read, so some of these folds may not come to exist."""
        return [f"without_sites_{number}" for number in range(1, MOST_SITE_FOLDS + 1)]

    def roles(self, records: pd.DataFrame, seed: int) -> list[np.ndarray]:
        site = records.groupby(self.sites, observed=True, dropna=False).ngroup().to_numpy()
        # Dealt by size, so that folds of several sites are about equally large.
        part = np.argsort(np.argsort(-np.bincount(site), kind="stable"))[site] % MOST_SITE_FOLDS
        person, roles = records[columns.PERSON].to_numpy(), []
        for is_held_out in (part == number for number in range(part.max() + 1)):
            was_seen_there = np.bincount(person, is_held_out)[person] > 0
            roles.append(np.select([is_held_out, was_seen_there], [Role.SCORED, 0], Role.TRAIN))
        return roles

    def describe(self) -> str:
        return (
            f"Each site in turn was held out, or each of {MOST_SITE_FOLDS} sets of sites if there were more than that, "
            "and was scored by models fitted to the people of the others. Models with nothing to fit were applied as "
            "they stand. Coefficients and saved models are from a further fit to everyone."
        )


AnyDesign = Annotated[
    AsIs | External | RandomSplit | CrossValidation | Optimism | LeaveOneCohortOut, Field(discriminator="kind")
]


def make_folds(design: AnyDesign | LeaveOneSiteOut, records: pd.DataFrame, seed: int) -> pd.DataFrame:
    """A column of roles for each fold, with a row for each record."""
    import pandas as pd

    names = design.fold_names(list(records[columns.POPULATION].cat.categories))
    to_everyone = {MAIN_FOLD: _everyone(records, Role.TRAIN | Role.SCORED)}
    return pd.DataFrame(to_everyone | dict(zip(names, design.roles(records, seed), strict=False))).astype("int8")


def _everyone(records: pd.DataFrame, role: Role) -> np.ndarray:
    return np.full(len(records), role)


def _hold_out(held_out: np.ndarray) -> np.ndarray:
    return np.where(held_out, Role.SCORED, Role.TRAIN)


def _in(records: pd.DataFrame, names: list[str]) -> np.ndarray:
    return (records[columns.POPULATION].isin(names) | records[columns.COHORT].isin(names)).to_numpy()


def _stratified_position(records: pd.DataFrame, seed: int) -> np.ndarray:
    """Each record's person's place between 0 and 1, spread evenly among those with and without an event."""
    person = records[columns.PERSON].to_numpy()
    had_event = np.bincount(person, records[columns.STATUS] == EVENT) > 0
    position = np.empty(len(had_event))
    random = np.random.default_rng(seed)
    for stratum in (had_event, ~had_event):
        size = stratum.sum()
        position[stratum] = (random.permutation(size) + 0.5) / max(size, 1)
    return position[person]
