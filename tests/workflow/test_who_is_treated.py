"""The how-to goes from a clinic's file without outcomes to who changes treatment."""

import re
import sys

import docx
import pandas as pd
import pytest
from docs_helpers import commands_in, example
from pytest import approx
from workflow_helpers import COX, PROGRAMS, call, clinic_mapping, cohortrisk, one_row, read_metrics, write_study

from cohortrisk import load_model
from cohortrisk.errors import InputError
from cohortrisk.workflow.plan import make_plan


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("treated")
    call(sys.executable, "-c", example("docs/treated.md", "import"), cwd=folder)
    (folder / "statins.yaml").write_text(example("docs/treated.md", "title"))
    for program, *arguments in commands_in(example("docs/treated.md", "cohortrisk run")):
        call(PROGRAMS / program, *arguments, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def patients(folder):
    names = {"Chol": "total_cholesterol", "BP_drug": "bp_treatment"}
    rows = pd.read_csv(folder / "patients.csv").rename(columns=lambda name: names.get(name, name.lower()))
    rows = rows.assign(sex=rows["sex"].map({"F": "female", "M": "male"}), race=rows["race"].str.lower())
    before, after = (load_model(name).predict(rows) for name in ("pce", "prevent_ascvd"))
    return rows.assign(
        before=(rows["diabetes"] == 1) | (before >= 0.075), after=(rows["diabetes"] == 1) | (after >= 0.05)
    )


def test_the_patients_who_stop_are_those_that_the_equations_give(folder, patients):
    contrasts, stops = read_metrics(folder, "statins", "contrasts"), patients["before"] & ~patients["after"]
    assert one_row(contrasts, metric="no_longer_flagged").estimate == approx(stops.mean(), abs=0.0005)
    on_statins = one_row(contrasts, metric="no_longer_flagged_total", subgroup="statin=yes")
    assert on_statins.estimate == 5 * round(stops[patients["statin"] == 1].sum() / 5)
    assert "estimate" in on_statins.rounded
    assert f"{stops.mean():.1%}" in (folder / "results/statins/report.html").read_text()


def test_no_total_gives_an_exact_or_a_small_count(folder, patients):
    tables = pd.concat([read_metrics(folder, "statins", name) for name in ("metrics", "contrasts")])
    totals = tables[tables["metric"].str.endswith("_total")]
    assert (totals[["estimate", "lower", "upper", "at_most"]].stack() % 5 == 0).all()
    assert 0 < (load_model("prevent_ascvd").predict(patients) >= 0.2).sum() < 11
    shares = read_metrics(folder, "statins").query("metric == 'category_share'")
    assert one_row(shares, model="prevent", threshold=0.2).status == "bounded"
    assert shares.query("status == 'ok'")["decimals"].max() == 3
    assert one_row(tables, metric="newly_flagged").decimals == 3
    assert "counted" not in tables
    assert tables["events"].isna().all()


def test_neither_the_page_nor_the_manuscript_speaks_of_validation(folder):
    page = (folder / "results/statins/report.html").read_text()
    page = re.sub(r"(?s)<(style|script|svg).*?</\1>|<[^>]+>", " ", page)
    document = docx.Document(folder / "results/statins/manuscript.docx")
    cells = (cell.text for table in document.tables for row in table.rows for cell in row.cells)
    for text in (page, " ".join([*(paragraph.text for paragraph in document.paragraphs), *cells])):
        assert "Who would be treated" in text and "would no longer be treated" in text
        assert re.findall(r"(?i)valid|calibrat|discriminat|\bevents?\b|fit to use|TRIPOD|observed", text) == []


def test_check_counts_no_events(folder):
    assert re.search(
        r"subgroup +people +records +missing\nall +4000 +4000", cohortrisk("check", "statins.yaml", cwd=folder)
    )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"models": {"cox": COX}}, "models > cox: It needs an `outcome`.*Add `outcome: ascvd`"),
        ({"design": {"kind": "split"}}, "design: It needs an `outcome`"),
        ({"horizon": [5, 10]}, "horizon: Give at most one"),
        ({"treat_if": {"vendor": "risk > 10"}}, "write 10% as 0.1"),
        ({"treat_if": {"vendor": "smoker"}}, "treat_if > vendor: Unknown variable 'smoker'"),
        ({"treat_if": {"vender": "age > 50"}}, "Unknown model 'vender'"),
    ],
)
def test_what_cannot_be_done_is_refused(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        make_plan({"studies": str(write_study(tmp_path, outcome=None, **changes))})


def test_an_outcome_that_was_mapped_and_not_named_is_pointed_out(tmp_path):
    study = write_study(tmp_path, outcome=None, cohorts={"clinic": clinic_mapping()})
    (planned,) = make_plan({"studies": str(study)}).studies.values()
    assert planned.study.cautions == [
        "The study names no `outcome`, so no model was judged. Add `outcome: ascvd` for that."
    ]
