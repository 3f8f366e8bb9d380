"""Draft a study of a folder of OMOP tables."""

import json
from pathlib import Path

from cohortrisk.cohorts.mapping import Mapping
from cohortrisk.cohorts.sources import located
from cohortrisk.cohorts.tables import load
from cohortrisk.config.settings import TO_FILL_IN, validate
from cohortrisk.errors import InputError
from cohortrisk.files.paths import path_from

_ALWAYS_NEEDED = ("person", "observation_period")
_NEEDED_FOR = {
    "concept_ancestor": "diagnoses, drugs and every outcome but death",
    "condition_occurrence": "diagnoses and every outcome but death",
    "death": "every outcome",
    "measurement": "blood pressure and laboratory values",
    "drug_exposure": "treatment",
    "observation": "smoking, and a history of disease",
}
_MOST_COHORTS_LISTED = 12

_STUDY = """\
# Drafted by `cohortrisk init`. Replace each {fill}, then run `cohortrisk check` on this file.
{lacking}title: Cardiovascular risk equations in our health records
cohorts:
  hospital:
    omop: {path}
    # The day from which risk is predicted, such as 2010-01-01. It must lie a horizon before the records end.
    # Or each person's entry into a cohort of the table `cohort`, as in {{cohort: 7}}.{cohorts}
    index: {fill}
    # A measurement is the latest on or before that day, however old. To limit its age:
    # variables: {{sbp: {{within: 2 years}}, total_cholesterol: {{within: 5 years}}, hdl: {{within: 5 years}}}}
eligibility:
  - {{label: Aged 40 to 79, keep: age between 40 and 79}}
  - {{label: No earlier cardiovascular disease, keep: prior_cvd = 0}}
outcome: ascvd # Or mi, stroke or death.
horizon: 10 # Years.
models:
  pce: {{kind: equation, equation: pce}}
  prevent: {{kind: equation, equation: prevent_ascvd}}
subgroups: [[sex], [race]]
thresholds: [0.075]
"""


def draft_omop_study(source: Path, folder: Path) -> str:
    """The text of a study file in `folder`."""
    path = path_from(folder.resolve(), source.resolve())
    mapping = validate(Mapping, {"omop": path, "index": {"cohort": 0}}, folder / "study.yaml")
    assert mapping.hierarchy
    tables = mapping.all_tables | {"concept_ancestor": mapping.hierarchy}
    if problems := located({name: tables[name] for name in _ALWAYS_NEEDED}, mapping.folder)[1]:
        raise InputError(*problems)
    files, _ = located(tables, mapping.folder)
    lacking = "".join(
        f"# The table {name} was not found. It is needed for {use}.\n"
        for name, use in _NEEDED_FOR.items()
        if name not in files
    )
    cohorts = ""
    if "cohort" in files:
        column = str(mapping.all_tables["cohort"].concept)
        entries = load(mapping.all_tables["cohort"], files["cohort"], [column]).column(column)
        ids = sorted(entries.used_texts().values(), key=lambda text: (len(text), text))
        shown = ", ".join([*ids[:_MOST_COHORTS_LISTED], *(["..."] if len(ids) > _MOST_COHORTS_LISTED else [])])
        cohorts = f" Yours has: {' '.join(shown.split())}." if ids else ""
    return _STUDY.format(fill=TO_FILL_IN, lacking=lacking, path=json.dumps(path, ensure_ascii=False), cohorts=cohorts)
