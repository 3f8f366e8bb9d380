"""`study.json`: the study in words, which is all that the report knows of it."""

from typing import Any, Literal

from pydantic import BaseModel

from cohortrisk.evaluate.repairs import RepairStep
from cohortrisk.phrases import listed
from cohortrisk.target import Target


class PopulationWords(BaseModel):
    label: str
    role: Literal["training", "held_out", "scored", "pooled"]
    parts: list[str]
    people: int | None
    """Where some have several records, and the number may be shown."""
    has_repeats: bool


class ModelWords(BaseModel):
    label: str
    kind: str
    description: str
    is_risk: bool
    learns: bool
    is_fitted: bool
    """To training people, or to those whom it scores."""
    wraps: str | None
    inputs: list[str]


class VariableWords(BaseModel):
    label: str
    unit: str | None = None
    levels: dict[str, str] = {}


class SubgroupingWords(BaseModel):
    label: str
    variables: list[str]
    subgroups: list[str]


class SubgroupWords(BaseModel):
    label: str
    subgrouping: str
    levels: dict[str, str]


class Twins(BaseModel):
    """Two models that differ in whether they use a variable."""

    without: str
    with_: str
    variable: str


class ChartAxes(BaseModel):
    rows: list[str]
    columns: list[str]
    fixed: dict[str, float | str]


class MarkerWords(BaseModel):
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


class RepairWords(BaseModel):
    model: str
    steps: list[RepairStep]
    subgroups: list[str]


class MonitorWords(BaseModel):
    date: str
    every: str
    periods: list[str]
    """In order, with any empty ones."""
    protected_inputs: dict[str, dict[str, bool | None]]
    """For each model, whether it reads race, sex and age; None if unknown, since its risks came with the data."""


class Overview(BaseModel):
    name: str
    title: str
    simulated: bool
    target: Target
    has_competing: bool
    headline_population: str
    populations: dict[str, PopulationWords]
    cohorts: dict[str, str]
    models: dict[str, ModelWords]
    reference_model: str
    comparisons: list[Twins]
    design: str
    design_description: str
    optimism: str | None
    """The method that corrects the training people's estimates."""
    imputation: str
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
    thresholds: list[float]
    risk_categories: list[float]
    risk_chart: ChartAxes | None
    marker: MarkerWords | None
    repairs: RepairWords | None
    replicates: int
    min_cell: int
    seed: int
    weighted: bool
    clustered: bool
    variables: dict[str, VariableWords]
    subgroupings: dict[str, SubgroupingWords]
    subgroups: dict[str, SubgroupWords]
    """With the groups by site and period. Those are in none of the `subgroupings`, and have sections of their own."""
    sites: str | None = None
    monitor: MonitorWords | None = None

    def levels_of(self, variable: str) -> dict[str, str]:
        """The key of each group that this variable alone defines, by its level."""
        return {one.levels[variable]: key for key, one in self.subgroups.items() if list(one.levels) == [variable]}

    @property
    def criteria(self) -> list[str]:
        only = {step: f" ({listed(cohorts, None)} only)" for step, cohorts in self.limited_steps.items()}
        return [step + only.get(step, "") for step in self.eligibility]
