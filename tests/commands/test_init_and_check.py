import resource
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from workflow_helpers import clinic_mapping, clinic_patients, cohortrisk, write_study


def test_help_and_version_load_no_heavy_library():
    listing = "import sys, cohortrisk.commands.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", listing], capture_output=True, text=True, check=True).stdout.split()
    assert {"numpy", "pydantic", "snakemake"}.isdisjoint(loaded)
    assert cohortrisk("--version", cwd=".").startswith("cohortrisk 0.")


def test_init_writes_an_example_that_passes_its_check_and_overwrites_nothing(tmp_path):
    cohortrisk("init", "example", cwd=tmp_path)
    printed = cohortrisk("check", "example/study.yaml", cwd=tmp_path)
    assert "SIMULATED" in printed
    assert "No problems found" in printed
    cohortrisk("init", "example", cwd=tmp_path)
    (tmp_path / "example/study.yaml").write_text("my work")
    assert "exists already" in cohortrisk("init", "example", cwd=tmp_path, fails=True)
    assert (tmp_path / "example/study.yaml").read_text() == "my work"
    cohortrisk("init", "example", "--overwrite", cwd=tmp_path)
    assert "horizon:" in (tmp_path / "example/study.yaml").read_text()


def test_a_calculator_replaces_only_itself_unasked(tmp_path):
    command, workbook = ["calculator", "--equation", "calcium", "--output", "c.xlsx"], tmp_path / "c.xlsx"
    workbook.write_text("my work")
    assert "--overwrite" in cohortrisk(*command, cwd=tmp_path, fails=True)
    assert workbook.read_text() == "my work"
    cohortrisk(*command, "--overwrite", cwd=tmp_path)
    cohortrisk(*command, cwd=tmp_path)
    assert pd.ExcelFile(workbook).sheet_names == ["Calculator", "Workings"]


def test_init_takes_the_sheet_and_names_a_mistyped_encoding(tmp_path):
    with pd.ExcelWriter(tmp_path / "d.xlsx") as writer:
        for name in ("old", "new"):
            clinic_patients(20).to_excel(writer, sheet_name=name, index=False)
    init = ["init", "clinic", "--from", "d.xlsx"]
    assert "Unknown encoding 'dos'" in cohortrisk(*init, "--encoding", "dos", cwd=tmp_path, fails=True)
    cohortrisk(*init, "--sheet", "new", cwd=tmp_path)
    assert "    sheet: new\n" in (tmp_path / "clinic/study.yaml").read_text()


def test_check_counts_people_events_losses_and_gaps_by_subgroup(tmp_path):
    patients = clinic_patients(4).assign(
        Race=["Black", "Black", "White", None],
        Score=[0.1, None, 0.2, 0.3],
        fu_days=[3653, 730.5, 365.25, 1461],
        outcome=[1, 0, 1, 2],
    )
    printed = cohortrisk("check", write_study(tmp_path, patients=patients), cwd=tmp_path)
    rows = {line.split()[0]: line.split()[1:] for line in printed.splitlines() if line}
    assert rows["all"] == ["4", "4", "1", "1", "over", "10.00", "33.3%", "vendor_risk", "25.0%"]
    assert rows["race=black"] == ["2", "2", "0", "0", "2.00", "50.0%", "vendor_risk", "50.0%"]
    assert rows["race=unknown"][:4] == ["1", "1", "0", "1"]
    assert "will withhold all, race=black, race=white and race=unknown," in printed
    assert sorted(path.name for path in tmp_path.iterdir()) == ["clinic.yaml", "patients.csv"]


def test_check_reports_every_problem_at_once(tmp_path):
    patients = clinic_patients().astype({"Age": object}).assign(Score=lambda rows: rows["Score"] * 100)
    patients.loc[:2, "Age"] = "forty"
    patients.loc[:4, "outcome"] = 7
    patients.loc[:6, "SBP"] = 999
    mapping = clinic_mapping()
    mapping["variables"]["total_cholesterol"] = "TC"
    printed = cohortrisk(
        "check", write_study(tmp_path, patients=patients, cohorts={"clinic": mapping}), cwd=tmp_path, fails=True
    )
    expected = {"Age": "3 rows", "outcome": "5 rows", "SBP": "7 rows", "TC": "mmol/L", "Score": "scale: percent"}
    for column, detail in expected.items():
        (line,) = (line for line in printed.splitlines() if f"patients.csv, column '{column}'" in line)
        assert detail in line


def within_2_gb_and_10_seconds():
    resource.setrlimit(resource.RLIMIT_DATA, (2 * 2**30, 2 * 2**30))
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"bootstrap": 10**12}, "less than or equal to 20000"),
        ({"subgroups": [["age", "sbp", "race"]]}, "past the limit of 2,000"),
        ({"thresholds": np.linspace(0.01, 0.9, 5000).tolist()}, "at most 50 items"),
        ({"notes": ["x"] * 400_000}, "limit of 300,000 values"),
    ],
    ids=["replicates", "subgroups", "thresholds", "values"],
)
def test_a_study_past_a_limit_is_refused_quickly(tmp_path, changes, message):
    study = write_study(tmp_path, patients=clinic_patients(20_000), **changes)
    assert message in cohortrisk("check", study, cwd=tmp_path, fails=True, preexec_fn=within_2_gb_and_10_seconds)


def test_run_passes_options_on_and_names_a_mistyped_one(tmp_path):
    study = write_study(tmp_path)
    assert "evaluate_models" in cohortrisk("run", study, "--dry-run", "--config", "data={aric: x}", cwd=tmp_path)
    assert not (tmp_path / "results").exists()
    assert "--coress" in cohortrisk("run", study, "--coress", cwd=tmp_path, fails=True)
