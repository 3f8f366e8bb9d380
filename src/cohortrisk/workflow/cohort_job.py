"""The settings of a cohort's jobs. They stand apart, so that those jobs depend on no code for studies."""

from pathlib import Path

from cohortrisk.cohorts.mapping import Mapping
from cohortrisk.config.settings import Settings


class CohortJob(Settings):
    mapping: Mapping
    folder: Path | None
    contents: list[str]
    """The SHA-256 of each delivered file, or the name of each to download."""
