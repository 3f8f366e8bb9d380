"""The keys of a study file."""

from functools import cached_property
from typing import Annotated, Literal

from pydantic import Field

from cohortrisk import sql
from cohortrisk.cohorts.definitions import Outcome
from cohortrisk.cohorts.mapping import Mapping
from cohortrisk.columns import COHORT, DEVELOPMENT, EVERYONE, HELD_OUT, IDENTIFIERS, PERIOD, in_any_case
from cohortrisk.config.settings import Name, OneOrMore, Settings, Sql, Years
from cohortrisk.evaluate import rules
from cohortrisk.evaluate.settings import Comparison, Precision
from cohortrisk.groups.axes import Axes
from cohortrisk.models.base import Model
from cohortrisk.models.imputation import Imputation
from cohortrisk.models.registry import AnyModel
from cohortrisk.models.risk_chart import RiskChart
from cohortrisk.phrases import in_sentence, listed
from cohortrisk.study.designs import AnyDesign, AsIs, LeaveOneCohortOut, LeaveOneSiteOut
from cohortrisk.study.explanations import OptionalCaseMix, Repairs
from cohortrisk.study.marker import Marker
from cohortrisk.study.monitor import Monitor
from cohortrisk.study.paper import Published
from cohortrisk.study.selection import Censoring, Criterion, Departures, Population, population_names
from cohortrisk.study.treatment import Treatment
from cohortrisk.study.variables import Derived, with_sources
from cohortrisk.target import Target, duration

Fraction = Annotated[float, Field(gt=0, lt=1)]


class Study(Settings):
    """One question about some models in some cohorts. Its name is the file's stem."""

    title: str | None = None
    """The report's heading. By default, the study's name."""
    extends: str | None = None
    """A shipped study, or a file in the same folder, whose keys apply unless given here; `null` drops one.
    `variables` and `labels` are merged. Under `cohorts` or `models`, `NAME: inherit` keeps that study's own."""
    simulated: bool = False
    """Whether your own files are made up. Every output then says so, as it does for stand-ins."""
    cohorts: dict[Name, Mapping] = Field(min_length=1, max_length=100)
    """Each is a mapping written inline, a shipped mapping's name or a mapping file's path. `{extends: NAME, ...}`
    takes one of those with other `use_cycles`, `label`, `weight`, `subsample`, `cluster` or `stratum`, or more
    `helpers`, `variables` and `outcomes`."""
    variables: dict[Name, Derived] = Field({}, max_length=500)
    """Variables derived for eligibility, subgroups or models. Each may use those above it."""
    eligibility: list[Criterion] = Field([], max_length=100)
    """Steps applied in order, each counted in the participant flow."""
    populations: dict[Name, Population] = Field({}, max_length=100)
    """Named parts of cohorts."""
    outcome: Name | None = None
    """One of the outcomes that every cohort's mapping gives. Without it, the study says who would be treated."""
    horizon: OneOrMore[Annotated[Years, Field(ge=0, le=120)]] = Field([], max_length=20)
    """When risk is predicted for: years, or text such as `30 days` or `24 hours`. The first is the main one.
    A yes/no outcome needs none; give the period that it covers, or 0 if it is present at the exam."""
    design: AnyDesign = AsIs()
    """Who trains and who is scored."""
    imputation: Imputation = Imputation()
    """How missing predictors are filled in."""
    censoring: Censoring | Literal["marginal"] = Censoring()
    """`marginal` is a departure: one Kaplan-Meier curve for each group, as if leaving had nothing to do with risk."""
    treatment: Treatment | None = None
    """When treatment started, which adds the population `untreated`: the main one, as if nobody had started it."""
    departures: Departures = Departures()
    """Less sound choices that a paper made."""
    models: dict[Name, AnyModel] = Field(min_length=1, max_length=50)
    """The models to compare. One that wraps another may give that model's name as its `model`."""
    subgroups: list[OneOrMore[Name]] = Field([], max_length=50)
    """Each entry lists variables whose values are crossed. Everyone together is always included."""
    describe_after_baseline: OneOrMore[Name] = Field([], max_length=50)
    """Variables that were measured after baseline, to show among the participants' characteristics and nowhere else."""
    sites: Name | None = None
    """The variable that names each record's site. Sites get their own estimates, which are pooled by random effects,
    and the design `leave_one_cohort_out` holds out sites."""
    monitor: Monitor | None = None
    """A date, to follow performance by calendar period and test it for drift."""
    reference_groups: dict[Name, str] = {}
    """For a subgroup variable, the value that others are compared with. By default, the largest group."""
    main_model: Name | None = None
    """The model that the study is about. The first of `subgroups` is its main subgrouping."""
    reference_model: Name | None = None
    """The model that the others are compared with. By default, the first."""
    comparisons: list[Comparison] = Field([], max_length=20)
    """Pairs of models to compare in every group, such as with and without race."""
    contrasts: Literal["needed", "all"] = "needed"
    """`all` compares every pair of models by every metric, and draws every curve, in every group and population."""
    case_mix: OptionalCaseMix = None
    """`true`, or settings, to split each gap in Uno's C between groups into case mix and the rest."""
    repairs: Repairs | None = None
    """A model to recalibrate step by step and refit, to see what each step does for each group."""
    calibration_margin: float = Field(1.25, gt=1, le=3)
    """A model is calibrated if its intervals for O/E and the slope lie between 1 / this and this."""
    precision: Precision = Precision()
    """The margins for which the events needed are worked out."""
    extra_metrics: OneOrMore[str] = Field([])
    """Metrics to add to the default ones, such as `logistic_slope`."""
    calibration_tests: bool = False
    """Whether to add grouped tests of calibration, such as Nam-D'Agostino's. Some reject a true model too often."""
    thresholds: OneOrMore[float] = Field([], max_length=50)
    """Someone is flagged whose risk is at or above one of these fractions. Values outside 0 to 1 are the cut-offs
    of models with `scale: score`."""
    treat_if: dict[Name, Sql] = {}
    """For a model, its own rule for treatment, such as `diabetes or risk >= 0.075`. `risk` is that model's."""
    risk_categories: list[Fraction] = Field([], max_length=20)
    """Cut points for calibration and reclassification tables."""
    risk_chart: RiskChart | None = None
    """A grid of made-up people, to show each model as a clinician's chart."""
    marker: Marker | None = None
    """A test's result that is often zero: each `logistic` model becomes a `two_stage` one."""
    bootstrap: int = Field(1000, ge=0, le=20_000)
    """Replicates for intervals and tests; 0 gives estimates alone."""
    min_cell: int = Field(11, ge=1)
    """No count of people from 1 to just below this is shown or follows, and others are rounded; 1 turns that off."""
    seed: int = Field(1, ge=0, lt=2**32)
    """Fixes folds, forests and replicates."""
    labels: dict[str, str] = {}
    """Readers' words for the outcome, a population, a variable, or a value written as `variable=value`."""
    notes: OneOrMore[str] = Field([])
    """Cautions that the report and the summary repeat."""
    published: Published | None = None
    """A paper's values to put beside ours: a shipped study's name or a file's path."""

    @property
    def population_names(self) -> list[str]:
        return population_names(list(self.cohorts), self.populations)

    @property
    def selection_variables(self) -> list[str]:
        """Those that eligibility and the populations read."""
        conditions = [step.keep for step in self.eligibility] + [part.where for part in self.populations.values()]
        return [name for text in conditions for name in sql.parse(text).names]

    @property
    def subgroup_variables(self) -> list[str]:
        return list(dict.fromkeys(name for names in self.subgroups for name in names))

    @property
    def rule_variables(self) -> list[str]:
        return rules.variables_in(self.treat_if.values())

    @property
    def breakdown_variables(self) -> list[str]:
        """Those that `sites` and `monitor` read."""
        return list(filter(None, [self.sites, self.monitor.date if self.monitor else None]))

    @property
    def applied_design(self) -> AnyDesign | LeaveOneSiteOut:
        if self.sites and isinstance(self.design, LeaveOneCohortOut):
            return LeaveOneSiteOut(sites=self.sites, unrelated_cohorts=self.design.unrelated_cohorts)
        return self.design

    @property
    def mapped_variables(self) -> list[str]:
        return list(dict.fromkeys(name for mapping in self.cohorts.values() for name in mapping.variable_names))

    @property
    def known_variables(self) -> list[str]:
        return [*IDENTIFIERS, *self.mapped_variables, *self.variables]

    @property
    def censoring_variables(self) -> list[str] | None:
        """What censoring may depend on besides the risks; None if on nothing."""
        if self.censoring == "marginal" or not self.target.is_timed:
            return None
        return list(dict.fromkeys([*self.censoring_groups, *self.age_variables, *self.censoring.given]))

    @property
    def treatment_variables(self) -> list[str]:
        """What starting treatment may depend on besides the risks, even where other censoring is `marginal`."""
        if not self.treatment:
            return []
        given = [] if self.censoring == "marginal" else self.censoring.given
        return list(dict.fromkeys([*self.censoring_groups, *self.age_variables, *given, *self.treatment.given]))

    @property
    def censoring_groups(self) -> list[str]:
        return list(dict.fromkeys(filter(None, [COHORT, self.sites, *self.axes.censoring_groups])))

    @property
    def age_variables(self) -> list[str]:
        return in_any_case("age", self.mapped_variables)

    @property
    def periods(self) -> str | None:
        return PERIOD if self.monitor else None

    @property
    def keeps_unknown_outcomes(self) -> bool:
        """Whether `monitor` can have records scored that have no outcome. Some methods read everyone's."""
        reads_all = self.design.refits or (self.imputation.method == "multiple" and not self.imputation.copies)
        reads_all = reads_all or any(model.reads_scored_outcomes for model in self.all_models.values())
        return bool(self.monitor and self.outcome and not reads_all)

    @property
    def watched_inputs(self) -> list[str]:
        """Those whose share missing `monitor` tests. A supplied risk's is the share unscored."""
        models = self.usable_models.values() if self.monitor else ()
        supplied = {
            name for model in models for part in model.parts() if part.kind == "column" for name in part.inputs()
        }
        return list(dict.fromkeys(name for model in models for name in model.inputs() if name not in supplied))

    @property
    def axes(self) -> Axes:
        return Axes.declared_in(self)

    @property
    def wraps(self) -> dict[str, str]:
        """For each model that is made from another of the study's, that one."""
        wraps: dict[str, str] = {}
        for name, model in self.models.items():
            inner = [key for part in model.parts()[1:] for key, other in self.models.items() if other == part]
            wraps |= {name: inner[0]} if inner else {}
        return wraps

    @cached_property
    def ladder(self) -> dict[str, tuple[str, Model]]:
        """Each step of `repairs`, with its model's name and settings."""
        return self.repairs.ladder(self.models, self.subgroups) if self.repairs else {}

    @cached_property
    def all_models(self) -> dict[str, Model]:
        """Those under `models` as `marker` leaves them, and then the steps of `repairs`."""
        own = {name: self.marker.applied_to(name, one) if self.marker else one for name, one in self.models.items()}
        return own | {name: model for name, model in self.ladder.values() if name not in own}

    @property
    def mapped_outcomes(self) -> dict[str, Outcome]:
        """The study's outcome in each cohort that has it."""
        return {name: one.outcomes[self.outcome] for name, one in self.cohorts.items() if self.outcome in one.outcomes}

    @property
    def is_landmark(self) -> bool:
        return any(outcome.exclude == "before_landmark" for outcome in self.mapped_outcomes.values())

    @property
    def yes_no_cohorts(self) -> list[str]:
        return [name for name, outcome in self.mapped_outcomes.items() if outcome.is_yes_no]

    @property
    def target(self) -> Target:
        years = tuple(dict.fromkeys(self.horizon))
        if not self.outcome:
            return Target("predicted risk", is_timed=False, years=years, has_outcome=False)
        mapped = (in_sentence(outcome.label) for outcome in self.mapped_outcomes.values() if outcome.label)
        label = self.labels.get(self.outcome) or next(mapped, self.outcome.replace("_", " "))
        return Target(label, len(self.yes_no_cohorts) < len(self.cohorts), years)

    @property
    def has_competing(self) -> bool:
        is_mapped = any(outcome.has_competing for outcome in self.mapped_outcomes.values())
        return is_mapped and not self.departures.competing_as_censoring

    @property
    def risk_thresholds(self) -> list[float]:
        """The others are cut-offs on a score's own scale."""
        return [threshold for threshold in self.thresholds if 0 < threshold < 1]

    @property
    def category_cuts(self) -> list[float]:
        return sorted(set(self.risk_categories or self.risk_thresholds))

    @property
    def first_model(self) -> str:
        """The one that the others are compared with."""
        return self.reference_model or next(iter(self.models))

    @property
    def internally_validated(self) -> list[str]:
        """The training populations of a study that validates both internally and externally."""
        design = self.design
        return self.populations_in(design.named[0]) if design.refits else []

    @property
    def reported_populations(self) -> dict[str, list[str]]:
        """Each population of the results, with the cohorts or parts of cohorts that it is made of."""
        reported = {name: [name] for name in self.population_names}
        if len(self.internally_validated) > 1:
            reported[DEVELOPMENT] = self.internally_validated
        if len(tested := self.populations_in(self.design.named[1])) > 1:
            reported[HELD_OUT] = tested
        return reported | {EVERYONE: self.population_names}

    @property
    def held_out_populations(self) -> dict[str, list[str]]:
        """Those in which every model is scored."""
        tested = self.populations_in(self.design.named[1]) or self.population_names
        return {name: parts for name, parts in self.reported_populations.items() if set(parts) <= set(tested)}

    @property
    def headline_population(self) -> str:
        return list(self.held_out_populations)[-1]

    def unmapped_inputs(self, model: Model) -> list[str]:
        known = self.known_variables
        return [name for name in model.inputs() if name not in known]

    @property
    def usable_models(self) -> dict[str, Model]:
        """All but the equations whose inputs the cohorts lack, which score nobody."""
        return {name: model for name, model in self.models.items() if not self.unmapped_inputs(model)}

    @property
    def cautions(self) -> list[str]:
        cautions, target = list(self.notes), self.target
        inputs = with_sources((name for one in self.usable_models.values() for name in one.inputs()), self.variables)
        parts = [mapping.variables for mapping in self.cohorts.values()]
        parts += [exam.variables for mapping in self.cohorts.values() for exam in mapping.exams.values()]
        mapped = (value.caution for variables in parts for name, value in variables.items() if name in inputs)
        cautions += dict.fromkeys(filter(None, mapped))
        for name, model in self.models.items():
            if lacking := self.unmapped_inputs(model):
                cautions.append(
                    f"The model '{name}' scores nobody, because no mapping gives {', '.join(lacking)}. "
                    "Add each under the cohort's variables."
                )
            if absent := [duration(at) for at in target.horizons if at and at not in model.horizons(target)]:
                cautions.append(f"The model '{name}' gives no risk at {listed(absent)}, so it has no results there.")
            own_period = getattr(getattr(model, "equation", None), "horizon", None)
            if own_period and target.has_outcome and not target.years:
                cautions.append(
                    f"The model '{name}' gives the risk within {duration(own_period)}. Its calibration means "
                    "something only if the outcome covers that period."
                )
        return cautions

    def populations_in(self, names: list[str]) -> list[str]:
        """The populations meant by these names of cohorts and populations."""
        cohort_of = {name: part.cohort for name, part in self.populations.items()}
        return [name for name in self.population_names if name in names or cohort_of.get(name) in names]

    def source_of(self, variable: str) -> str:
        """The files and columns behind a variable, for messages."""
        mappings = (mapping for mapping in self.cohorts.values() if variable in mapping.variable_names)
        return "; ".join(mapping.source_of(variable) for mapping in mappings) or "the study's `variables`"
