"""The figures, the workbook and the manuscript."""

import json
import os
import re
import subprocess
import sys
from xml.etree import ElementTree

import docx
import numpy as np
import openpyxl
import pytest
from PIL import Image, ImageColor
from report_helpers import FORMULA, MARKUP
from workflow_helpers import one_row, read_metrics, snakemake

import cohortrisk
from cohortrisk.files.tsv import read_tsv
from cohortrisk.plots.style import WARNING


def texts_of(svg):
    return [element.text for element in ElementTree.parse(svg).iterfind(".//{*}text")]


def test_every_figure_is_a_pdf_an_svg_and_a_300_dpi_image_at_a_journals_width(results):
    vectors = sorted((results / "planted/figures").glob("*.svg"))
    captions = (results / "planted/figures/captions.txt").read_text().splitlines()
    assert {vector.stem for vector in vectors} <= set(captions)
    assert {"forest", "calibration", "decision_curve", "roc", "risk_distribution", "including_1"} <= {
        one.stem for one in vectors
    }
    for vector in vectors:
        inches = float(ElementTree.parse(vector).getroot().get("width").removesuffix("pt")) / 72
        assert round(inches, 1) in (3.5, 5.5, 7.2)
        pdf = vector.with_suffix(".pdf").read_bytes()
        assert b"/FontFile2" in pdf and b"/Type3" not in pdf
        with Image.open(vector.with_suffix(".png")) as image:
            assert image.info["dpi"] == pytest.approx((300, 300), abs=0.01)
            assert image.width == pytest.approx(300 * inches, abs=2)
    texts = " ".join(texts_of(results / "planted/figures/forest.svg"))
    assert texts.count(MARKUP) == texts.count(FORMULA) == 6  # On its row, in each subgroup.


def test_the_workbook_holds_the_estimates_and_no_formula(results):
    book = openpyxl.load_workbook(results / "planted/tables.xlsx")
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert not any(cell.data_type == "f" for cell in cells)
    assert {MARKUP, FORMULA, "<r>Men</r>"} <= {str(cell.value).strip() for cell in cells}
    row = next(row for row in book["Performance"].values if row[0] == "Exact")
    exact = one_row(read_metrics(results.parent, "planted"), model="exact", metric="uno_c")
    assert row[1:3] == ("≈5,000", f"≈{exact.events:.0f}")
    assert row[3].startswith(f"{exact.estimate:.3f} ({exact.lower:.3f}")


def tables_of(file):
    return [
        [[" ".join(cell.text.split()) for cell in row.cells] for row in table.rows]
        for table in docx.Document(file).tables
    ]


def test_the_manuscript_has_real_tables_and_captioned_figures(results):
    file = results / "planted/manuscript.docx"
    document = docx.Document(file)
    captions = [one.text for one in document.paragraphs if one.style.name == "Caption"]
    assert document.paragraphs[0].text == MARKUP
    assert any(text.startswith("Table 1. Characteristics") for text in captions)
    assert sum(text.startswith("Figure") for text in captions) == len(document.inline_shapes) > 5
    performance = next(table for table in tables_of(file) if "Brier score" in table[0])
    doubled = one_row(read_metrics(results.parent, "planted"), model="doubled", metric="oe_ratio")
    assert [row[0] for row in performance[1:]] == ["Exact", MARKUP, FORMULA]
    assert performance[3][performance[0].index("O/E")].startswith(f"{doubled.estimate:.2f} ({doubled.lower:.2f}")


def prose_of(folder):
    """The paragraphs before the exhibits, by heading."""
    headed, heading = {}, None
    for paragraph in docx.Document(folder / "manuscript.docx").paragraphs:
        if paragraph.text == "Main tables and figures":
            return headed
        if paragraph.style.name.startswith("Heading"):
            heading = paragraph.text
        else:
            headed[heading] = f"{headed.get(heading, '')} {paragraph.text}"
    return headed


def test_the_abstract_and_results_are_prose_with_the_published_estimates(results):
    prose, metrics = prose_of(results / "planted"), read_metrics(results.parent, "planted")
    row = one_row(metrics, model="exact", metric="oe_ratio")
    estimate = f"O/E {row.estimate:.2f} (95% CI {row.lower:.2f} to {row.upper:.2f})"
    assert estimate in prose["Abstract"] and estimate in prose["Performance"]
    assert re.findall(r"(Objective|Design|Participants|Results|Conclusions)\. ", prose["Abstract"]) == [
        *("Objective", "Design", "Participants", "Results", "Conclusions")
    ]
    assert f"{row.events:,.0f} had the outcome (stroke within 10 years)" in prose["Participants"]
    assert (
        f"{FORMULA} overestimated risk" in prose["Performance"]
        and "discriminated significantly worse" in prose["Subgroups"]
    )
    assert "support no conclusion" in prose_of(results / "fitted")["Abstract"]
    for name in ("planted", "fitted", "eventless"):
        document = docx.Document(results / name / "manuscript.docx")
        cells = [cell for table in tables_of(results / name / "manuscript.docx") for line in table for cell in line]
        assert not re.findall(
            "✓|✗|(?i:fit to use)|further statement", " ".join([*(p.text for p in document.paragraphs), *cells])
        )
        assert not re.findall(r"\bnan\b|`|\(\)| ,", " ".join(prose_of(results / name).values()))


def test_references_and_exhibits_are_numbered_as_the_text_reaches_them(results):
    for name in ("planted", "fitted"):
        prose, document = prose_of(results / name), docx.Document(results / name / "manuscript.docx")
        listed = re.findall(r" (\d+)\. (?:van |Van )?[A-Z][a-z]+ [A-Z]", prose.pop("References"))
        text = " ".join(prose.values())
        cited = [number for group in re.findall(r"\xa0\[([\d,]+)\]", text) for number in group.split(",")]
        assert list(dict.fromkeys(cited)) == listed == [str(number + 1) for number in range(len(listed))]
        assert f"cohortrisk version {cohortrisk.__version__}" in text
        assert ("Random survival forests" in " ".join(one.text for one in document.paragraphs)) == (name == "fitted")
        captions = [one.text.partition(".")[0] for one in document.paragraphs if one.style.name == "Caption"]
        for kind in ("Table", "Figure"):
            assert re.findall(rf"{kind} \d+", text) == [one for one in captions if re.fullmatch(rf"{kind} \d+", one)]
        for shape in document.inline_shapes:
            assert shape._inline.docPr.get("descr").startswith("Figure") and shape.height.inches < 8


def test_the_manuscript_gives_every_number_of_a_fitted_model(results):
    rows = [tuple(row) for table in tables_of(results / "fitted/manuscript.docx") for row in table]
    saved = json.loads((results / "fitted/models/cox.json").read_text())
    for formula in (saved["formula"], *saved["other_horizons"].values()):
        terms = [*formula["event"]["coefficients"].items(), *formula["competing"]["coefficients"].items()]
        assert len(terms) > 4  # Those of the spline, whose text holds its knots.
        assert {(term, f"{value:.9g}") for term, value in terms} <= set(rows)
        assert {(f"Let {name} be", text) for name, text in formula.get("define", {}).items()} <= set(rows)
        assert all(any(f"H = {step['event']:.9g}," in row[1] for row in rows) for step in formula["steps"])


def test_coefficients_are_printed_once_for_all_horizons_and_take_the_studys_labels(results):
    rows = [tuple(row) for table in tables_of(results / "fitted/manuscript.docx") for row in table]
    saved = json.loads((results / "fitted/models/cox.json").read_text())
    assert rows.count(("sbp", f"{saved['formula']['event']['coefficients']['sbp']:.9g}")) == 1
    assert ("The same coefficients as", "Cox: Within 10 years, Event score") in rows
    coefficients = read_tsv(results / "fitted/tables/coefficients.tsv")
    assert set(coefficients.label[coefficients.term == "sbp"]) == {"Pressure at intake"}
    assert "Pressure at intake" in texts_of(results / "fitted/figures/effects-cox.svg")


def test_the_methods_and_the_checklist_claim_what_the_run_did(results):
    usual, marginal = (
        " ".join(one.text for one in docx.Document(results / name / "manuscript.docx").paragraphs)
        for name in ("planted", "fitted")
    )
    assert "formed from cohort, race, sex, age and the models' risks" in usual and "Kaplan-Meier curve" not in usual
    assert "one Kaplan-Meier curve of censoring" in marginal and "taken to be unrelated to risk" in marginal
    plain, forest = (
        read_tsv(results / name / "tables/tripod_ai.tsv").set_index("item") for name in ("planted", "fitted")
    )
    assert "weighted sample" in forest.answer["13"] and "weighted sample" not in plain.answer["13"]
    assert set(plain.status[["12e", "13", "15", "20b"]]) == {"answered in part"}


def test_another_run_writes_the_same_bytes(results, tmp_path):
    script = "import sys, pathlib, cohortrisk.report.build as b; b.write_report(*map(pathlib.Path, sys.argv[1:]))"
    tmp_path /= "report"
    command = [sys.executable, "-c", script, results / "eventless", tmp_path]
    subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": "7"}, check=True)
    files = [file.relative_to(tmp_path) for file in tmp_path.rglob("*.*")]
    assert len(files) > 10
    assert [
        file for file in files if (tmp_path / file).read_bytes() != (results / "eventless" / file).read_bytes()
    ] == []


def test_a_simulated_run_is_marked_everywhere(results):
    assert "SIMULATED" not in "".join(texts_of(results / "planted/figures/forest.svg"))
    folder = results / "fitted"
    assert "<title>SIMULATED" in (folder / "report.html").read_text()
    assert all(sheet["A2"].value.startswith("SIMULATED") for sheet in openpyxl.load_workbook(folder / "tables.xlsx"))
    document = docx.Document(folder / "manuscript.docx")
    assert document.sections[0].header.paragraphs[0].text.startswith("SIMULATED")
    assert all("SIMULATED" in one.text for one in document.paragraphs if one.text.startswith(("Table", "Figure")))
    for vector in (folder / "figures").glob("*.svg"):
        assert sum(text.startswith("SIMULATED") for text in texts_of(vector)) == 1
        top = np.asarray(Image.open(vector.with_suffix(".png")).convert("RGB"))[:70]
        assert (top == ImageColor.getrgb(WARNING)).all(axis=2).sum() > 500


@pytest.mark.slow
def test_snakemakes_own_report_holds_the_figures(results):
    snakemake(results.parent, "planted.yaml", "--report", "workflow.html")
    assert "forest.svg" in (results.parent / "workflow.html").read_text()
