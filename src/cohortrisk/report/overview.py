"""`study.json`: the study in words, which is all that the report knows of it."""

from typing import Any, Literal

from pydantic import BaseModel

from cohortrisk.answers.readout import Context, ModelPair
from cohortrisk.columns import COHORT, PERIOD
from cohortrisk.evaluate.repairs import RepairStep
from cohortrisk.groups import subgroup_key
from cohortrisk.metrics.catalog import headline_metrics
from cohortrisk.phrases import in_sentence, listed
from cohortrisk.target import Target, duration


class PopulationInfo(BaseModel):
    label: str
    role: Literal["training", "held_out", "scored", "pooled", "untreated"]
    parts: list[str]
    people: int | None
    """Where some have several records, and the number may be shown."""
    has_repeats: bool


class ModelInfo(BaseModel):
    label: str
    kind: str
    description: str
    is_risk: bool
    learns: bool
    is_fitted: bool
    """To training people, or to those whom it scores."""
    wraps: str | None
    inputs: list[str]
    kinds: list[str] = []
    """Its own, and those of the models inside it."""
    selects: bool = False
    correction: str | None = None
    """For optimism."""


class VariableInfo(BaseModel):
    label: str
    unit: str | None = None
    levels: dict[str, str] = {}


class SubgroupingInfo(BaseModel):
    label: str
    variables: list[str]
    subgroups: list[str]


class SubgroupInfo(BaseModel):
    label: str
    subgrouping: str
    levels: dict[str, str]


class ChartAxes(BaseModel):
    rows: list[str]
    columns: list[str]
    fixed: dict[str, float | str]


class MarkerInfo(BaseModel):
    variable: str
    risk_of: str
    relative_risks: list[float]
    years: float | None
    verification: dict[str, str]
    """Of each model's published twin."""
    calculator: str | None
    """The model to make the workbook from."""
    published_calculator: dict[str, Any] | None
    """The published equation to make it from instead."""


class RepairInfo(BaseModel):
    model: str
    steps: list[RepairStep]
    subgroups: list[str]


class MonitorInfo(BaseModel):
    date: str
    every: str
    periods: list[str]
    """In order, with any empty ones."""
    protected_inputs: dict[str, dict[str, bool | None]]
    """For each model, whether it reads race, sex and age; None if unknown, since its risks came with the data."""
    first_too_recent: str | None = None


class Overview(BaseModel):
    name: str
    title: str
    simulated: bool
    target: Target
    has_competing: bool
    headline_population: str
    populations: dict[str, PopulationInfo]
    cohorts: dict[str, str]
    models: dict[str, ModelInfo]
    reference_model: str
    comparisons: list[ModelPair]
    main_model: str | None
    design: str
    design_phrase: str
    design_description: str
    optimism: str | None
    """The method that corrects the training people's estimates."""
    imputation: str
    imputes_for_fits: bool = False
    """Whether any training rows were imputed by chained equations."""
    weights_given: list[str] | None
    """What censoring may depend on besides the risks, in words; None if on nothing."""
    calibration_margin: float
    extra_metrics: list[str]
    has_tests: bool
    """Whether the study asks for tables of p-values."""
    eligibility: list[str]
    limited_steps: dict[str, list[str]]
    """The steps of eligibility that apply to some cohorts only, with those."""
    departures: list[str]
    notes: list[str]
    authors_notes: list[str] = []
    """Those of the `notes` that the study file gives."""
    thresholds: list[float]
    risk_categories: list[float]
    risk_chart: ChartAxes | None
    marker: MarkerInfo | None
    repairs: RepairInfo | None
    replicates: int
    min_cell: int
    seed: int
    weighted: bool
    clustered: bool
    variables: dict[str, VariableInfo]
    subgroupings: dict[str, SubgroupingInfo]
    subgroups: dict[str, SubgroupInfo]
    """With the groups by site and period. Those are in none of the `subgroupings`, and have sections of their own."""
    entry_years: tuple[int, int] | None = None
    """Of the main population's first and last starts of follow-up, without the few people at either end."""
    is_landmark: bool = False
    sites: str | None = None
    monitor: MonitorInfo | None = None
    treat_if: dict[str, str] = {}
    treatment_given: list[str] | None = None
    """What starting treatment may depend on besides the risks, in words; None without `treatment`."""
    paper: str | None = None

    def levels_of(self, variable: str) -> dict[str, str]:
        """The key of each group that this variable alone defines, by its level."""
        return {one.levels[variable]: key for key, one in self.subgroups.items() if list(one.levels) == [variable]}

    @property
    def context(self) -> Context:
        groups = {key: group.label for key, group in self.subgroups.items()}
        wraps = {name: model.wraps for name, model in self.models.items() if model.wraps}
        steps = {}
        if self.repairs:
            base = self.models[self.repairs.model].label
            steps = {step.model: f"{base}, {in_sentence(step.label)}" for step in self.repairs.steps}
            wraps |= {step.model: self.repairs.model for step in self.repairs.steps if step.model != self.repairs.model}
        return Context(
            models={name: model.label for name, model in self.models.items()},
            horizons=self.target.horizons,
            population=self.headline_population,
            margin=self.calibration_margin,
            ranking=headline_metrics(is_timed=self.target.is_timed)[0],
            subgroupings={key: one.label for key, one in self.subgroupings.items() if one.variables},
            main_model=self.main_model,
            comparisons=self.comparisons,
            sites=self.sites,
            monitored=PERIOD if self.monitor else None,
            marker=self.marker.variable if self.marker else None,
            variables={name: variable.label for name, variable in self.variables.items()},
            steps=steps,
            thresholds=self.thresholds,
            replicates=self.replicates,
            groups={subgroup_key({COHORT: name}): label for name, label in self.cohorts.items()} | groups,
            levels={key: group.levels for key, group in self.subgroups.items()},
            populations={key: population.label for key, population in self.populations.items()},
            duration=duration,
            wraps=wraps,
            periods=self.monitor.periods if self.monitor else None,
            departures=len(self.departures),
            has_outcome=self.target.has_outcome,
            rules=self.treat_if,
            scores=[name for name, model in self.models.items() if not model.is_risk],
            has_treatment=self.treatment_given is not None,
            pairs=[pair[:2] for pair in self.comparisons]
            or [(name, self.reference_model) for name in self.models if name != self.reference_model],
            is_weighted=self.weighted,
            paper=self.paper,
            is_simulated=self.simulated,
        )

    @property
    def criteria(self) -> list[str]:
        only = {step: f" ({listed(cohorts, None)} only)" for step, cohorts in self.limited_steps.items()}
        return [step + only.get(step, "") for step in self.eligibility]
