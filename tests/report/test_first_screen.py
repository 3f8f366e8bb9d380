"""The first screen answers a study's own question: its sites, its drift or its comparison."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader
from scipy.special import expit, logit
from workflow_helpers import one_row, read_metrics, snakemake
from yaml import safe_dump

from cohortrisk.answers.wording import number

pytestmark = pytest.mark.ci

SHOWN = ".view:not([hidden])"


def patients(size=16_000):
    """`true` is right everywhere. Each other score has one planted fault."""
    random = np.random.default_rng(5)
    sex, site = random.choice(["female", "male"], size), random.choice(list("ABCDEFGH"), size)
    visit = pd.Timestamp("2021-01-01") + pd.to_timedelta(random.integers(730, size=size), "D")
    true = expit(-2.2 + 0.9 * random.normal(size=size) + 0.6 * (sex == "male"))
    died = random.random(size) < true
    scores = {
        "true_risk": true,
        "by_site": expit(logit(true) + 0.9 * (site == "B") - 0.9 * (site == "G")),
        "halved_late": true / (1 + (visit >= "2022-10-01")),
        "blurred": expit(0.6 * (logit(true) + random.normal(0, 0.8, size)) - 0.6 + 0.4 * (sex == "female")),
    }
    end = visit + pd.to_timedelta(np.where(died, random.integers(1, 360, size), 400), "D")
    return pd.DataFrame({"sex": sex, "site": site, "visit": visit, "end": end, "died": died * 1, **scores})


def study(*models, **keys):
    variables = {name: name for name in ("sex", "site", *models)} | {"visit": {"from": "visit", "type": "date"}}
    outcomes = {"death": {"start": "visit", "end": "end", "status": "died"}}
    return {
        "cohorts": {"hospital": {"file": "patients.csv", "variables": variables, "outcomes": outcomes}},
        "outcome": "death",
        "horizon": 1,
        "bootstrap": 200,
        "models": {name: {"kind": "column", "column": name, "label": name.title()} for name in models},
        "subgroups": [["sex"]],
        "thresholds": [0.15],
    } | keys


STUDIES = {
    "sites": study("by_site", sites="site"),
    "drifted": study("halved_late", monitor={"date": "visit", "every": "quarter"}, simulated=True),
    "compared": study(
        "by_site",
        "blurred",
        "true_risk",
        main_model="true_risk",
        comparisons=[{"model": "true_risk", "versus": "blurred"}],
    ),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first_screens")
    patients().to_csv(folder / "patients.csv", index=False)
    for name, keys in STUDIES.items():
        (folder / f"{name}.yaml").write_text(safe_dump(keys, sort_keys=False))
    snakemake(folder, str([f"{name}.yaml" for name in STUDIES]))
    return folder


def first_answer(page):
    return " ".join(page.locator("#findings article").first.inner_text().split())


@pytest.mark.parametrize("name", STUDIES)
def test_it_is_short_and_prints_as_one_page_to_sign(folder, open_page, name):
    page = open_page(folder / "results" / name)
    assert len(" ".join(page.locator("header, #sample, #findings").all_inner_texts()).split()) < 250
    first, second = (one.extract_text() for one in PdfReader(io.BytesIO(page.pdf(format="A4"))).pages[:2])
    assert "Name and signature" in first and "Scorecard" in first and "The evidence" in second
    assert re.search(r"2021(-Q1)?\sto\s2022", first)


def test_sites_that_differ_are_named_and_the_forest_is_sorted(folder, open_page):
    page = open_page(folder / "results/sites")
    level = one_row(read_metrics(folder, "sites"), subgroup="site=B", metric="oe_ratio").estimate
    answer = first_answer(page)
    assert re.search(
        rf"overestimates risk at (Site:? )?B \({1 / level:.1f}\), and underestimates risk at (Site:? )?G", answer
    )
    assert "recalibrate before use" in answer
    assert "Unevenly calibrated" in page.locator("#scorecard").inner_text()
    labels = [text for text in page.locator(f"#sites {SHOWN} text").all_text_contents() if "/" in text and "(" in text]
    assert re.match(r"B .*too high", labels[0]) and re.match(r"G .*too low", labels[-1])


def test_a_drift_says_since_when_what_changed_with_it_and_what_to_do(folder, open_page):
    page = open_page(folder / "results/drifted", 380)
    answer = first_answer(page)
    assert re.search(r"has drifted\. In 2022-Q4 it predicts 0\.[56]\d times the observed risk", answer)
    assert re.search(r"mean predicted risk went from 1[5-7]% to [78]\.\d%", answer) and "recalibrate" in answer
    assert "Has drifted" in page.locator("#scorecard").inner_text()
    page.locator("#scorecard .wide").wait_for()
    assert page.evaluate("getComputedStyle(document.body, '::after').position") == "fixed"


def test_a_comparison_comes_first_and_the_exhibits_open_on_its_models(folder, open_page):
    page = open_page(folder / "results/compared")
    answer = first_answer(page)
    contrasts = read_metrics(folder, "compared", "contrasts")
    gain = one_row(contrasts, subgroup="all", model="true_risk", versus_model="blurred", metric="uno_c").estimate
    assert f"True_Risk ranks people better than Blurred (C-index +{gain:.3f}" in answer
    assert re.search(r"At 15%, the share flagged goes from \d+% to \d+% in Women \(missed cases from", answer)
    assert page.locator(f"#performance {SHOWN} tbody th:visible").all_inner_texts() == ["Blurred", "True_Risk"]
    panels = page.locator(f"#calibration {SHOWN} svg > g > [data-model]:not([display])")
    assert panels.evaluate_all("all => all.map(one => one.dataset.model)") == ["blurred", "true_risk"]


def test_going_back_keeps_the_readers_place(folder, open_page):
    page = open_page(folder / "results/compared")
    page.select_option("[name=model]", "")
    page.locator("#thresholds").evaluate("one => one.scrollIntoView()")
    before = page.locator("#thresholds").bounding_box()["y"]
    page.go_back()
    assert page.input_value("[name=model]") == "true_risk,blurred"
    assert page.locator("#thresholds").bounding_box()["y"] == pytest.approx(before, abs=3)


def test_a_download_names_its_group(folder, open_page):
    page = open_page(folder / "results/compared")
    page.select_option("[name=subgroup]", "sex=male")
    with page.expect_download() as download:
        page.click(f"#calibration {SHOWN} >> text=SVG")
    assert ">Men</text>" in download.value.path().read_text(encoding="utf-8")


def test_a_limit_does_not_print_as_the_margin():
    assert [number("oe_ratio", value, limits=(0.8, 1.25)) for value in (0.798, 0.8, 0.83, 1.2504)] == [
        "0.798",
        "0.80",
        "0.83",
        "1.2504",
    ]
