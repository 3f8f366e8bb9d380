"""The health records and colorectal mappings on tiny typed tables, whose right rows can be read off."""

import numpy as np
import pytest
from simulate_helpers import harmonized

RECORDS = {
    "patients": """patient_id,birth_date,sex,race_ethnicity,last_visit,completeness_score
        01,1951-12-31,F,Black,2016-12-01,0.9
        02,1952-01-01,M,White,2012-01-01,0.8
        03,1940-06-15,M,,2010-01-01,0.7
        04,1940-06-15,F,Multiple,2008-12-01,0.7
        05,1940-06-15,F,Asian,2006-05-01,0.2
        06,1940-06-15,M,Hispanic,2007-07-04,0.9
        07,1940-06-15,M,White,,0.9""",
    "measurements": """patient_id,date,test,value
        01,2007-01-01,SBP,180
        01,2006-12-31,SBP,130
        01,2001-03-01,SBP,110
        01,2005-01-01,CHOL,200
        01,2006-01-01,CHOL,9999
        01,2005-01-01,HDL,50
        01,2005-01-01,CREAT,1.5
        01,2005-01-01,BMI,30
        02,2006-02-01,SBP,120
        02,2006-02-01,SBP,140
        02,2006-02-01,BMI,29.9
        02,2008-01-01,CHOL,250""",
    "prescriptions": """patient_id,date,atc_code
        01,1999-01-01,C10AA05
        01,2007-01-01,C03AA03
        02,2006-12-31,c09aa03
        02,2005-01-01,C10AB05""",
    "diagnoses": """patient_id,date,icd_code
        01,2004-01-01,250.00
        01,2008-01-01,305.1
        01,2009-01-01,433.10
        01,2009-01-01,0410
        02,2003-01-01,3051
        02,2006-12-31,414.01
        02,2011-01-01,I63.9
        02,2009-12-31,41071""",
    "deaths": """patient_id,date,cause
        03,2010-03-01,I21.9
        04,2008-12-31,
        05,2006-06-01,I25.1
        06,2012-01-01,I21.9""",
}

REGISTRY = """patient_id,age,sex,race_ethnicity,stage,pathologic_t,histology,nodes_examined,nodes_positive,site,\
adjuvant_chemotherapy,perineural_invasion,days_to_recurrence,days_to_death,days_to_last_contact
    a,60,F,Hispanic,III,T3,Mucinous,12,6,Colon,1,1,200,900,900
    b,70,M,Multiracial or other,I,Tis,Nonmucinous,13,0,Rectum,0,,,400,400
    c,50,M,Non-Hispanic White,III,T4,Nonmucinous,16,4,Colon,1,0,,,2000
    d,55,F,Asian or Pacific Islander,III,T2,Nonmucinous,20,1,Colon,0,0,,,30"""


def read(cohort, tables, folder):
    for name, text in tables.items():
        (folder / f"{name}.csv").write_text("\n".join(line.strip() for line in text.splitlines()))
    return harmonized(cohort, folder).set_index("id")


@pytest.fixture(scope="module")
def patients(tmp_path_factory):
    return read("health_records", RECORDS, tmp_path_factory.mktemp("records"))


def test_age_is_in_whole_years_at_the_index_date(patients):
    assert patients["age"].tolist() == [55, 54, 66, 66, 66, 66, 66]
    assert patients["race"].tolist()[:4] == ["black", "white", "other", "other"]


def test_the_last_usable_value_by_the_index_date_counts(patients):
    measured = patients.loc[["01", "02"], ["sbp", "total_cholesterol", "hdl", "obesity"]]
    np.testing.assert_array_equal(measured, [[130, 200, 50, 1], [130, np.nan, np.nan, 0]])
    assert patients.loc["01", "egfr"] == pytest.approx(142 * (1.5 / 0.7) ** -1.2 * 0.9938**55 * 1.012)


def test_only_earlier_drugs_and_diagnoses_are_predictors(patients):
    history = patients.loc[["01", "02", "03"], ["statin", "bp_treatment", "diabetes", "smoker", "prior_cvd"]]
    np.testing.assert_array_equal(history, [[1, 0, 1, 0, 0], [0, 1, 0, 1, 1], [0, 0, 0, 0, 0]])


@pytest.mark.parametrize(
    ("patient", "days", "status"),
    [
        ("01", 3653, 0),  # Neither a narrowed artery nor the infection 041.0 is an event; the extract ends first.
        ("02", 1096, 1),  # The first of two later events, after one on the index date.
        ("03", 1156, 1),  # A cardiovascular death.
        ("04", 731, 2),  # A death of unknown cause competes.
        ("05", np.nan, np.nan),  # Dead before the index date.
        ("06", 185 + 180, 0),  # Dead long after the last visit.
        ("07", np.nan, np.nan),  # Never seen.
    ],
)
def test_follow_up(patients, patient, days, status):
    row = patients.loc[patient]
    assert [row["_time:ascvd"] * 365.25, row["_status:ascvd"]] == pytest.approx([days, status], nan_ok=True)


def test_what_eligibility_reads(patients):
    assert patients["alive_at_index"].tolist() == [1, 1, 1, 1, 0, 1, 1]
    assert patients["seen_after_index"].tolist()[:6] == [1, 1, 1, 1, 0, 1]


def test_codes_that_all_look_like_numbers_stay_codes(tmp_path):
    diagnoses = "patient_id,date,icd_code\n01,2004-01-01,0410\n02,2004-01-01,41071\n03,2004-01-01,25000"
    patients = read("health_records", RECORDS | {"diagnoses": diagnoses}, tmp_path)
    assert patients["prior_cvd"].tolist()[:3] == [0, 1, 0]
    assert patients["diabetes"].tolist()[:3] == [0, 0, 1]


def test_colorectal_registry(tmp_path):
    people = read("colorectal", {"colorectal_registry": REGISTRY}, tmp_path)
    assert people["race"].tolist() == ["hispanic", "other", "white", "asian"]
    assert people["t_stage"].tolist() == ["T3", "T0-T1", "T4", "T2"]
    assert people["nodes"].tolist() == ["0-12 examined", "none positive", "25% or more positive", "under 6% positive"]
    assert people["perineural_invasion"].tolist() == ["present", "not reported", "absent", "absent"]
    assert people["_status:recurrence"].tolist() == [1, 2, 0, 0]
    assert (people["_time:recurrence"] * 365.25).tolist() == pytest.approx([200, 400, 2000, 30])
