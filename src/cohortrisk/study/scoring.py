"""Score an extract as it is delivered, by a study's mapping and `variables`. It needs no outcome."""

from collections import abc
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from cohortrisk import columns
from cohortrisk.cohorts.harmonize import harmonize
from cohortrisk.cohorts.mapping import ONLY_TABLE, Mapping
from cohortrisk.cohorts.narrowing import with_only
from cohortrisk.cohorts.sources import source_files
from cohortrisk.cohorts.table_settings import ROW_NUMBER
from cohortrisk.config import shipped
from cohortrisk.config.vocabulary import vocabulary
from cohortrisk.errors import InputError, suggest
from cohortrisk.files.readers import read_file
from cohortrisk.files.sheet import Sheet, Wanted, name_key
from cohortrisk.models.equations.format import Equation, load_equation
from cohortrisk.models.equations.formulas import Updated
from cohortrisk.models.score import ScoredFile, SheetScores, score_sheet, write_scores
from cohortrisk.models.score.inputs import Flag
from cohortrisk.models.score.loaded import as_sheet
from cohortrisk.models.score.output import check_output
from cohortrisk.models.score.update import ready_for
from cohortrisk.phrases import listed
from cohortrisk.study.load import load_study
from cohortrisk.study.schema import Study
from cohortrisk.study.variables import needed_for, with_sources


def score_by_mapping(
    file: Path,
    equation: str,
    output: Path,
    *,
    study: str,
    cohort: str | None = None,
    extrapolate: bool = False,
    overwrite: bool = False,
    pretest: str | None = None,
    values: abc.Mapping[str, float | str] | None = None,
) -> ScoredFile:
    """`file` stands in for the mapping's one file or its first table, or is the folder that holds its tables.

    Where each of its rows is one record, they come out as they came in. Otherwise each record's ID and inputs do.
    """
    loaded, model = load_study(shipped.locate(study, "studies", Path(), "study")), load_equation(equation)
    cohort = _cohort_of(loaded.study, cohort, file)
    if pretest or isinstance(model.formula, Updated):
        model = ready_for(model, pretest, loaded.study.known_variables)
    inputs = _inputs(model, loaded.study, cohort, fixed=list(values or {}))
    mapping = _for_scoring(loaded.study.cohorts[cohort], file, with_sources(inputs, loaded.study.variables))
    check_output(output, [*source_files(mapping, None), Path(equation), loaded.path], overwrite)

    records = harmonize(mapping).table.assign(**{columns.COHORT: cohort})
    for name, derived in needed_for(inputs, loaded.study.variables).items():
        records[name] = derived.column(records)
    sheet = as_sheet(records[inputs])
    scores = score_sheet(model, sheet, file, extrapolate=extrapolate, values=values, decimal=".", units=_units(inputs))
    if mapping.id == [ROW_NUMBER]:
        table = mapping.all_tables[ONLY_TABLE]
        read = {name_key(column) for _, column in mapping.columns_read()}
        sheet = read_file(file, table, Wanted(lambda name: name in read, with_the_rest=True), table.positions)
        scores = _in_files_order(scores, records[columns.ID].to_numpy(int) - 1, sheet)
    else:
        sheet = as_sheet(records[list(dict.fromkeys([columns.ID, columns.EXAM, *inputs]))])
    if others := [path.name for table in list(mapping.tables.values())[1:] for path in table.file]:
        scores.messages.append(f"The other tables are still those that the study names: {listed(others)}.")
    return write_scores(scores, sheet, output, file, extrapolate=extrapolate, overwrite=overwrite)


def _cohort_of(study: Study, named: str | None, file: Path) -> str:
    if named and named not in study.cohorts:
        raise InputError(f"--cohort: The study has no cohort '{named}'. {suggest(named, study.cohorts)}")
    owners = [name for name, mapping in study.cohorts.items() if file.resolve() in map(Path.resolve, mapping.file)]
    candidates = [named] if named else owners or list(study.cohorts)
    if len(candidates) > 1:
        raise InputError(f"The study has the cohorts {listed(candidates)}. Say whose mapping reads it: --cohort NAME.")
    return candidates[0]


def _inputs(model: Equation, study: Study, cohort: str, fixed: list[str]) -> list[str]:
    """Those of the model's that the study gives."""
    known = {columns.COHORT, columns.EXAM, *study.cohorts[cohort].variable_names}
    for name, derived in study.variables.items():
        known |= {name} if known >= set(derived.inputs) else set()
    stand_ins = {"egfr": "creatinine"} if "egfr" not in known and "creatinine" in known else {}
    names = [stand_ins.get(name, name) for name in model.inputs if name not in fixed]
    if lacking := [name for name in names if name not in known and not model.inputs[name].optional]:
        raise InputError(
            f"{model.label} needs {listed(lacking)}, which the study does not give for '{cohort}'. Add that to its "
            f"mapping's `variables`, or give everyone one value with --set {lacking[0]}=VALUE."
        )
    return [name for name in dict.fromkeys(names) if name in known]


def _units(inputs: list[str]) -> list[str]:
    """The mapping has converted them already."""
    return [f"{name}={vocabulary()[name].unit}" for name in inputs if name in vocabulary() and vocabulary()[name].unit]


def _for_scoring(mapping: Mapping, file: Path, variables: set[str]) -> Mapping:
    if not file.exists():
        raise InputError(f"{file} does not exist.")
    changes: dict[str, Any] = dict.fromkeys(["weight", "cluster", "stratum"])
    name, first = next(iter(mapping.all_tables.items()))
    if first.find:
        changes["folder"] = file.resolve()
    elif file.is_dir():
        raise InputError(f"{file} is a folder, but the mapping reads its people from a file. Give that file.")
    elif mapping.tables:
        changes["tables"] = mapping.tables | {name: mapping.tables[name].model_copy(update={"file": [file.resolve()]})}
    else:
        changes["file"] = [file.resolve()]
        changes |= {} if mapping.exams else {"id": [ROW_NUMBER], "exam": None}
    if mapping.copies:
        raise InputError("The study reads imputed copies, and `score` takes one row a person. Leave out --study.")
    changed = Mapping.model_validate({key: getattr(mapping, key) for key in Mapping.model_fields} | changes)
    return with_only(changed, [name for name in mapping.variable_names if name in variables], {})


def _in_files_order(scores: SheetScores, places: np.ndarray, sheet: Sheet) -> SheetScores:
    def spread(values: np.ndarray, otherwise: float | bool) -> np.ndarray:
        every = np.full(sheet.size, otherwise)
        every[places] = values
        return every

    left_out = Flag(spread(np.zeros(len(places), bool), True), "the row is empty, or the mapping's keep leaves it out")
    return scores._replace(
        risks={name: spread(values, np.nan) for name, values in scores.risks.items()},
        is_scored=spread(scores.is_scored, False),
        flags=[*(replace(flag, rows=spread(flag.rows, False)) for flag in scores.flags), left_out],
    )
