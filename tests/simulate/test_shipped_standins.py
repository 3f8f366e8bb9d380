"""Each shipped stand-in, read through its mapping, against its paper's table of characteristics."""

from functools import cache

import pandas as pd
import pytest
from simulate_helpers import describe, eligible, harmonized, published

from cohortrisk.config.shipped import shipped_files
from cohortrisk.metrics.estimates import observed_risk
from cohortrisk.simulate.write import write_standin

STROKE = "age >= 45 and race in ('black', 'white') and prior_stroke = 0"
RISK_FACTORS_KNOWN = "total_cholesterol + hdl + sbp + diabetes + smoker is not null"
HEALTH_RECORDS = [
    "age >= 55",
    "age <= 78",
    "alive_at_index",
    "seen_after_index",
    "not prior_cvd",
    "total_cholesterol + hdl + sbp + egfr is not null",
    "completeness >= 0.6",
]


@pytest.fixture(scope="module")
def folder_of(tmp_path_factory):
    @cache
    def written(name):
        folder = tmp_path_factory.mktemp(name)
        write_standin(shipped_files("standins")[name], folder)
        return folder

    return written


@pytest.fixture(scope="module")
def table_of(folder_of):
    return cache(lambda cohort: harmonized(cohort, folder_of(cohort)))


def compare(rows, lines, counts_within=0.0):
    """The lines that we miss. Counts may be off by a share of the people, and numbers by their rounding or 3%."""
    assert len(lines) > 20
    misses = []
    for line in lines.itertuples():
        ours = describe(rows, line)
        if line.metric in ("n", "events"):
            allowed = 0
        elif line.metric in ("count", "known"):
            allowed = counts_within * describe(rows, line._replace(metric="n"))
        elif line.metric == "share":
            allowed = counts_within + 0.005
        else:
            allowed = (0.12 if line.metric == "sd" else 0.04 if line.variable == "follow_up" else 0.02) * line.estimate
        if not abs(ours - line.estimate) <= allowed:
            misses.append((line.exam, line.subgroup, line.variable, line.level, line.metric, line.estimate, ours))
    return misses


def stroke_records(table_of, cohort):
    return eligible(table_of(cohort), STROKE + (" and in_dbgap_extract" if cohort == "mesa" else ""), "stroke")


@pytest.mark.parametrize("cohort", ["framingham", "aric", "mesa", "regards"])
def test_stroke_cohorts_match_table_2(table_of, cohort):
    rows = stroke_records(table_of, cohort)
    lines = published("stroke").query("table == 'Table 2' and population == @cohort")
    # Education is drawn once for all exams, and MESA's risk factors follow another paper's table.
    approximate = (lines["variable"] == "education") | (cohort == "mesa")
    assert compare(rows, lines, counts_within=0.025) == []
    if cohort != "mesa":
        assert compare(rows, lines[~approximate]) == []
    assert len(rows) < len(table_of(cohort))
    assert (rows["status"] == 2).mean() > 0.05
    assert rows["age"].corr(rows["sbp"]) > 0.2


def test_stroke_cohorts_add_up(table_of):
    rows = pd.concat([stroke_records(table_of, cohort) for cohort in ["framingham", "aric", "mesa", "regards"]])
    assert len(rows) == 62_482
    assert ((rows["status"] == 1) & (rows["follow_up"] <= 10)).sum() == 2199
    by_race_and_sex = rows.groupby(["race", "sex"], observed=True).size()
    assert by_race_and_sex.tolist() == [11_076, 7046, 22_854, 21_506]


@pytest.mark.parametrize("cohort", ["framingham", "aric"])
def test_people_return_and_no_stroke_counts_twice(table_of, cohort):
    rows = stroke_records(table_of, cohort)
    assert rows["id"].duplicated().mean() > 0.3
    assert rows.loc[rows["status"] == 1, "id"].is_unique


def test_one_mesa_serves_three_papers(table_of):
    table = table_of("mesa")
    assert (len(table), table["in_dbgap_extract"].sum()) == (6814, 6429)

    rows = eligible(table, f"{RISK_FACTORS_KNOWN} and lipid_treatment is not null", "chd")
    lines = published("mesa_race_free").query("model == '' and (table != 'Table 2' or subgroup == 'all')")
    lines = lines[lines["variable"] != "ln(cac + 1)"]
    assert compare(rows.rename(columns={"_event_type:chd": "event_type"}), lines) == []

    rows = eligible(table, RISK_FACTORS_KNOWN, "coronary_calcium").assign(_events=table["cac"] > 0, follow_up=0)
    lines = published("calcium").query("model == '' and variable != 'pretest_risk'")
    assert compare(rows, lines, counts_within=0.005) == []


def test_mesa_has_the_published_spread_of_calcium(table_of):
    rows = eligible(table_of("mesa"), f"{RISK_FACTORS_KNOWN} and lipid_treatment is not null", "chd")
    lines = published("mesa_race_free").query("table == 'Table 1' and variable == 'ln(cac + 1)'")
    assert [describe(rows, line) for line in lines.itertuples()] == pytest.approx(lines["estimate"].tolist(), abs=0.1)


def test_colorectal_matches_table_1(table_of):
    table = table_of("colorectal")
    rows = eligible(table, "stage <> 'IV' and race <> 'other'", "recurrence")
    assert compare(rows, published("recurrence_fairness").query("model == ''")) == []
    assert (table["race"] == "other").any()
    assert observed_risk(rows["follow_up"], rows["status"], 3) == pytest.approx(0.112, abs=0.001)


def test_health_records_match_the_test_sets_table(table_of):
    table = table_of("health_records")
    rows = eligible(table, " and ".join(HEALTH_RECORDS), "ascvd")
    assert len(rows) == 95_326
    assert all(len(eligible(table, condition)) < len(table) for condition in HEALTH_RECORDS)
    assert compare(rows, published("local_prevent").query("model == '' and metric != 'n'"), counts_within=0.01) == []
    assert observed_risk(rows["follow_up"], rows["status"] == 1, 10) == pytest.approx(0.072, abs=0.001)


def test_the_example_has_the_columns_of_a_first_study(folder_of):
    table = pd.read_csv(folder_of("example") / "patients.csv", dtype={"MRN": str})
    assert {"sampling_weight", "Age", "Gender", "Race", "TC", "Score", "fu_days", "HDL", "SBP"} < set(table)
    assert table["MRN"].nunique() == 2000
    assert table["outcome"].value_counts()[1] == 260
    assert table.notna().all(axis=None)


@pytest.mark.parametrize("name", ["mesa", "regards", "example"])
def test_every_run_writes_the_same_bytes(folder_of, tmp_path, name):
    write_standin(shipped_files("standins")[name], tmp_path)
    first, second = ({path.name: path.read_bytes() for path in f.iterdir()} for f in (folder_of(name), tmp_path))
    assert first == second
