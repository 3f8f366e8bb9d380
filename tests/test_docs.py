"""The manual's commands, study files and links work, and its generated pages are current."""

import re
import shlex
import shutil
import subprocess
import sys
import textwrap

import pytest
import yaml
from workflow_helpers import REPOSITORY, cohortrisk, one_row, read_metrics

from cohortrisk.study.load import load_study

PAGES = [*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/*.md"), *REPOSITORY.glob("*/README.md")]


def test_the_tutorial_takes_a_messy_spreadsheet_to_a_report(tmp_path):
    shutil.copy(REPOSITORY / "docs/tutorial/export.csv", tmp_path)
    text = (REPOSITORY / "docs/tutorial.md").read_text()
    for block in re.finditer(r"```(sh|yaml)\n(.*?)```", text, re.DOTALL):
        if block[1] == "sh":
            cohortrisk(*shlex.split(block[2])[1:], cwd=tmp_path)
        else:
            file_last_named = re.findall(r"`(\S+\.yaml)`", text[: block.start()])[-1]
            (tmp_path / file_last_named).write_text(block[2])

    as_supplied, repaired = (
        read_metrics(tmp_path, "study"),
        read_metrics(tmp_path, "repair").query("model == 'repaired'"),
    )
    assert one_row(as_supplied, metric="oe_ratio").n == 1500
    assert one_row(as_supplied, subgroup="sex=male", metric="oe_ratio").upper < 0.8
    for sex in ("female", "male"):
        assert one_row(repaired, subgroup=f"sex={sex}", metric="oe_ratio").estimate == pytest.approx(1, abs=0.05)
    assert "overestimate" in (tmp_path / "results/study/report.html").read_text()


def test_the_reference_is_that_of_the_schema(tmp_path):
    for folder in ("docs", "config"):
        (tmp_path / folder).mkdir()
    subprocess.run([sys.executable, REPOSITORY / "docs/make_reference.py", tmp_path], check=True)
    for name in ("docs/reference.md", "config/study.schema.json"):
        assert (REPOSITORY / name).read_text() == (tmp_path / name).read_text(), "Run: python docs/make_reference.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(REPOSITORY)))
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def yaml_blocks(page):
    return re.findall(r"```yaml\n(.*?)```", (REPOSITORY / "docs" / page).read_text(), re.DOTALL)


@pytest.mark.parametrize(
    ("page", "number", "base"),
    [
        ("studies.md", 0, "extends: nhanes"),
        ("studies.md", 1, "extends: nhanes"),
        ("explain.md", 0, "extends: nhanes"),
        ("models.md", 0, "extends: mesa_race_free\ncomparisons: null\nvariables: {vendor_risk: age}"),
        ("equations.md", 0, "extends: nhanes\ncase_mix: null\nrepairs: null"),
        ("replication.md", 1, ""),
    ],
)
def test_a_pages_study_settings_are_valid(tmp_path, page, number, base):
    block = textwrap.dedent(yaml_blocks(page)[number])
    shutil.copy(REPOSITORY / "config/cohorts/aric.yaml", tmp_path)
    (tmp_path / "from_boston").mkdir()
    (tmp_path / "from_boston/refit.json").write_text(yaml_blocks("equations.md")[1])
    (tmp_path / "study.yaml").write_text(f"{base}\n{block}")
    assert set(yaml.safe_load(block)) <= load_study(tmp_path / "study.yaml").study.model_fields_set
