"""The page, as a reader meets it in a browser."""

import pytest
from report_helpers import FORMULA, MARKUP, columns, run_studies, study
from workflow_helpers import one_row, read_metrics

SHOWN = ".view:not([hidden])"
# Every text of a chart must lie within it and clear of the other texts.
LAYOUT_FAULTS = """() => {
  const faults = [];
  for (const view of document.querySelectorAll(".view, details")) Object.assign(view, {hidden: false, open: true});
  for (const chart of document.querySelectorAll(".panels > div > svg")) {
    const frame = chart.getBoundingClientRect(), slack = 3 * frame.width / chart.viewBox.baseVal.width;
    const texts = [...chart.querySelectorAll("text")].map(text => [text.textContent, text.getBoundingClientRect()]);
    texts.forEach(([words, a], position) => {
      const out = Math.max(frame.left - a.left, a.right - frame.right, frame.top - a.top, a.bottom - frame.bottom);
      if (out > slack) faults.push(`${chart.ariaLabel}: ${words} is cut off`);
      for (const [others, b] of texts.slice(0, position)) {
        const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
        const down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
        if (across > 0 && down > slack) faults.push(`${chart.ariaLabel}: ${words} overlaps ${others}`);
      }
    });
  }
  return document.documentElement.scrollWidth > innerWidth ? [...faults, "the page scrolls sideways"] : faults;
}"""


def shown_row(page, table, label):
    row = page.locator(f"#{table} {SHOWN} tr", has=page.get_by_role("rowheader", name=label, exact=True))
    return [" ".join(text.split()) for text in row.locator("td:visible").all_inner_texts()]


def written(row, digits):
    return f"{row.estimate:.{digits}f} ({row.lower:.{digits}f}\N{EN DASH}{row.upper:.{digits}f})"


def test_the_pickers_show_the_numbers_of_metrics_tsv(results, open_page):
    page, metrics = open_page(results / "planted"), read_metrics(results.parent, "planted")
    page.locator("#all_measures summary").click()
    for label, subgroup in [("Everyone", "all"), ("White", "race=white"), ("Women", "sex=female")]:
        page.get_by_label("Subgroup").first.select_option(label=label)
        assert page.locator(f"#calibration {SHOWN} .scope").inner_text() == label
        for name, metric, digits in [("Uno's C", "uno_c", 3), ("Observed/expected ratio", "oe_ratio", 2)]:
            rows = [
                one_row(metrics, subgroup=subgroup, model=one, metric=metric) for one in ("exact", "noisy", "doubled")
            ]
            assert shown_row(page, "all_measures", name) == [written(row, digits) for row in rows]
            assert all(written(row, digits) in page.locator(f"#forest {SHOWN}").text_content() for row in rows)

    bands = page.locator(f"#calibration {SHOWN} [data-on-demand]:visible")
    assert bands.count() == 0
    page.select_option("[name=model]", label=FORMULA)
    assert {band.get_attribute("data-model") for band in bands.all()} == {"doubled"}
    doubled = one_row(metrics, subgroup="sex=female", model="doubled", metric="brier")
    assert shown_row(page, "all_measures", "Brier score") == [written(doubled, 4)]


def test_the_first_screen_finds_what_was_planted_and_no_more(results, open_page):
    page = open_page(results / "planted")
    best, worse, off, unknown = page.locator(f"#findings {SHOWN} article").all_text_contents()
    exact = one_row(read_metrics(results.parent, "planted"), model="exact", metric="uno_c")
    assert f"highest Uno's C was {written(exact, 3)}, from Exact. It did better than {MARKUP} by" in best
    assert f"do not show that it is better than {FORMULA}" in best
    assert f"Ranking is worse for Black than for White with {MARKUP}." in worse
    assert "Women" not in worse
    assert f"most of all {FORMULA}" in off or f"overestimated by {FORMULA}" in off
    assert "Exact overestimates" not in off and "Exact underestimates" not in off
    assert "withheld" in unknown and "Asian" in unknown
    assert page.locator("#findings").bounding_box()["y"] < 400
    assert "fair" not in page.locator("#findings").text_content()


def test_a_withheld_cell_is_empty_and_says_why(results, open_page):
    page = open_page(results / "planted")
    page.select_option("[name=subgroup]", label="Asian")
    page.locator("#all_measures summary").click()
    assert shown_row(page, "all_measures", "Uno's C") == ["\N{EN DASH}a"] * 3
    assert "a Withheld" in page.locator(f"#all_measures {SHOWN}").inner_text()


def test_without_events_nothing_is_claimed(results, open_page):
    text = open_page(results / "eventless").locator("#findings").text_content()
    assert "There is no estimate of Uno's C (no events" in text
    assert "worse for" not in text and "estimated by" not in text


def test_users_text_stays_text(results, open_page):
    page = open_page(results / "planted")
    assert page.title() == page.locator("h1").inner_text() == MARKUP
    assert page.locator("img").count() == 0


def test_the_first_view_needs_no_script(results, open_page):
    page = open_page(results / "planted", java_script_enabled=False)
    assert page.locator(f"#forest {SHOWN} svg[role=img]:visible").count() == 3
    assert not page.locator("#pickers").is_visible()


@pytest.mark.parametrize(("name", "width"), [("planted", 360), ("eventless", 1200)])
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
    page.select_option("[name=population]", "aric")
    ratio = one_row(read_metrics(folder, "stroke"), population="aric", model="regards", metric="oe_ratio_debray")
    assert shown_row(page, "observed_expected", "Everyone")[-1] == written(ratio, 2)
    assert "proves nothing" in page.locator("#section-replication").inner_text()
    assert page.evaluate(LAYOUT_FAULTS) == []
