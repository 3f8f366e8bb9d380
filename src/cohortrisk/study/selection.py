"""The part of a study that decides which records it has, and so what assembly needs to know."""

from pydantic import Field

from cohortrisk.config.settings import Name, OneOrMore, Settings, Sql
from cohortrisk.study.designs import AnyDesign, LeaveOneSiteOut
from cohortrisk.study.monitor import Monitor
from cohortrisk.study.variables import Derived
from cohortrisk.target import Target

FOLLOW_UP = "follow_up"
"""Eligibility alone may read this: years from the exam to the outcome or the end of follow-up."""


class Criterion(Settings):
    """One step of eligibility. Text alone is short for `{keep: text}`."""

    keep: Sql
    """Who stays. A record for which this cannot be told is excluded too."""
    label: str | None = None
    """The step's name in the participant flow."""
    cohorts: OneOrMore[Name] = Field([])
    """The cohorts that it applies to. By default, all."""

    bare_key = "keep"


class Population(Settings):
    """A part of a cohort that designs can name and that is reported by itself."""

    cohort: Name
    """The cohort that it is a part of."""
    where: Sql
    """Which records belong. Those of a divided cohort that are in no population are excluded."""


class Departures(Settings):
    """Choices that are less sound than the defaults, for replicating a paper. The report lists them."""

    competing_as_censoring: bool = False
    """Treat competing events, such as death, as censoring."""
    predictors_after_baseline: bool = False
    """Use the values that a mapping marks as measured after baseline."""
    fewer_degrees_of_freedom: bool = False
    """Give a calibration test over k groups k - 1 degrees of freedom, even in held-out people."""

    def sentences(self) -> list[str]:
        wording = {
            "competing_as_censoring": "Competing events such as death were treated as censoring, "
            "which overstates absolute risk.",
            "predictors_after_baseline": "Some predictors were measured after baseline, so they and their "
            "absence can reflect the outcome.",
            "fewer_degrees_of_freedom": "Calibration tests had one degree of freedom fewer than groups, "
            "so they reject a true model too often.",
        }
        return [sentence for name, sentence in wording.items() if getattr(self, name)]


class Censoring(Settings):
    """What loss to follow-up may depend on, besides the cohort, the subgroup variables, age and the models' risks."""

    given: OneOrMore[Name] = Field([], max_length=20)
    """More variables that predict both the outcome and leaving the study, such as insurance."""


class Selection(Settings):
    outcome_sources: dict[str, str]
    """By cohort, the file and columns of the outcome, for messages."""
    outcome: str | None
    target: Target
    yes_no_cohorts: list[str]
    variables: dict[str, Derived]
    eligibility: list[Criterion]
    populations: dict[str, Population]
    design: AnyDesign | LeaveOneSiteOut
    seed: int
    competing_as_censoring: bool
    predictors_after_baseline: bool
    describe_after_baseline: list[str]
    treated_at_baseline: str | None = None
    is_landmark: bool = False
    monitor: Monitor | None = None
    keeps_unknown_outcomes: bool = False

    @property
    def cohorts(self) -> list[str]:
        return list(self.outcome_sources)


def population_names(cohorts: list[str], populations: dict[str, Population]) -> list[str]:
    """Each cohort's populations, or the cohort itself where it is not divided."""
    return [
        name
        for cohort in cohorts
        for name in [name for name, part in populations.items() if part.cohort == cohort] or [cohort]
    ]
