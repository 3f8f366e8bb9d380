"""The manual's commands, study files and links work, and its generated pages are current."""

import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import yaml
from docs_helpers import PAGES, commands_in, example, examples
from workflow_helpers import (
    COX,
    PROGRAMS,
    REPOSITORY,
    call,
    clinic_mapping,
    clinic_patients,
    cohortrisk,
    one_row,
    planned_jobs,
    read_metrics,
    run_to_metrics,
    snakemake,
    write_study,
)

from cohortrisk.simulate.write import write_standin
from cohortrisk.study.load import load_study

# Blocks that no test asks for by `example`, and why.
EXEMPT = {
    ("docs/library.md", "import numpy"): "tests/evaluate/test_library_page.py runs it",
    ("docs/benchmarks.md", "uv run python -m benchmarks"): "it takes over an hour",
    ("docs/evidence.md", "python -m benchmarks.evidence"): "it simulates thousands of data sets",
    ("docs/missing-inputs.md", "write.csv"): "it needs R",
    ("docs/findings.md", "findings <- read.delim"): "it needs R",
    ("docs/outputs.md", "metrics <- read.delim"): "it needs R",
    ("docs/outputs.md", "population  subgroup"): "it is a picture of a table",
}


@pytest.mark.parametrize("page", PAGES)
def test_every_block_is_run_by_a_test_or_exempt(page):
    tests = "".join(path.read_text() for path in REPOSITORY.glob("tests/**/test_*.py"))
    asked_for = re.findall(r'\bexamples?\("([^"]+)"(?:, "([^"]+)")?\)', tests)
    starts = tuple(start for name, start in [*asked_for, *EXEMPT] if name == page)
    assert [text for text in examples(page) if not text.startswith(starts)] == []
    assert all(example(page, start) for start in starts if start)


def test_the_reference_is_that_of_the_schema(tmp_path):
    for folder in ("docs", "config"):
        (tmp_path / folder).mkdir()
    subprocess.run([sys.executable, REPOSITORY / "docs/make_reference.py", tmp_path], check=True)
    for name in ("docs/reference.md", "config/study.schema.json"):
        assert (REPOSITORY / name).read_text() == (tmp_path / name).read_text(), "Run: python docs/make_reference.py"


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    path = REPOSITORY / page
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", path.read_text()):
        target = path.parent / file if file else path
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def run(command, folder):
    return call(PROGRAMS / command[0], *command[1:], cwd=folder)


def patients(size=1500):
    """The made-up clinic, with every variable that the manual's examples read, named in the vocabulary."""
    random = np.random.default_rng(2)
    rows = clinic_patients(size).rename(columns={"Age": "age", "SBP": "sbp", "Race": "race"})
    sex, risk = rows.pop("Gender").map({"F": "female", "M": "male"}), rows.pop("Score")
    numbers = {"total_cholesterol": (150, 280), "hdl": (30, 80), "egfr": (40, 120), "uacr": (1, 60), "hba1c": (5, 9)}
    answers = ["bp_treatment", "statin", "smoker", "diabetes", "self_reported_diabetes", "atrial_fibrillation"]
    answers += ["prior_mi", "prior_stroke", "frail"]
    return rows.drop(columns="TC").assign(
        **{name: random.uniform(*bounds, size).round(1) for name, bounds in numbers.items()},
        **{name: (random.random(size) < 0.15).astype(int) for name in answers},
        sex=sex,
        education=random.choice(["high_school", "college"], size),
        general_health=random.choice(["good", "fair"], size),
        cac=(random.random(size) < rows["age"] / 100) * random.lognormal(4, 1, size).round(1),
        cycle=random.choice([2001, 2003, 2005, 2007, 2009], size),
        vendor_risk=100 * risk,
    )


def test_the_readmes_first_command_makes_the_stroke_report(tmp_path):
    (_, _, *workflow), tests = commands_in(example("README.md", "uv run snakemake"))
    planned = run([*workflow, "--directory", tmp_path, "--dry-run"], REPOSITORY)
    assert "results/stroke/report.html" in planned
    assert tests in commands_in((REPOSITORY / ".ci/run").read_text())


@pytest.mark.ci
def test_the_readmes_commands_for_your_own_cohort(tmp_path):
    init, *others = commands_in(example("README.md", "cohortrisk init"))
    patients().to_excel(tmp_path / "patients.xlsx", index=False)
    patients().to_csv(tmp_path / "patients.csv", index=False)
    run(init, tmp_path)
    study = tmp_path / "clinic/study.yaml"
    choices = {"event": "[1]", "competing": "[2]", "censored": "[0]", "horizon": "10", "scale": "percent"}
    study.write_text(re.sub(r"(\w+): FILL_IN", lambda found: f"{found[1]}: {choices[found[1]]}", study.read_text()))
    for command in others:
        run(command, tmp_path)
    ratio = one_row(read_metrics(tmp_path, "study"), model="vendor_risk", metric="oe_ratio")
    assert ratio.lower < 1 < ratio.upper
    assert (tmp_path / "results/study/report.html").exists()
    assert pd.read_csv(tmp_path / "scored.csv")["risk"].between(0, 0.6).mean() > 0.99


def test_the_tutorial_takes_a_messy_spreadsheet_to_a_report(tmp_path):
    shutil.copy(REPOSITORY / "docs/tutorial/export.csv", tmp_path)
    page = (REPOSITORY / "docs/tutorial.md").read_text()
    for block in examples("docs/tutorial.md"):
        if block.startswith("cohortrisk"):
            run(*commands_in(block), tmp_path)
        else:
            file_last_named = re.findall(r"`(\S+\.yaml)`", page[: page.index(block)])[-1]
            (tmp_path / file_last_named).write_text(block)

    as_supplied = read_metrics(tmp_path, "study")
    repaired = read_metrics(tmp_path, "repair").query("model == 'repaired'")
    assert one_row(as_supplied, metric="oe_ratio").n == 1500
    assert one_row(as_supplied, subgroup="sex=male", metric="oe_ratio").upper < 0.8
    for sex in ("female", "male"):
        assert one_row(repaired, subgroup=f"sex={sex}", metric="oe_ratio").estimate == pytest.approx(1, abs=0.05)
    assert "overestimate" in (tmp_path / "results/study/report.html").read_text()


def test_the_commands_that_score(tmp_path):
    rows = patients(50).query("age >= 45")
    rows.to_csv(tmp_path / "patients.csv", index=False)
    *scoring, calculator = commands_in(
        example("docs/equations.md", "cohortrisk score patients") + example("docs/calcium.md", "cohortrisk score")
    )
    for command in scoring:
        assert f"Scored {len(rows)} of {len(rows)} rows" in run(command, tmp_path)
    for command in [calculator, *commands_in(example("docs/calculators.md", "cohortrisk calculator"))]:
        assert "Wrote" in run(command, tmp_path)
    assert "Risk after this result" in pd.read_excel(tmp_path / "calculator.xlsx").iloc[:, 0].tolist()


def test_the_commands_that_size_a_study(tmp_path):
    for command in commands_in(example("docs/models.md", "cohortrisk size")):
        assert re.search(r"To develop .*: [\d,]+ people", run(command, tmp_path))


def run_parts(folder, rows, *parts, **settings):
    """The metrics of a study made of these parts, whose `models` add up."""
    models = settings.pop("models", {})
    for part in map(yaml.safe_load, parts):
        models |= part.pop("models", {})
        settings |= part
    variables = {name: name for name in rows.drop(columns=["MRN", "sampling_weight", "fu_days", "outcome"])}
    cohorts = {"nhanes": clinic_mapping(variables=variables)}
    return run_to_metrics(write_study(folder, patients=rows, cohorts=cohorts, models=models, **settings))


def test_the_first_example_of_a_study_is_valid(tmp_path):
    (tmp_path / "first.yaml").write_text(example("docs/studies.md", "cohorts:"))
    study = load_study(tmp_path / "first.yaml").study
    assert (list(study.usable_models), study.cautions) == (["pce"], [])


@pytest.mark.ci
def test_the_examples_of_eligibility_populations_and_explanations(tmp_path):
    rows = patients()
    metrics = run_parts(
        tmp_path,
        rows,
        example("docs/studies.md", "variables:"),
        example("docs/studies.md", "populations:"),
        example("docs/explain.md", "case_mix:"),
        example("docs/methods.md", "censoring:"),
        models={"pce": {"kind": "equation", "equation": "pce"}, "cox": COX},
    )
    eligible = rows.query("cycle >= 2007 and age >= 45 and prior_stroke == 0")
    assert one_row(metrics, population="late", model="cox", metric="uno_c").n == len(eligible)
    assert {"case_mix", "repairs", "events_needed"} <= {path.stem for path in tmp_path.glob("results/clinic/tables/*")}


@pytest.mark.ci
def test_the_examples_of_models_and_equations(tmp_path):
    (tmp_path / "from_boston").mkdir()
    (tmp_path / "from_boston/refit.json").write_text(example("docs/equations.md", "format: 1"))
    parts = [
        example("docs/models.md", "models:"),
        example("docs/models.md", "# A parametric"),
        example("docs/models.md", "# Backward"),
        example("docs/equations.md", "models:"),
    ]
    metrics = run_parts(tmp_path, patients(), *parts, design={"kind": "split"})
    for model in (name for part in parts for name in yaml.safe_load(part)["models"]):
        assert one_row(metrics, model=model, metric="uno_c").estimate > 0.55


@pytest.mark.ci
def test_the_calcium_study_of_your_own(tmp_path):
    rows = patients(400).rename(columns={"cac": "Agatston"})
    rows.to_csv(tmp_path / "patients.csv", index=False)
    (tmp_path / "clinic.yaml").write_text(example("docs/calcium.md", "cohorts:"))
    snakemake(tmp_path, "clinic.yaml")
    assert one_row(read_metrics(tmp_path, "clinic"), metric="auc").events == (rows["Agatston"] > 0).sum()
    assert (tmp_path / "results/clinic/models/calculator.xlsx").exists()


@pytest.mark.ci
def test_the_steps_from_dbgap_with_stand_ins_as_the_delivery(tmp_path):
    (tmp_path / "real.yaml").write_text(example("docs/replication.md", "data:"))
    for cohort, folder in yaml.safe_load((tmp_path / "real.yaml").read_text())["data"].items():
        write_standin(REPOSITORY / f"config/standins/{cohort}.yaml", tmp_path / folder)
    printed = run(*commands_in(example("docs/replication.md", "cohortrisk check")), tmp_path)
    assert re.search(r"^all +48873 +62482 +2199 ", printed, re.MULTILINE)
    assert "SIMULATED" not in printed

    shutil.copy(REPOSITORY / "config/cohorts/aric.yaml", tmp_path)
    (tmp_path / "corrected.yaml").write_text(example("docs/replication.md", "extends:"))
    for study in ("stroke", "corrected.yaml"):
        jobs = planned_jobs(cohortrisk("run", study, "--configfile", "real.yaml", "--dry-run", cwd=tmp_path))
        assert {"harmonize_cohort:aric", "write_report"} <= jobs
        assert not any(job.startswith("simulate") for job in jobs)
