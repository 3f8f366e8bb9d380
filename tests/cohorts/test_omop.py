"""OMOP tables give the values that were worked out by hand, or a message that names the cause."""

import zipfile

import numpy as np
import pandas as pd
import pytest
import yaml
from cohorts_helpers import cells, counted, days
from docs_helpers import example
from omop_helpers import (
    ACUTE_MI,
    AMOXICILLIN,
    CHOLESTEROL,
    INFARCT_OF_BRAIN,
    MMHG,
    SBP,
    SIMVASTATIN_10,
    TYPE_2,
    day,
    flat_people,
    mapping_for,
    omop_tables,
    people,
    read,
    save,
)
from workflow_helpers import REPOSITORY

from cohortrisk.cohorts.concepts import release_of
from cohortrisk.cohorts.harmonize import harmonize
from cohortrisk.errors import InputError
from cohortrisk.files import sifting

SYNTHEA = REPOSITORY.parent / "shared/data/omop/eunomia_synthea27nj_5.4_csv.zip"


def refusal(*arguments, **keys):
    with pytest.raises(InputError) as raised:
        read(*arguments, **keys)
    return str(raised.value)


@pytest.mark.parametrize("kind", ["csv", "capitals", "sql_server", "parquet", "parts", "duckdb"])
def test_every_format_gives_the_flat_files_values(tmp_path, kind, monkeypatch):
    monkeypatch.setattr(sifting, "_ROWS_ENCODED_TOGETHER", 700)
    monkeypatch.setattr("cohortrisk.files.readers.BATCH_ROWS", 300)
    flat = flat_people(200)
    names = list(flat.columns.drop(["person", "days", "status"]))
    harmonized = read(tmp_path, omop_tables(flat), names, "ascvd", kind)
    assert sorted(harmonized.table["id"]) == sorted(flat["person"].astype(str))
    table = harmonized.table.set_index("id").loc[flat["person"].astype(str)]
    for name in names:
        assert cells(table[name]) == pytest.approx(flat[name].tolist()), name
    assert (days(table, "ascvd"), cells(table["_status:ascvd"])) == (flat["days"].tolist(), flat["status"].tolist())
    assert counted(harmonized).items() >= {
        (("hdl", "Rows passed over: unknown unit 8713"), 20),
        (("observation_period", "People left out: not under observation on the index date"), 1),
        (("observation_period", "People left out: observed for under 365 days before it"), 1),
    }


def test_a_measurement_is_the_latest_usable_one_up_to_the_index_date(tmp_path):
    readings = [[1, 0, 120], [1, 0, 130], [1, 1, 200], [2, -800, 140], [2, -5, 1400], [3, 1, 150], [4, -365, 110]]
    tables = people(4, measurement=[[person, SBP, day(at), value, MMHG] for person, at, value in readings])
    assert cells(read(tmp_path, tables, ["sbp"]).table["sbp"]) == [125, 140, None, 110]
    recent = read(tmp_path, tables, ["sbp"], variables={"sbp": {"within": "365 days"}})
    assert cells(recent.table["sbp"]) == [125, None, None, 110]


def test_conversions(tmp_path):
    rows = [[1, 3004410, 53, 9579], [2, 3004410, 6.1, 8554], [1, 3025315, 176.37, 8739], [1, 3036277, 70, 9330]]
    rows += [[2, 3038553, 31, 9531], [2, 3025315, 50, 9529], [2, 3036277, 170, 8582], [1, 3001802, 3, 9075]]
    tables = people(measurement=[[person, concept, day(-1), value, unit] for person, concept, value, unit in rows])
    table = read(tmp_path, tables, ["hba1c", "bmi", "uacr"]).table
    assert cells(table["hba1c"]) == pytest.approx([7.0, 6.1], abs=0.001)
    assert cells(table["bmi"]) == pytest.approx([80 / 1.778**2, 31], abs=0.001)
    assert cells(table["uacr"]) == [3 * 8.84, None]


def test_values_mostly_in_unknown_or_wrong_units_stop_the_run_until_the_site_names_them(tmp_path):
    tables = people(measurement=[[1, CHOLESTEROL, day(-1), 5, None], [2, CHOLESTEROL, day(-1), 6, 0]])
    problem = refusal(tmp_path, tables, ["total_cholesterol"])
    assert problem.startswith("measurement.csv, column 'unit_concept_id': 2 of the 2 values of 'total_cholesterol'")
    assert "`units: {0: mg/dL}`" in problem
    wrong, right = ({"total_cholesterol": {"units": {0: unit}}} for unit in ("mg/dL", "mmol/L"))
    assert "labelled with a wrong unit" in refusal(tmp_path, tables, ["total_cholesterol"], variables=wrong)
    table = read(tmp_path, tables, ["total_cholesterol"], variables=right).table
    assert cells(table["total_cholesterol"]) == [5 * 38.67, 6 * 38.67]


def test_each_outcome_with_death_competing(tmp_path):
    conditions = [[1, ACUTE_MI, day(10)], [2, INFARCT_OF_BRAIN, day(20)], [2, ACUTE_MI, day(25)], [4, ACUTE_MI, day(0)]]
    deaths = [[1, day(10), 0], [3, day(30), 4317150], [3, day(31), 0], [4, day(1001), 0], [5, day(-1), 0]]
    tables = people(5, condition_occurrence=conditions, death=deaths)
    for outcome, expected in {
        "mi": ([10, 25, 30, 1000, None], [1, 1, 2, 0, None]),
        "stroke": ([10, 20, 30, 1000, None], [2, 1, 2, 0, None]),
        "ascvd": ([10, 20, 30, 1000, None], [1, 1, 1, 0, None]),
        "death": ([10, 1000, 30, 1000, None], [1, 0, 1, 0, None]),
    }.items():
        table = read(tmp_path, tables, outcome=outcome).table
        assert (days(table, outcome), cells(table[f"_status:{outcome}"])) == expected


@pytest.mark.parametrize("kind", ["csv", "parquet", "duckdb"])
def test_deaths_without_a_column_of_causes_compete_and_are_counted(tmp_path, kind):
    history = [[1, concept, day(-500)] for concept in (ACUTE_MI, INFARCT_OF_BRAIN)]
    tables = people(death=[[1, day(30), 0]], condition_occurrence=history)
    tables["death"] = tables["death"].drop(columns="cause_concept_id")
    harmonized = read(tmp_path, tables, [], "ascvd", kind)
    assert (days(harmonized.table, "ascvd"), cells(harmonized.table["_status:ascvd"])) == ([30, 1000], [2, 0])
    assert counted(harmonized)["death", "Rows whose cause_concept_id is 0 or empty"] == 1


def test_a_site_with_complete_registries_follows_everyone_to_one_date(tmp_path):
    tables = people(death=[[1, day(1050), 0]])
    table = read(tmp_path, tables, helpers={"follow_up_ends": {"value": "2012-12-31"}}).table
    assert (days(table, "death"), cells(table["_status:death"])) == ([1050, 1095], [1, 0])


def test_each_persons_first_entry_into_a_cohort_is_the_index_date(tmp_path):
    tables = people(3, measurement=[[person, SBP, day(50), 130, MMHG] for person in (1, 2)])
    entries = [[7, 1, day(400)], [7, 1, day(100)], [7, 2, day(-1)], [8, 2, day(-300)], [8, 3, day(0)]]
    tables["cohort"] = pd.DataFrame(entries, columns=["cohort_definition_id", "subject_id", "cohort_start_date"])
    table = read(tmp_path, tables, ["sbp", "index_date"], index={"cohort": 7}).table
    assert [cells(table[name]) for name in ("index_date", "age", "sbp")] == [
        ["2010-04-11", "2009-12-31"],
        [60, 59],
        [130, None],
    ]
    assert pd.api.types.is_datetime64_dtype(table["index_date"]) and days(table, "death") == [900, 1001]
    assert "nobody has an index date" in refusal(tmp_path, tables, index={"cohort": 9})


def test_only_the_tables_and_columns_in_use_are_needed(tmp_path):
    tables = {name: people()[name] for name in ("person", "observation_period", "death")}
    tables["person"] = tables["person"][["person_id", "year_of_birth"]]
    tables["death"] = tables["death"].drop(columns="cause_concept_id")
    table = read(tmp_path, tables).table
    assert cells(table["age"]) == [59, 59] and cells(table["_status:death"]) == [0, 0]
    assert "the table 'drug_exposure' has no file" in refusal(tmp_path, tables, ["statin"])
    assert "person.csv has no column 'gender_concept_id'" in refusal(tmp_path, tables, ["sex"])
    assert "cdm.duckdb has no table 'drug_exposure'" in refusal(tmp_path, tables, ["statin"], kind="duckdb")


def test_nobody_is_on_a_statin_only_if_the_files_can_show_it(tmp_path):
    tables = people(drug_exposure=[[1, SIMVASTATIN_10, day(-5), None]])
    hierarchy = tables["concept_ancestor"]
    assert cells(read(tmp_path, tables, ["statin"]).table["statin"]) == [1, 0]
    for changes, cause in [
        ({"concept_ancestor": hierarchy[:0]}, "concept_ancestor.csv is empty"),
        ({"concept_ancestor": hierarchy.query("ancestor_concept_id != 1539403")}, "The hierarchy has no row"),
        ({"drug_exposure": tables["drug_exposure"].assign(drug_concept_id=0)}, "all its concepts are 0"),
        ({"drug_exposure": tables["drug_exposure"][:0]}, "The table is empty"),
    ]:
        assert cause in refusal(tmp_path, tables | changes, ["statin"])
    without_statins = tables | {"drug_exposure": tables["drug_exposure"].assign(drug_concept_id=AMOXICILLIN)}
    counts = counted(read(tmp_path, without_statins, ["statin"]))
    assert counts["statin", "People with no row of statin in drug_exposure: all of them"] == 2
    listed = read(
        tmp_path, tables | {"concept_ancestor": hierarchy[:0]}, ["statin"], concept_sets={"statin": [1539463]}
    )
    assert cells(listed.table["statin"]) == [1, 0]


def test_smoking_that_is_written_down_only_for_smokers_is_not_left_to_imputation(tmp_path):
    tables = people(6, observation=[[person, 42709996, day(-9), 0] for person in range(1, 6)])
    assert "say `if_missing: no`" in refusal(tmp_path, tables, ["smoker"])
    table = read(tmp_path, tables, ["smoker"], variables={"smoker": {"if_missing": "no"}}).table
    assert cells(table["smoker"]) == [1, 1, 1, 1, 1, 0]


def test_the_manuals_changes(tmp_path):
    tables = people(
        measurement=[[1, 2000000101, day(-9), 150, 0], [2, SBP, day(-800), 120, MMHG]]
        + [[1, 2000000555, day(offset), score, 0] for offset, score in [(-3, 12.5), (3, 90)]],
        condition_occurrence=[[1, 201254, day(-9)], [2, TYPE_2, day(-9)], [1, ACUTE_MI, day(5)], [2, ACUTE_MI, day(6)]],
    )
    tables["person"]["care_site_id"] = [10, 20]
    tables["care_site"] = pd.DataFrame({"care_site_id": [20, 10], "care_site_name": ["North", "South"]})
    tables["condition_occurrence"]["visit_occurrence_id"] = [None, None, 1, 2]
    tables["visit_occurrence"] = pd.DataFrame({"visit_occurrence_id": [1, 2], "visit_concept_id": [9202, 9201]})
    tables["concept_ancestor"].loc[99] = [201820, 201254]

    def changed(block, *arguments):
        return read(tmp_path, tables, *arguments, **yaml.safe_load(block)).table

    table = changed(example("docs/omop.md", "add_to_concept_sets:"), ["sbp", "diabetes"])
    assert [cells(table[name]) for name in ("sbp", "diabetes")] == [[150, None], [0, 1]]
    table = changed(example("docs/omop.md", "concept_sets:"))
    assert [cells(table[name]) for name in ("vendor_risk", "hospital")] == [[12.5, None], ["South", "North"]]
    assert days(changed(example("docs/omop.md", "helpers:"), [], "mi"), "mi") == [1000, 6]
    tables["condition_occurrence"].loc[9] = [2, 319835, day(40), 2]
    table = changed(example("docs/omop.md", "outcomes:"), [], "hf")
    assert (days(table, "hf"), cells(table["_status:hf"])) == ([1000, 40], [0, 1])


@pytest.mark.parametrize(
    "value",
    [
        {"table": "condition_occurrence", "concepts": "mi", "take": "any", "when": "after"},
        {"table": "condition_occurrence", "concepts": "mi", "take": "any", "when": None},
        {"sql": "follow_up_ends - baseline"},
        {"sql": "died_on is null"},
    ],
)
def test_what_is_known_only_later_is_kept_from_the_predictors(tmp_path, value):
    table = read(tmp_path, people(condition_occurrence=[[1, ACUTE_MI, day(5)]]), variables={"later": value}).table
    assert table["later"].isna().all() and table["_after_baseline:later"].notna().all()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"index": "1/2/2010"}, "give `index` as a date"),
        ({"index": {"cohort": "seven"}}, "give `index` as a date"),
        ({"index": "1990-01-01"}, "nobody was under observation"),
        ({"concept_sets": {"statins": [1]}}, "Did you mean 'statin'?"),
        ({"add_to_concept_sets": {"spb": [1]}}, "Did you mean 'sbp'?"),
        ({"add_to_concept_sets": {"sbp": ["8480-6"]}}, "List whole numbers"),
        ({"variables": {"spb": {"within": 1}}}, "variables > spb"),
        ({"variables": {"egfr": {"within": 1}}}, "on the value that searches it"),
        ({"variables": {"sbp": {"units": {1: "psi"}}}}, "'sbp' cannot be in psi"),
        ({"variables": {"hdl": {"table": "measurement", "take": "last", "from": "x"}}}, "a unit on each row"),
        ({"variables": ["sbp"]}, "Write `variables` as"),
        ({"omop": "absent"}, "does not exist"),
        ({"omop": "cdm/person.csv"}, "neither a folder nor a DuckDB file"),
    ],
)
def test_mistakes_in_the_settings(tmp_path, keys, message):
    assert message in refusal(tmp_path, people(), **keys)


@pytest.mark.parametrize(
    ("table", "changes", "kind", "message"),
    [
        ("person", {"person_id": [2.0**62, 2.0**61]}, "csv", "column 'person_id': 2 rows have an ID that lost digits"),
        ("person", {"person_id": [2.0**62, 2.0**61]}, "parquet", "2 rows have an ID that lost digits"),
        ("person", {"person_id": [1, 1]}, "csv", "the ID of another row"),
        ("person", {"gender_concept_id": [8507, 5]}, "duckdb", "(table person), column 'gender_concept_id': 1 row"),
        ("observation_period", {"observation_period_end_date": "2099-12-31"}, "csv", "end on a placeholder"),
        ("observation_period", {"observation_period_end_date": [day(9), None]}, "csv", "lacks its start or end"),
        ("measurement", {"measurement_concept_id": "8480-6"}, "csv", "column 'measurement_concept_id': 1 row has text"),
        ("measurement", {"value_as_number": "120/80"}, "csv", "column 'value_as_number': 1 row has text"),
        ("measurement", {"measurement_date": 18000}, "parquet", "column 'measurement_date' holds numbers"),
    ],
)
def test_faults_in_the_tables(tmp_path, table, changes, kind, message):
    tables = people(measurement=[[1, SBP, day(-1), 120, MMHG]])
    tables[table] = tables[table].assign(**changes)
    assert message in refusal(tmp_path, tables, ["sex", "sbp"], kind=kind)


@pytest.mark.skipif(not SYNTHEA.exists(), reason="needs ../shared")
def test_the_synthea_sample_reads_but_for_its_empty_hierarchy_and_smoking(tmp_path):
    with zipfile.ZipFile(SYNTHEA) as archive:
        archive.extractall(folder := tmp_path / "cdm")
    names = ["sex", "race", "sbp", "total_cholesterol", "hdl", "egfr", "hba1c", "uacr", "bmi", "smoker"]
    mapping = mapping_for(folder, names, index="2018-01-01")
    table = harmonize(mapping).table.set_index("id")

    periods, measured = (pd.read_csv(next(folder.rglob(f"{n}.csv"))) for n in ("OBSERVATION_PERIOD", "MEASUREMENT"))
    observed = periods.query("observation_period_start_date <= '2017-01-01' & observation_period_end_date >= '2018'")
    assert sorted(table.index) == sorted(observed["person_id"].astype(str))
    for name, concept in {"sbp": SBP, "total_cholesterol": CHOLESTEROL}.items():
        earlier = measured.query(f"measurement_concept_id == {concept} & measurement_date <= '2018-01-01'")
        daily = earlier.groupby(["person_id", "measurement_date"])["value_as_number"].mean()
        latest = daily.groupby("person_id").last()
        np.testing.assert_allclose(table[name], latest.reindex(table.index.astype(int)))
    assert table["sbp"].count() > 20 and table["smoker"].isna().all()
    assert list(release_of(mapping, None).values()) == ["v5.0 09-APR-22*"]
    with pytest.raises(InputError, match=r"CONCEPT_ANCESTOR\.csv is empty"):
        harmonize(mapping_for(folder, ["statin"], "ascvd", index="2018-01-01"))


def test_a_part_with_its_tables_own_name_does_not_hide_the_others(tmp_path):
    flat = flat_people(60)
    folder = save(omop_tables(flat), tmp_path / "cdm", "csv")
    whole = harmonize(mapping_for(folder, ["sbp"])).table.sbp
    rows = pd.read_csv(folder / "measurement.csv", dtype=str)
    (folder / "measurement.csv").unlink()
    (folder / "measurement").mkdir()
    rows[::2].to_csv(folder / "measurement/measurement.csv", index=False)
    rows[1::2].to_csv(folder / "measurement/measurement_2.csv", index=False)
    (folder / "cdm_source.csv").write_text("")
    mapping = mapping_for(folder, ["sbp"])
    assert harmonize(mapping).table.sbp.equals(whole)
    assert release_of(mapping, None) == {}


def test_an_empty_table_of_diagnoses_does_not_pass_for_no_events(tmp_path):
    tables = omop_tables(flat_people(30))
    tables["condition_occurrence"] = tables["condition_occurrence"][:0]
    assert "nobody would have that event. The table is empty" in refusal(tmp_path, tables, outcome="mi")


@pytest.mark.parametrize("outcome", ["death", "mi"])
@pytest.mark.parametrize(("deaths", "lacks"), [([], "no rows"), ([[1, None, 0]], "no row with a death_date")])
def test_an_empty_table_of_deaths_does_not_pass_for_no_deaths(tmp_path, outcome, deaths, lacks):
    tables = people(death=deaths, condition_occurrence=[[2, ACUTE_MI, day(20)]])
    assert f"death.csv has {lacks}, so nobody" in refusal(tmp_path, tables, outcome=outcome)
    table = read(tmp_path, tables, outcome=outcome, tables={"death": {"may_be_empty": True}}).table
    assert days(table, outcome) == [1000, 20 if outcome == "mi" else 1000]


def test_deaths_without_a_date_are_counted(tmp_path):
    harmonized = read(tmp_path, people(death=[[1, day(30), 0], [2, None, 0]]))
    assert counted(harmonized)["died_on", "Rows passed over: no date"] == 1
