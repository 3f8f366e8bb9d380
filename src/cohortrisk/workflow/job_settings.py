"""What each job is told. A job reruns when its settings or the code change, so they hold nothing else."""

from cohortrisk.config.settings import Settings
from cohortrisk.evaluate.specification import Specification
from cohortrisk.groups.axes import Axes
from cohortrisk.models.imputation import Imputation
from cohortrisk.models.registry import AnyModel
from cohortrisk.models.risk_chart import RiskChart
from cohortrisk.study.monitor import Monitor
from cohortrisk.study.schema import Study
from cohortrisk.study.selection import Selection
from cohortrisk.study.variables import Derived
from cohortrisk.target import Horizon, Target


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
    axes: Axes
    monitor: Monitor | None
    treat_if: dict[str, str]
    scored: list[str]
    """The populations in which some model is scored."""


class AssembleJob(Settings):
    selection: Selection
    shared_copies: tuple[CheckJob, ImputeJob] | None
    """Where assembly is to draw the copies that all models score."""


class FitJob(ImputeJob):
    censoring: list[str] | None
    censoring_groups: list[str]
    chart: RiskChart | None
    source: str
    folds: list[str]
    evaluated_folds: list[str]
    replicates: list[int] = []


class EvaluateJob(Settings):
    specification: Specification
    horizons: dict[str, list[Horizon]]
    """By model."""
    populations: dict[str, list[str]]
    variables: dict[str, Derived]
    monitor: Monitor | None
    trained: list[str]
    """The populations that the refitted models learned from, where that is not all of them."""


class CaseMixJob(EvaluateJob):
    predictors: dict[str, list[str]]
    age: str | None


class PublishJob(Settings):
    name: str
    study: Study
    file_id: str
    is_simulated: bool
    is_exact: bool
    paper: list[dict[str, str]]
    code: dict[str, str]
    libraries: dict[str, str]
