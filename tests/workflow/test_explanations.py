"""One clinic, from its file to the sections that explain its results."""

import pandas as pd
import pytest
from workflow_helpers import COX, VENDOR, clinic_mapping, clinic_patients, planned_jobs, snakemake, write_study

from cohortrisk.files.tsv import read_tsv
from cohortrisk.report.build import sections_of
from cohortrisk.report.results import Results
from cohortrisk.report.sections.tripod import EXHIBITS

pytestmark = pytest.mark.ci

SITES = ["north", "south", "west"]


def test_a_study_that_does_not_ask_gets_no_more_jobs(tmp_path):
    jobs = planned_jobs(snakemake(tmp_path, write_study(tmp_path), "--dry-run"))
    assert "evaluate_models" in jobs
    assert not jobs & {"split_gaps"}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """The vendor's risks are right but for Black people's, which are halved. Asian people have few events."""
    folder = tmp_path_factory.mktemp("sites")
    for seed, site in enumerate(SITES):
        patients = clinic_patients(3000, seed)
        patients.loc[:9, "Race"] = "Asian"
        patients.loc[patients.Race == "Black", "Score"] /= 2
        patients.to_csv(folder / f"{site}.csv", index=False)
    study = write_study(
        folder,
        cohorts={site: clinic_mapping(f"{site}.csv") for site in SITES},
        design={"kind": "leave_one_cohort_out"},
        models={"vendor": VENDOR, "cox": COX},
        reference_groups={"race": "white"},
        case_mix={"variables": ["age", "sex", "sbp"]},
        repairs={"model": "vendor", "refit": "cox"},
    )
    snakemake(folder, study)
    return folder / "results" / "clinic"


def table_of(results, name, **keys):
    table = read_tsv(results / "tables" / f"{name}.tsv")
    return table[(table[list(keys)] == pd.Series(keys, dtype=object)).all(axis=1)]


def test_only_a_repair_by_group_mends_one_groups_level(results):
    black = table_of(results, "repairs", population="all", subgroup="race=black").set_index(["metric", "step"])
    ratio = black.estimate["oe_ratio"]
    assert ratio["none"] == pytest.approx(2, abs=0.15)
    assert ratio["level"] > 1.3
    assert ratio[["level_by_group", "slope_by_group", "refit"]].tolist() == pytest.approx([1, 1, 1], abs=0.08)
    assert black.change_upper["missed", "level_by_group"] < 0 < black.change_lower["net_benefit", "level_by_group"]
    steps = {f"repair.{step}" for step in ("level", "slope", "level_by_group", "slope_by_group")}
    assert set(read_tsv(results / "metrics.tsv").model) == {"vendor", "cox", *steps}
    assert set(read_tsv(results / "contrasts.tsv").query("model in @steps").versus_model) == {"vendor"}


def test_halved_risks_are_not_called_case_mix(results):
    parts = table_of(results, "case_mix", population="all", subgroup="race=black", model="vendor").set_index("part")
    assert parts.lower["case_mix"] < 0 < parts.upper["case_mix"] < 0.015


def test_a_right_model_travels(results):
    (row,) = table_of(results, "heterogeneity", subgroup="all", model="cox", metric="oe_ratio").itertuples()
    assert (row.cohorts, row.estimate) == (3, pytest.approx(1, abs=0.05))
    assert row.prediction_lower < row.lower < 1 < row.upper < row.prediction_upper


@pytest.mark.parametrize("name", ["case_mix", "repairs", "detectable_gaps", "events_needed"])
def test_a_group_with_few_events_is_withheld(results, name):
    rows = table_of(results, name, population="all", subgroup="race=asian")
    assert len(rows)
    assert (
        rows.select_dtypes("number")
        .drop(columns=["threshold", "wanted_margin", "horizon"], errors="ignore")
        .isna()
        .all(axis=None)
    )
    assert set(rows.status) == {"withheld"}


def test_the_checklist_points_only_at_what_was_made(results):
    for files in table_of(results, "tripod_ai").files:
        for file in filter(None, files.split(", ")):
            assert len(read_tsv(results / file)) if file.endswith(".tsv") else (results / file).exists()
    published = Results(results)
    sections = {section.name: section for section in sections_of(published)}
    assert {name for names in EXHIBITS.values() for name in names.split()} <= published.exhibits.keys()
    findings = next(
        b for b in sections["repairs"].blocks if b.name == "repairs_findings" and b.view.population == "all"
    )
    assert "that is calibrated is “Level, by group”" in next(
        one for one in findings.paragraphs if one.startswith("“Black”")
    )
