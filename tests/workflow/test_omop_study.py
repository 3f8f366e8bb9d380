"""OMOP tables through the real jobs."""

import json

import pandas as pd
import pytest
import yaml
from docs_helpers import commands_in, example
from omop_helpers import flat_people, omop_tables, save
from workflow_helpers import cohortrisk, one_row, planned_jobs, read_metrics, snakemake

pytestmark = pytest.mark.ci

STUDY = yaml.safe_load(example("docs/omop.md", "title:"))


def test_the_same_people_give_the_same_metrics_and_a_changed_table_reruns(tmp_path):
    people = flat_people()
    people.to_csv(tmp_path / "people.csv", index=False)
    tables = omop_tables(people) | {"cdm_source": pd.DataFrame({"vocabulary_version": ["v5.0 31-AUG-23"]})}
    save(tables, tmp_path / "cdm", "parquet")
    variables = {name: name for name in people.columns.drop(["person", "days", "status"])}
    flat = {
        "file": "people.csv",
        "id": "person",
        "variables": variables | {"egfr": {"formula": "ckd_epi_2021"}},
        "outcomes": {"ascvd": {"time": "days", "unit": "days", "status": "status", "competing": [2]}},
    }
    for name, mapping in {"flat": flat, "omop": {"omop": "cdm", "index": "2010-01-01"}}.items():
        study = STUDY | {"cohorts": {"hospital": mapping}, "bootstrap": 50, "min_cell": 1}
        (tmp_path / f"{name}.yaml").write_text(yaml.safe_dump(study, sort_keys=False))
    targets = [f"work/{name}/shareable/.finished" for name in ("flat", "omop")]
    snakemake(tmp_path, "[flat.yaml,omop.yaml]", *targets)

    from_flat, from_omop = (pd.read_csv((tmp_path / one).with_name("metrics.tsv"), sep="\t") for one in targets)
    pd.testing.assert_frame_equal(from_omop, from_flat, rtol=1e-9)
    row = one_row(from_omop, model="prevent", metric="oe_ratio")
    assert row.n == (people["prior_cvd"] == 0).sum() and row.lower < row.estimate < row.upper
    shared = (tmp_path / targets[1]).parent
    assert "unknown unit 8713" in (shared / "tables/flow.tsv").read_text()
    inputs = json.loads((shared / "provenance.json").read_text())["inputs"]["hospital"]
    assert "v5.0 31-AUG-23" in [file.get("vocabulary_version") for file in inputs]

    save({"concept_ancestor": tables["concept_ancestor"][1:]}, tmp_path / "cdm", "parquet")
    assert "harmonize_cohort:hospital" in planned_jobs(snakemake(tmp_path, "omop.yaml", targets[1], "--dry-run"))


def drafted(folder):
    """The manual's first step, with the date filled in."""
    ((_, *init),) = commands_in(example("docs/omop.md", "cohortrisk init"))
    cohortrisk(*init, cwd=folder)
    study = folder / "hospital/study.yaml"
    study.write_text(study.read_text().replace("index: FILL_IN", "index: 2010-01-01"))
    return study.read_text()


def test_init_drafts_the_manuals_study_and_says_what_the_folder_has(tmp_path):
    assert "does not exist" in cohortrisk("init", "hospital", "--omop", "cdm", cwd=tmp_path, fails=True)
    tables = omop_tables(flat_people(20))
    del tables["drug_exposure"]
    save(tables | {"cohort": pd.DataFrame({"cohort_definition_id": [12, 7], "subject_id": 1})}, tmp_path / "cdm")
    draft = drafted(tmp_path)
    assert yaml.safe_load(draft) == STUDY
    assert "drug_exposure was not found" in draft and "Yours has: 7, 12." in draft


def test_the_manual_goes_from_a_folder_to_a_report(tmp_path):
    people = flat_people()
    save(omop_tables(people), tmp_path / "cdm")
    drafted(tmp_path)
    check, run = commands_in(example("docs/omop.md", "cohortrisk check"))
    assert "unknown unit 8713 (hdl): 120" in cohortrisk(*check[1:], cwd=tmp_path)
    cohortrisk(*run[1:], cwd=tmp_path)
    row = one_row(read_metrics(tmp_path, "study"), model="pce", metric="uno_c")
    assert row.n == (people["prior_cvd"] == 0).sum() and row.estimate > 0.55
    assert "unknown unit 8713" in (tmp_path / "results/study/report.html").read_text()
