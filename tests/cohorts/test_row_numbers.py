import pytest
from cohorts_helpers import cells, refusal, run
from workflow_helpers import clinic_mapping, clinic_patients, cohortrisk, write_study


def test_each_row_of_stacked_files_without_ids_is_a_person(tmp_path):
    mapping = "{file: [a.csv, b.csv], variables: {age: age}}"
    table = run(tmp_path, mapping, a="age,x\n50,1\n50,1\n,\n", b="age,x\n70,1\n").table
    assert (table["id"].nunique(), cells(table["age"])) == (3, [50, 50, 70])


@pytest.mark.parametrize("title", ["Patient ID", "RANDID", "subject", "ptid"])
def test_repeats_in_a_forgotten_id_column_are_not_taken_for_people(tmp_path, title):
    data = f"{title},age\n7,50\n7,52\n8,60\n"
    assert f"'{title}': it looks like an ID" in refusal(tmp_path, "{file: a.csv, variables: {age: age}}", a=data)
    assert len(run(tmp_path, "{file: a.csv, id: _row, variables: {age: age}}", a=data).table) == 3


def test_a_file_with_none_of_the_columns_is_named(tmp_path):
    assert "a.csv has none of" in refusal(tmp_path, "{file: a.csv, variables: {age: age}}", a="x,y\n1,2\n")


def test_a_study_without_ids_is_checked_and_run(tmp_path):
    mapping = clinic_mapping()
    patients = clinic_patients(300).drop(columns=mapping.pop("id"))
    study = write_study(tmp_path, patients=patients, cohorts={"clinic": mapping}, bootstrap=0)
    printed = cohortrisk("check", study, cwd=tmp_path)
    assert ["all", "300", "300"] in [line.split()[:3] for line in printed.splitlines()]
    cohortrisk("run", study, cwd=tmp_path)
    assert (tmp_path / "results/clinic/report.html").exists()
