"""The page, as a reader meets it in a browser."""

import re
from xml.etree import ElementTree

import pytest
from PIL import Image
from playwright.sync_api import expect
from report_helpers import FORMULA, MARKUP, columns, run_studies, study
from workflow_helpers import one_row, read_metrics

from cohortrisk.files.tsv import read_tsv

pytestmark = pytest.mark.ci

SHOWN = ".view:not([hidden])"
# Every text of a chart must lie within it and clear of the other texts.
LAYOUT_FAULTS = """() => {
  const faults = [];
  for (const view of document.querySelectorAll(".view, details")) Object.assign(view, {hidden: false, open: true});
  for (const chart of document.querySelectorAll(".picture > svg:last-child")) {
    const frame = chart.getBoundingClientRect(), slack = 3 * frame.width / chart.viewBox.baseVal.width;
    const texts = [...chart.querySelectorAll("text")].map(text => [text.textContent, text.getBoundingClientRect()]);
    texts.forEach(([words, a], position) => {
      const out = Math.max(frame.left - a.left, a.right - frame.right, frame.top - a.top, a.bottom - frame.bottom);
      if (out > slack) faults.push(`${chart.parentNode.dataset.file}: ${words} is cut off`);
      for (const [others, b] of texts.slice(0, position)) {
        const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
        const down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
        if (across > 0 && down > slack) faults.push(`${chart.parentNode.dataset.file}: ${words} overlaps ${others}`);
      }
    });
  }
  return document.documentElement.scrollWidth > innerWidth ? [...faults, "the page scrolls sideways"] : faults;
}"""


def shown_row(page, table, label):
    row = page.locator(f"#{table} {SHOWN} .scroller tr", has=page.get_by_role("rowheader", name=label, exact=True))
    return [" ".join(text.split()) for text in row.locator("td:visible").all_inner_texts()]


def written(row, digits):
    return f"{row.estimate:.{digits}f} ({row.lower:.{digits}f}\N{EN DASH}{row.upper:.{digits}f})"


def unfold(page):
    page.evaluate("document.querySelectorAll('#picked details').forEach(one => one.open = true)")


def test_the_pickers_show_the_numbers_of_metrics_tsv(results, open_page):
    page, metrics = open_page(results / "planted"), read_metrics(results.parent, "planted")
    for label, subgroup in [("Everyone", "all"), ("White", "race=white"), ("Women", "sex=female")]:
        page.select_option("[name=subgroup]", label=label)
        ranking, ratio = (
            one_row(metrics, subgroup=subgroup, model="doubled", metric=one) for one in ("uno_c", "oe_ratio")
        )
        cells = shown_row(page, "performance", FORMULA)
        assert (cells[2], cells[6]) == (written(ranking, 3), written(ratio, 2))
        assert page.locator(f"#calibration {SHOWN} .scope").inner_text() == label
        assert (
            f"O/E {written(ratio, 2)}"
            in page.locator(f"#calibration {SHOWN} [data-model=doubled]").first.text_content()
        )

    bands = page.locator(f"#decision_curve {SHOWN} [data-band]:not([display])")
    assert bands.count() == 0
    page.select_option("[name=model]", label=FORMULA)
    page.select_option("[name=threshold]", label="30%")
    assert {band.get_attribute("data-model") for band in bands.all()} == {"doubled"}
    assert shown_row(page, "performance", "Exact") == []
    missed = one_row(metrics, subgroup="sex=female", model="doubled", metric="fnr", threshold=0.3)
    assert float(shown_row(page, "thresholds", FORMULA)[1].partition("%")[0]) == pytest.approx(
        100 - 100 * missed.estimate, abs=0.051
    )


def test_an_exhibit_shows_the_picked_model_and_horizon_or_says_that_it_has_none(results, open_page):
    page, metrics = open_page(results / "fitted"), read_metrics(results.parent, "fitted")
    unfold(page)
    page.select_option("[name=model]", "repaired")
    repaired = one_row(metrics, model="repaired", metric="oe_ratio", horizon=10)
    assert shown_row(page, "observed_expected", "Everyone")[-1] == written(repaired, 2)
    page.select_option("[name=model]", "forest")
    assert "nothing for the model “Forest”" in page.locator("#coefficients").inner_text()
    page.select_option("[name=horizon]", label="5 years")
    assert shown_row(page, "performance", "Forest")[2] == written(
        one_row(metrics, model="forest", metric="uno_c", horizon=5), 3
    )
    assert "nothing for the horizon “5 years”" in page.locator("#observed_expected").inner_text()
    page.select_option("[name=model]", "vendor")
    assert "has nothing for" in page.locator("#calibration").inner_text()


def test_picks_survive_reload_and_back_and_make_a_link(results, open_page):
    page = open_page(results / "planted")
    page.select_option("[name=subgroup]", label="Women")
    page.select_option("[name=model]", "noisy")
    link, scope = page.url, page.locator(f"#performance {SHOWN} .scope")
    page.reload()
    assert (scope.inner_text(), page.input_value("[name=model]")) == ("Women", "noisy")
    page.go_back()
    expect(page.locator("[name=model]")).to_have_value("")
    assert scope.inner_text() == "Women"
    other = open_page(results / "planted")
    other.goto(link + "#gaps")
    assert other.input_value("[name=model]") == "noisy" and other.locator("#gaps").is_visible()
    other.goto(link.partition("?")[0] + "?model=gone")
    assert other.input_value("[name=model]") == ""


def test_the_bar_stays_in_reach_and_its_focus_moves_nothing(results, open_page):
    page = open_page(results / "planted")
    page.evaluate("document.querySelector('#decision_curve').scrollIntoView()")
    before = page.evaluate("scrollY")
    page.focus("[name=model]")
    assert page.evaluate("scrollY") == before > 900
    assert page.locator("#bar").bounding_box()["y"] == 0
    page.click("#contents summary")
    page.click("nav >> text=Gaps between groups")
    expect(page.locator("#gaps")).to_be_in_viewport()


def test_a_figure_downloads_and_a_table_copies_as_shown(results, open_page):
    page = open_page(results / "fitted", permissions=["clipboard-read"])
    page.select_option("[name=model]", "cox")
    files = {}
    for kind in ("SVG", "PNG"):
        with page.expect_download() as download:
            page.click(f"#calibration {SHOWN} >> text={kind}")
        files[download.value.suggested_filename] = download.value.path()
    assert "SIMULATED" in "".join(ElementTree.parse(files["calibration.svg"]).getroot().itertext())
    alone = Image.open(files["calibration.png"])
    assert (alone.width, alone.info["dpi"][0]) == pytest.approx((3.5 * 300, 300), abs=3)
    page.click(f"#performance {SHOWN} >> text=Copy table")
    _, scope, header, row, *_ = (
        line.split("\t") for line in page.evaluate("navigator.clipboard.readText()").splitlines()
    )
    assert scope[0].startswith("SIMULATED") and len(header) == len(row) == 9
    assert row[:4] == ["Cox", *shown_row(page, "performance", "Cox")[:3]]


def test_print_cuts_nothing_off_and_stays_legible(results, open_page):
    page = open_page(results / "planted", 703)  # A4 within its margins.
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    right, smallest, columns = page.evaluate("""() => {
      const cells = [...document.querySelectorAll("th, td, td small")].filter(cell => cell.checkVisibility());
      return [
        Math.max(...cells.map(cell => cell.getBoundingClientRect().right)),
        Math.min(...cells.map(cell => parseFloat(getComputedStyle(cell).fontSize))),
        cells.filter(cell => cell.matches("#observed_expected [scope=col]") && cell.textContent == "O/E").length,
      ];
    }""")
    assert right <= 704 and smallest * 0.75 > 6.9 and columns == 3


def test_row_labels_stay_in_view_on_a_phone(results, open_page):
    page = open_page(results / "planted", 360)
    page.evaluate("document.querySelectorAll('.scroller, .picture').forEach(one => one.scrollLeft = 999)")
    for label in (f"#performance {SHOWN} th[scope=row]", f"#subgroups {SHOWN} .labels"):
        assert page.locator(label).first.evaluate("one => one.closest('.scroller, .picture').scrollLeft") > 100
        assert 0 <= page.locator(label).first.bounding_box()["x"] < 40


def test_the_first_screen_repeats_the_findings_and_no_more(results, open_page):
    page, findings = open_page(results / "planted"), read_tsv(results / "planted/findings.tsv")
    cards = page.locator("#findings").text_content()
    sentences = findings.text[(findings.kind != "verdict") | (findings.metric == "")]
    assert len(sentences) > 5
    assert [text for text in sentences if re.sub("[“”]", "", text) not in cards] == []
    comparison, fit, worse = page.locator("#findings article > ul").all_text_contents()[:3]
    assert "is not shown to rank better than Exact" in comparison
    assert fit.startswith("Exact is fit to use here") and "Black" in worse
    ratio = one_row(read_metrics(results.parent, "planted"), model="doubled", metric="oe_ratio")
    verdict, _, level, *_ = shown_row(page, "scorecard", FORMULA)
    assert (verdict, level) == ("Miscalibrated", f"✗ {written(ratio, 2)}")
    assert page.locator("#scorecard table").bounding_box()["y"] < 700


def test_the_main_part_is_short_and_has_no_test_that_nobody_asked_for(results, open_page):
    page = open_page(results / "planted")
    assert len(page.locator("body").inner_text().split()) < 2000
    assert page.locator(":is(.figure, .reporttable):visible").count() == 6
    assert not re.search(
        r"Kappa|Continuous NRI|p\s[=<]",
        page.locator("#section-gaps, #section-model_pairs").evaluate_all(
            "all => all.map(one => one.textContent).join()"
        ),
    )


def test_a_withheld_cell_is_empty_and_says_why(results, open_page):
    page = open_page(results / "planted")
    page.select_option("[name=subgroup]", label="Asian")
    assert shown_row(page, "performance", "Exact")[2:] == ["\N{EN DASH}a"] * 6
    assert "a Withheld" in page.locator(f"#performance {SHOWN}").inner_text()
    assert "withheld" in page.locator(f"#subgroups {SHOWN}").text_content()


def test_without_events_nothing_is_claimed(results, open_page):
    page = open_page(results / "eventless")
    assert shown_row(page, "scorecard", "Exact")[0] == "These data cannot tell"
    assert page.locator("#scorecard :is(.good, .poor)").count() == 0


def test_users_text_stays_text(results, open_page):
    page = open_page(results / "planted")
    assert page.title() == page.locator("h1").inner_text() == MARKUP
    assert page.locator("img").count() == 0


def test_the_first_view_needs_no_script(results, open_page):
    page = open_page(results / "planted", java_script_enabled=False)
    assert page.locator("#section-evidence .picture:visible").count() == 3
    assert not page.locator("#pickers").is_visible()


@pytest.mark.parametrize(("name", "width"), [("planted", 360), ("eventless", 1200), ("fitted", 1200)])
def test_nothing_overlaps_or_is_cut_off(results, open_page, name, width):
    assert open_page(results / name, width).evaluate(LAYOUT_FAULTS) == []


@pytest.mark.slow
def test_eight_models_in_thirty_subgroups_stay_legible(tmp_path, open_page):
    models = columns(exact="Exact", noisy="A vendor's model with a long name, version 12.3 of 2024", doubled="Doubled")
    models |= {f"{name}_repaired": {"kind": "recalibrated", "model": name} for name in models}
    models["cox"] = {"kind": "cox", "predictors": ["age", "sex", "sbp"]}
    models["score"] = {"kind": "column", "column": "sbp", "scale": "score"}
    keys = {"design": {"kind": "cross_validation", "folds": 2}, "thresholds": [0.15, 140], "bootstrap": 30}
    folder = run_studies(tmp_path, 12_000, {"sites": study(models=models, subgroups=["site"], **keys)}) / "sites"
    assert (folder / "report.html").stat().st_size < 7e6
    assert open_page(folder).evaluate(LAYOUT_FAULTS) == []


@pytest.mark.slow
def test_five_hundred_clinics_make_a_small_page(tmp_path, open_page):
    models = columns(exact="Exact") | {"score": {"kind": "column", "column": "sbp", "scale": "score"}}
    keys = {"subgroups": ["clinic"], "thresholds": [0.15, 140], "bootstrap": 30}
    folder = run_studies(tmp_path, 100_000, {"clinics": study(models=models, **keys)}) / "clinics"
    assert (folder / "report.html").stat().st_size < 2e6
    page = open_page(folder)
    assert page.locator(f"#many_groups_1_table {SHOWN} tbody tr").count() == 500
    assert page.evaluate(LAYOUT_FAULTS) == []


@pytest.mark.slow
def test_the_stroke_report_follows_its_population_picker(shipped_run, open_page):
    folder = shipped_run("stroke")
    page = open_page(folder / "results/stroke")
    unfold(page)
    page.select_option("[name=population]", "aric")
    ratio = one_row(read_metrics(folder, "stroke"), population="aric", model="regards", metric="oe_ratio_debray")
    assert shown_row(page, "observed_expected", "Everyone")[-1] == written(ratio, 2)
    assert "proves nothing" in page.locator("#section-replication").inner_text()
    assert page.evaluate(LAYOUT_FAULTS) == []
