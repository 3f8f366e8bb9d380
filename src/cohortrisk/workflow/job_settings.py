"""What each job is told. A job reruns when its settings or the code change, so they hold nothing else."""

from pathlib import Path

from cohortrisk.cohorts.mapping import Mapping
from cohortrisk.config.settings import Settings
from cohortrisk.models.imputation import Imputation
from cohortrisk.models.registry import AnyModel
from cohortrisk.models.risk_chart import RiskChart
from cohortrisk.study.designs import OptimismMethod
from cohortrisk.study.monitor import Monitor
from cohortrisk.study.schema import Study
from cohortrisk.study.variables import Derived
from cohortrisk.target import Horizon, Target


class CohortJob(Settings):
    mapping: Mapping
    folder: Path | None
    contents: list[str]
    """The SHA-256 of each delivered file."""


class ModelsJob(Settings):
    """Models, and what they need of the records."""

    models: dict[str, AnyModel]
    target: Target
    variables: dict[str, Derived]
    sources: dict[str, str]
    """The file and column behind each input that some mapping gives, for messages."""


class ImputeJob(ModelsJob):
    imputation: Imputation
    subgroups: list[str]
    """The variables that imputation with outcomes reads besides the inputs."""
    seed: int


class CheckJob(ModelsJob):
    imputation: Imputation
    places: list[str]
    subgroups: list[list[str]]
    sites: str | None
    monitor: Monitor | None
    shared_copies: ImputeJob | None = None
    """Where assembly is to draw the copies that all models score."""


class FitJob(ImputeJob):
    censoring: list[str] | None
    chart: RiskChart | None
    source: str
    folds: list[str]
    evaluated_folds: list[str]
    replicates: list[int] = []


class ScoredJob(Settings):
    """What is needed to compare models between groups."""

    horizons: dict[str, list[Horizon]]
    """By model."""
    target: Target
    populations: dict[str, list[str]]
    subgroups: list[list[str]]
    sites: str | None
    reference_groups: dict[str, str]
    censoring: list[str] | None
    variables: dict[str, Derived]
    replicates: int
    seed: int


class CaseMixJob(ScoredJob):
    predictors: dict[str, list[str]]
    age: str | None


class EvaluateJob(ScoredJob):
    monitor: Monitor | None
    metrics: list[str]
    thresholds: list[float]
    categories: list[float]
    reference_model: str | None
    compared_with: dict[str, str]
    scores: dict[str, list[float]]
    fitted_to_scored: list[str]
    recalibrated_here: list[str]
    within_folds: bool
    learners: list[str]
    headline: str
    margin: float
    calibration_tests: bool
    optimism: OptimismMethod
    refitted: list[str]
    """The models whose optimism is corrected."""
    trained: list[str]
    """The populations that those were fitted to, where that is not all of them."""


class PublishJob(Settings):
    name: str
    study: Study
    file_id: str
    is_simulated: bool
    is_exact: bool
    paper: list[dict[str, str]]
    code: dict[str, str]
    libraries: dict[str, str]
