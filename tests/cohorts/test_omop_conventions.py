"""The several ways in which OMOP sites record the same thing."""

import pandas as pd
import pytest
from cohorts_helpers import cells, counted, days
from omop_helpers import ACUTE_MI, AMOXICILLIN, LISINOPRIL_10, MMHG, SBP, SINUSITIS, TYPE_2, day, people, read

from cohortrisk.commands.check import check

HISTORY_OF, FAMILY_HISTORY, STROKE, QUESTION, CIGARETTE_SMOKER = 1340204, 4167217, 381316, 43054909, 903657


def with_descendants(tables, pairs):
    added = pd.DataFrame(pairs, columns=tables["concept_ancestor"].columns)
    return tables | {"concept_ancestor": pd.concat([tables["concept_ancestor"], added])}


def test_a_history_of_a_disease_counts_as_the_disease(tmp_path):
    rows = [[1, HISTORY_OF, -9, ACUTE_MI], [2, HISTORY_OF, 0, STROKE], [3, 4214956, -9, 319835], [4, 4077982, -9, 0]]
    rows += [[5, HISTORY_OF, -9, TYPE_2], [5, HISTORY_OF, 1, STROKE], [5, FAMILY_HISTORY, -9, ACUTE_MI]]
    observations = [[person, concept, day(at), value] for person, concept, at, value in rows]
    tables = people(5, observation=observations, condition_occurrence=[[5, TYPE_2, day(5)]])
    tables = with_descendants(tables, [[4163874, 4163874]])
    harmonized = read(tmp_path, tables, ["prior_cvd", "prior_stroke", "diabetes"], "stroke")
    assert [cells(harmonized.table[name]) for name in ("prior_cvd", "prior_stroke", "diabetes", "_status:stroke")] == [
        [1, 1, 1, 1, 0],
        [0, 1, 0, 1, 0],
        [0, 0, 0, 0, 1],
        [0, 0, 0, 0, 0],
    ]
    assert counted(harmonized)["prior_stroke", "Yes only by a history in observation"] == 2
    del tables["observation"]
    without = read(tmp_path / "other", tables, ["diabetes"], variables={"diabetes": {"history": None}})
    assert cells(without.table["diabetes"]) == [0] * 5


def test_each_way_to_record_smoking(tmp_path):
    light, ex_heavy, other_finding = 2000000001, 2000000002, 2000000003
    ways = {
        (CIGARETTE_SMOKER, 0): 1,
        (4298794, None): 1,
        (light, 0): 1,
        (other_finding, 0): 1,
        (QUESTION, light): 1,
        (4275495, 45881517): 1,
        (CIGARETTE_SMOKER, 4188540): 0,
        (ex_heavy, 0): 0,
        (903653, 0): 0,
        (HISTORY_OF, 903651): 0,
        (HISTORY_OF, STROKE): None,
        (4275495, 0): None,
        (37017812, 0): None,
    }
    tables = people(23, observation=[[n, concept, day(-9), value] for n, (concept, value) in enumerate(ways, 10)])
    pairs = [
        [CIGARETTE_SMOKER, light],
        [4310250, ex_heavy],
        *([4275495, n] for n in (ex_heavy, other_finding, 37017812)),
    ]
    smoker = read(tmp_path, with_descendants(tables, pairs), ["smoker"]).table.set_index("id")["smoker"]
    assert cells(smoker[[str(n) for n in range(10, 23)]]) == list(ways.values())


def test_smoking_needs_no_hierarchy_and_takes_a_sites_own_codes(tmp_path):
    tables = people(observation=[[1, CIGARETTE_SMOKER, day(-9), 0], [2, 2000000301, day(-9), 0]])
    del tables["concept_ancestor"]
    keys = {"add_to_concept_sets": {"smoker": [2000000301]}, "variables": {"smoker": {"map": {2000000301: "no"}}}}
    assert cells(read(tmp_path, tables, ["smoker"], **keys).table["smoker"]) == [1, 0]


def test_an_exposure_without_an_end_lasts_for_its_supply(tmp_path):
    ends = [None, None, None, day(-380)]
    tables = people(4, drug_exposure=[[n, LISINOPRIL_10, day(-394), end] for n, end in enumerate(ends, 1)])
    tables["drug_exposure"]["days_supply"] = [30, 29, None, 90]
    assert cells(read(tmp_path, tables, ["bp_treatment"]).table["bp_treatment"]) == [1, 0, 0, 0]


def test_a_limit_is_not_the_value(tmp_path):
    tables = people(5, measurement=[[n, 3034485, day(-1), 30, 9072] for n in range(1, 6)])
    tables["measurement"]["operator_concept_id"] = [4171756, 4171754, 4172703, None, 4172704]
    high = {"table": "measurement", "concepts": "uacr", "where": "value_as_number > 30", "take": "any"}
    harmonized = read(tmp_path, tables, ["uacr"], variables={"high": high})
    assert cells(harmonized.table["uacr"]) == pytest.approx([21.2132, 21.2132, 30, 30, 30], abs=1e-4)
    assert cells(harmonized.table["high"]) == [0, 0, 0, 0, 1]
    assert counted(harmonized)["uacr", "Rows given as below a limit, taken as 0.71 times it"] == 2


def test_which_diagnoses_are_strokes(tmp_path):
    lacunar, traumatic, dementia = 2000000001, 2000000002, 379778
    concepts = [4310996, lacunar, 4049659, 439847, traumatic, dementia, STROKE]
    tables = people(7, condition_occurrence=[[n, concept, day(9)] for n, concept in enumerate(concepts, 1)])
    tables["condition_occurrence"]["condition_status_concept_id"] = [0, None, 32902, 0, 0, 0, 32899]
    tables = with_descendants(tables, [[STROKE, lacunar], [STROKE, dementia], [439847, traumatic]])
    assert cells(read(tmp_path, tables, outcome="stroke").table["_status:stroke"]) == [1, 1, 1, 1, 0, 0, 0]
    every = read(tmp_path, tables, outcome="stroke", tables={"condition_occurrence": {"keep": None}})
    assert cells(every.table["_status:stroke"])[-1] == 1


def test_other_concepts_and_units_in_use(tmp_path):
    rows = [[3018586, 130, MMHG], [37397989, 5, 8753], [3023602, 1, 8753], [3020564, 88.4, 8749], [4184637, 6, 9225]]
    rows += [[3036277, 2, 9546], [3025315, 80, 9529]]
    tables = people(1, measurement=[[1, concept, day(-1), value, unit] for concept, value, unit in rows])
    tables["person"]["race_concept_id"] = 1546847
    expected = {"sbp": 130, "total_cholesterol": 193.35, "hdl": 38.67, "creatinine": 1, "hba1c": 6, "bmi": 20}
    table = read(tmp_path, tables, [*expected, "race"], tables={"measurement": {"may_lack": "x"}}).table
    assert table.loc[0, [*expected, "race"]].to_dict() == pytest.approx(expected | {"race": "other"})


@pytest.mark.parametrize(
    ("start", "sbp", "follow_up"), [("2010-01-01 12:00", [110, 130], [0.25, 1]), ("2010-01-01", [120, 130], [1000, 1])]
)
@pytest.mark.parametrize("by_cohort", [False, True])
def test_times_count_if_the_index_has_them(tmp_path, start, sbp, follow_up, by_cohort):
    readings = [[1, SBP, day(0), 110, MMHG], [1, SBP, day(0), 130, MMHG], [2, SBP, day(0), 130, MMHG]]
    tables = people(measurement=readings, condition_occurrence=[[1, ACUTE_MI, day(0)], [2, ACUTE_MI, day(1)]])
    tables["measurement"]["measurement_datetime"] = ["2010-01-01 08:00", "2010-01-01 13:00", None]
    tables["condition_occurrence"]["condition_start_datetime"] = ["2010-01-01 18:00", "2010-01-02 00:00"]
    tables["cohort"] = pd.DataFrame({"cohort_definition_id": 7, "subject_id": [1, 2], "cohort_start_date": start})
    table = read(tmp_path, tables, ["sbp"], "mi", index={"cohort": 7} if by_cohort else start).table
    assert (cells(table["sbp"]), days(table, "mi")) == (sbp, follow_up)


def test_check_alone_shows_the_commonest_concepts_passed_over(tmp_path, capsys):
    tables = people(
        drug_exposure=[
            [1, concept, day(-1), day(9)] for concept in [LISINOPRIL_10, 0, *[AMOXICILLIN] * 3, *range(1, 13)]
        ],
        condition_occurrence=[[1, TYPE_2, day(-1)]],
        observation=[[1, HISTORY_OF, day(-1), SINUSITIS]],
    )
    tables["concept"] = pd.DataFrame({"concept_id": [AMOXICILLIN], "concept_name": ["Amoxicillin 250 MG"]})
    harmonized = read(tmp_path, tables, ["bp_treatment", "diabetes"])
    assert str(AMOXICILLIN) not in harmonized.counts.to_csv()
    check(str(tmp_path / "study.yaml"), [])
    printed = " ".join(capsys.readouterr().out.split())
    assert f"13 concepts passed over in drug_exposure: {AMOXICILLIN} 3 rows Amoxicillin 250 MG 1 1 row" in printed
    assert f"in observation, as a history: {SINUSITIS} 1 row" in printed
    assert " 9 1 row" in printed and " 10 1 row" not in printed
