"""From a run's config to its studies, and to the cohorts that they share."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import Field

from cohortrisk.cohorts.mapping import Mapping
from cohortrisk.cohorts.narrowing import on_demand_only, without_absent
from cohortrisk.cohorts.sources import public_files, source_files
from cohortrisk.config import shipped
from cohortrisk.config.settings import OneOrMore, Settings, load, validate
from cohortrisk.errors import InputError, suggest
from cohortrisk.files.paths import path_from
from cohortrisk.models.kinds.estimator import LibraryEstimator
from cohortrisk.study.load import StudyFile, is_shipped, load_study
from cohortrisk.study.usage import use_of
from cohortrisk.workflow.fingerprint import digest

STANDINS = Path("work/_standins")
DOWNLOADS = Path("work/_downloads")


class Config(Settings):
    """What to run. Give these keys with `--config` or `--configfile`."""

    studies: OneOrMore[str] = Field(min_length=1)
    """Study files, or the names of shipped studies."""
    data: dict[str, str] = {}
    """For a shipped cohort, the folder of its real files."""
    exact_report: bool = False
    """Also write `work/STUDY/exact/report.html`, with nothing rounded or withheld. It must not be shared."""
    allow_code: bool = False
    """Let a study run a class of your own, or any that is not one of the four libraries' estimators."""
    evaluation_jobs: int | None = Field(None, ge=1, le=100)
    """How many jobs share each study's evaluation. By default 4 if its files pass 500 MB, and else 1."""


@dataclass(frozen=True)
class Cohort:
    """A mapping together with the files that it reads."""

    name: str
    mapping: Mapping
    folder: Path | None
    standin: Path | None = None
    """The definition to simulate its files from."""
    to_download: Mapping | None = None
    """The shipped mapping as a whole, which alone may download. A study may use less of it."""

    @property
    def key(self) -> str:
        """Equal for cohorts that give the same table, and for no two that only share a name."""
        return f"{self.name}-{digest(self.mapping.model_dump_json(), str(self.folder))[:10]}"

    @property
    def is_made_by_the_run(self) -> bool:
        return bool(self.standin or self.to_download)

    def delivered_files(self) -> list[Path]:
        return [] if self.is_made_by_the_run else source_files(self.mapping, self.folder)


@dataclass(frozen=True)
class PlannedStudy(StudyFile):
    cohorts: dict[str, Cohort]

    @property
    def is_simulated(self) -> bool:
        return self.study.simulated or any(cohort.standin for cohort in self.cohorts.values())

    @cached_property
    def delivered_bytes(self) -> int:
        files = (file for cohort in self.cohorts.values() for file in cohort.delivered_files())
        return sum(file.stat().st_size for file in files if file.exists())

    @property
    def file_id(self) -> str:
        """Tells this file from another of the same name without showing its path."""
        return digest(self.path.name if is_shipped(self.path) else f"./{path_from(Path.cwd(), self.path)}")


@dataclass(frozen=True)
class Plan:
    studies: dict[str, PlannedStudy]
    exact_report: bool = False
    evaluation_jobs: int | None = None

    @property
    def cohorts(self) -> dict[str, Cohort]:
        return {cohort.key: cohort for study in self.studies.values() for cohort in study.cohorts.values()}


def make_plan(given: dict[str, Any], config_files: Sequence[Path] = ()) -> Plan:
    config = validate(Config, given, Path("config"))
    # Snakemake has moved to `--directory` by now. Jobs on a cluster inherit where it was started.
    launched_in = os.environ.setdefault("COHORTRISK_LAUNCHED_IN", os.environ.get("PWD", "."))
    folders = [*(Path(file).parent for file in config_files), Path.cwd(), Path(launched_in)]
    paths = dict.fromkeys(
        shipped.locate(name, "studies", _folder_holding(name, folders), "study") for name in config.studies
    )
    files = [load_study(path) for path in paths]
    data = {
        name: (_folder_holding(path, folders) / Path(path).expanduser()).resolve() for name, path in config.data.items()
    }
    known = {
        *shipped.shipped_files("cohorts"),
        *(path.stem for file in files for path in file.mapping_files.values()),
    }
    if unknown := data.keys() - known:
        raise InputError(*(f"data: Unknown cohort '{name}'. {suggest(name, known)}" for name in unknown))

    studies: dict[str, PlannedStudy] = {}
    for file in files:
        if file.name in studies:
            raise InputError(
                f"{studies[file.name].path} and {file.path} would both write results/{file.name}. Rename one."
            )
        cohorts = {name: _cohort(file, name, data) for name in file.study.cohorts}
        _check_real_or_simulated(file, cohorts)
        if not config.allow_code:
            _check_runs_no_code(file)
        studies[file.name] = _narrowed(file, cohorts)
    return Plan(studies, config.exact_report, config.evaluation_jobs)


def _narrowed(file: StudyFile, cohorts: dict[str, Cohort]) -> PlannedStudy:
    """A mapping in a file of its own serves many studies. One written inline is this study's, and all of it counts."""
    use, narrowed, notes = use_of(file.study), {}, list[str]()
    for name, cohort in cohorts.items():
        mapping = on_demand_only(cohort.mapping, use)
        if file.study.treatment:
            mapping = file.study.treatment.applied_to(mapping, str(use.outcome))
        if not use.outcome and name not in file.mapping_files and cohort.mapping.outcomes:
            unused = next(iter(cohort.mapping.outcomes))
            notes.append(f"The study names no `outcome`, so no model was judged. Add `outcome: {unused}` for that.")
        if name in file.mapping_files and not cohort.is_made_by_the_run:
            mapping, left_out = without_absent(mapping, use, cohort.folder)
            notes += (f"In the cohort '{name}', {sentence}. The study does not need that." for sentence in left_out)
        # Studies that need other files of one cohort each have a folder of downloads.
        folder = (
            DOWNLOADS / f"{cohort.name}-{digest(*public_files(mapping))[:10]}" if cohort.to_download else cohort.folder
        )
        narrowed[name] = replace(cohort, mapping=mapping, folder=folder)
    mappings = {name: cohort.mapping for name, cohort in narrowed.items()}
    study = file.study.model_copy(update={"cohorts": mappings, "notes": [*file.study.notes, *notes]})
    return PlannedStudy(file.path, study, file.mapping_files, narrowed)


def _folder_holding(path: str, folders: Sequence[Path]) -> Path:
    """What a path in the config is relative to, which may also lead into the working folder from above."""
    here = Path.cwd()
    above = [folder for folder in here.parents if (folder / path).is_relative_to(here)]
    return next((folder for folder in [*folders, *above] if (folder / path).exists()), here)


def _cohort(file: StudyFile, name: str, data: dict[str, Path]) -> Cohort:
    mapping, path = file.study.cohorts[name], file.mapping_files.get(name)
    if path and path.stem in data:
        return Cohort(path.stem, mapping, data[path.stem])
    if path and is_shipped(path) and mapping.download:
        return Cohort(path.stem, mapping, DOWNLOADS / path.stem, to_download=load(Mapping, path))
    if path and is_shipped(path) and (standin := shipped.shipped_files("standins").get(path.stem)):
        return Cohort(path.stem, mapping, STANDINS / path.stem, standin)
    if path and is_shipped(path) and not mapping.folder:
        raise InputError(f"The cohort '{path.stem}' has no stand-in. Name the folder of its files under `data`.")
    if (mapping.restricted or mapping.download) and not mapping.folder:
        raise InputError(
            f"{path or file.path}: Only shipped mappings are simulated or downloaded. "
            f"Give the cohort '{name}' the key `folder`, with the folder of its files."
        )
    stem = "".join(filter(str.isalnum, path.stem)) if path else name
    return Cohort(stem, mapping, mapping.folder)


def _check_runs_no_code(file: StudyFile) -> None:
    for name, model in file.study.all_models.items():
        for part in model.parts():
            if isinstance(part, LibraryEstimator) and not part.class_.library:
                raise InputError(
                    f"{file.path}: models > {name}: {part.class_.name} is code that would run with your rights. "
                    "If you trust it, add `--config allow_code=true`."
                )


def _check_real_or_simulated(file: StudyFile, cohorts: dict[str, Cohort]) -> None:
    simulated = [cohort.name for cohort in cohorts.values() if cohort.standin]
    real = [cohort.name for cohort in cohorts.values() if cohort.mapping.restricted and not cohort.standin]
    if simulated and real:
        raise InputError(
            f"{file.path}: There are real files for {', '.join(real)} but not for {', '.join(simulated)}. "
            "A study never mixes them with stand-ins: name every restricted cohort's folder under `data`, or none."
        )
