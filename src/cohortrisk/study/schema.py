"""The keys of a study file."""

import re
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from cohortrisk.cohorts.mapping import Mapping
from cohortrisk.columns import DAYS_PER_YEAR, IDENTIFIERS
from cohortrisk.config.settings import Name, OneOrMore, Settings
from cohortrisk.errors import InputError
from cohortrisk.models.base import Model
from cohortrisk.models.imputation import Imputation
from cohortrisk.models.registry import AnyModel
from cohortrisk.models.risk_chart import RiskChart
from cohortrisk.study.designs import AnyDesign, AsIs
from cohortrisk.study.explanations import OptionalCaseMix, Precision, Repairs
from cohortrisk.study.marker import Marker
from cohortrisk.study.sample import Criterion, Departures, Population, population_names
from cohortrisk.study.variables import Derived

_PER_YEAR = {"day": DAYS_PER_YEAR, "month": 12, "year": 1}


def _in_years(given: Any) -> Any:
    if isinstance(given, dict) and len(given) == 1:
        given = " ".join(f"{amount} {unit}" for unit, amount in given.items())
    if not isinstance(given, str):
        return given
    if match := re.fullmatch(
        r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?) *(?:(day|month|year)s?)?", given.strip().lower()
    ):
        return float(match[1]) / _PER_YEAR[match[2] or "year"]
    raise InputError(f"'{given}' is not a length of time. Write years as a number, or `30 days`, or `6 months`.")


Years = Annotated[float, BeforeValidator(_in_years)]
Fraction = Annotated[float, Field(gt=0, lt=1)]


class Comparison(Settings):
    """Two models that differ in whether they use a variable. The report says what it changes for each group."""

    without: Name
    """The model that leaves the variable out."""
    with_: Name = Field(alias="with")
    """The model that uses it."""
    variable: Name
    """The variable, which must also be under `subgroups`."""


class Study(Settings):
    """One question about some models in some cohorts. Its name is the file's stem."""

    title: str | None = None
    """The report's heading. By default, the study's name."""
    extends: str | None = None
    """A shipped study, or a file in the same folder, whose keys apply unless given here; `null` drops one.
    `variables` and `labels` are merged. Under `models`, `NAME: inherit` keeps that study's model."""
    simulated: bool = False
    """Whether your own files are made up. Every output then says so, as it does for stand-ins."""
    cohorts: dict[Name, Mapping] = Field(min_length=1, max_length=100)
    """Each is a mapping written inline, a shipped mapping's name or a mapping file's path."""
    variables: dict[Name, Derived] = Field({}, max_length=500)
    """Variables derived for eligibility, subgroups or models. Each may use those above it."""
    eligibility: list[Criterion] = Field([], max_length=100)
    """Steps applied in order, each counted in the participant flow."""
    populations: dict[Name, Population] = Field({}, max_length=100)
    """Named parts of cohorts."""
    outcome: Name
    """One of the outcomes that every cohort's mapping gives."""
    horizon: Years = Field(ge=0, le=120)
    """When risk is predicted for: years, or text such as `30 days`; 0 for a yes/no outcome at the exam."""
    design: AnyDesign = AsIs()
    """Who trains and who is scored."""
    imputation: Imputation = Imputation()
    """How missing predictors are filled in."""
    departures: Departures = Departures()
    """Less sound choices that a paper made."""
    models: dict[Name, AnyModel] = Field(min_length=1, max_length=50)
    """The models to compare. One that wraps another may give that model's name as its `model`."""
    subgroups: list[OneOrMore[Name]] = Field([], max_length=50)
    """Each entry lists variables whose values are crossed. Everyone together is always included."""
    reference_groups: dict[Name, str] = {}
    """For a subgroup variable, the value that others are compared with. By default, the largest group."""
    reference_model: Name | None = None
    """The model that the others are compared with. By default, the first."""
    comparisons: list[Comparison] = Field([], max_length=20)
    """Pairs of models with and without a variable such as race."""
    case_mix: OptionalCaseMix = None
    """`true`, or settings, to split each gap in Uno's C between groups into case mix and the rest."""
    repairs: Repairs | None = None
    """A model to recalibrate step by step and refit, to see what each step does for each group."""
    precision: Precision = Precision()
    """The margins for which the events needed are worked out."""
    extra_metrics: OneOrMore[str] = Field([])
    """Metrics to add to the default ones, such as `logistic_slope`."""
    thresholds: OneOrMore[float] = Field([], max_length=50)
    """Someone is flagged whose risk is at or above one of these fractions. Values outside 0 to 1 are the cut-offs
    of models with `scale: score`."""
    risk_categories: list[Fraction] = Field([], max_length=20)
    """Cut points for calibration and reclassification tables."""
    risk_chart: RiskChart | None = None
    """A grid of made-up people, to show each model as a clinician's chart."""
    marker: Marker | None = None
    """A test's result that is often zero: each `logistic` model gains a second stage for its amount."""
    bootstrap: int = Field(1000, ge=0, le=20_000)
    """Replicates for intervals and tests; 0 gives estimates alone."""
    min_cell: int = Field(11, ge=1)
    """No count from 1 to just below this is shown or can be derived; 1 turns suppression off."""
    seed: int = Field(1, ge=0, lt=2**32)
    """Fixes folds, forests and replicates."""
    labels: dict[str, str] = {}
    """Readers' words for the outcome, a population, a variable, or a value written as `variable=value`."""
    notes: OneOrMore[str] = Field([])
    """Cautions that the report and the summary repeat."""
    published: str | None = None
    """A paper's values to put beside ours: a shipped study's name or a file's path."""

    @property
    def population_names(self) -> list[str]:
        return population_names(list(self.cohorts), self.populations)

    @property
    def subgroup_variables(self) -> list[str]:
        return list(dict.fromkeys(name for names in self.subgroups for name in names))

    @property
    def mapped_variables(self) -> list[str]:
        return list(dict.fromkeys(name for mapping in self.cohorts.values() for name in mapping.variable_names))

    @property
    def ladder(self) -> dict[str, tuple[str, Model]]:
        return self.repairs.ladder(self.models, self.subgroups) if self.repairs else {}

    def model_named(self, name: str) -> Model:
        """One of `models`, or a step of `repairs`."""
        return self.models.get(name) or dict(self.ladder.values())[name]

    @property
    def is_yes_no(self) -> bool:
        return all(mapping.outcomes[self.outcome].is_yes_no for mapping in self.cohorts.values())

    @property
    def first_model(self) -> str:
        """The one that the others are compared with."""
        return self.reference_model or next(iter(self.models))

    @property
    def outcome_label(self) -> str:
        return self.labels.get(self.outcome, self.outcome.replace("_", " "))

    def unmapped_inputs(self, model: Model) -> list[str]:
        known = {*IDENTIFIERS, *self.mapped_variables, *self.variables}
        return [name for name in model.inputs() if name not in known]

    @property
    def usable_models(self) -> dict[str, Model]:
        """All but the equations whose inputs the cohorts lack, which score nobody."""
        return {name: model for name, model in self.models.items() if not self.unmapped_inputs(model)}

    @property
    def cautions(self) -> list[str]:
        return self.notes + [
            f"The model '{name}' scores nobody, because no mapping gives {', '.join(lacking)}. "
            "Add each under the cohort's variables."
            for name, model in self.models.items()
            if (lacking := self.unmapped_inputs(model))
        ]

    def populations_in(self, names: list[str]) -> list[str]:
        """The populations meant by these names of cohorts and populations."""
        cohort_of = {name: part.cohort for name, part in self.populations.items()}
        return [name for name in self.population_names if name in names or cohort_of.get(name) in names]

    def source_of(self, variable: str) -> str:
        """The files and columns behind a variable, for messages."""
        mappings = (mapping for mapping in self.cohorts.values() if variable in mapping.variable_names)
        return "; ".join(mapping.source_of(variable) for mapping in mappings) or "the study's `variables`"
