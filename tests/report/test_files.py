"""The figures and the workbook."""

import json
import os
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pytest
from PIL import Image, ImageColor
from report_helpers import FORMULA, MARKUP
from workflow_helpers import one_row, read_metrics, snakemake

from cohortrisk.report.build import write_report
from cohortrisk.report.charts.style import WARNING


def texts_of(svg):
    return [element.text for element in ElementTree.parse(svg).iterfind(".//{*}text")]


def test_every_figure_is_a_vector_and_a_300_dpi_image_of_one_size(results):
    vectors = sorted((results / "planted/figures").glob("*.svg"))
    assert {"forest", "calibration", "decision_curves", "risk_distribution", "including_1"} <= {
        one.stem for one in vectors
    }
    for vector in vectors:
        inches = float(ElementTree.parse(vector).getroot().get("width").removesuffix("in"))
        with Image.open(vector.with_suffix(".png")) as image:
            assert image.info["dpi"] == pytest.approx((300, 300), abs=0.01)
            assert image.width == pytest.approx(300 * inches, abs=2)
    assert {MARKUP, FORMULA} <= set(texts_of(results / "planted/figures/forest.svg"))


def test_the_workbook_holds_the_estimates_and_no_formula(results):
    book = openpyxl.load_workbook(results / "planted/tables.xlsx")
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert not any(cell.data_type == "f" for cell in cells)
    assert {MARKUP, FORMULA, "<r>Men</r>"} <= {str(cell.value).strip() for cell in cells}
    first = {row[0]: row[1] for row in reversed(list(book["Performance"].values))}
    exact = one_row(read_metrics(results.parent, "planted"), model="exact", metric="uno_c")
    assert (first["Records"], first["Events"]) == (5000, exact.events)
    assert first["Uno's C"].startswith(f"{exact.estimate:.3f} ({exact.lower:.3f}")


def test_another_run_writes_the_same_bytes(results, tmp_path):
    script = "import sys, pathlib, cohortrisk.report.build as b; b.write_report(*map(pathlib.Path, sys.argv[1:]))"
    tmp_path /= "report"
    command = [sys.executable, "-c", script, results / "planted", tmp_path]
    subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": "7"}, check=True)
    files = [file.relative_to(tmp_path) for file in tmp_path.rglob("*.*")]
    assert len(files) > 10
    assert [file for file in files if (tmp_path / file).read_bytes() != (results / "planted" / file).read_bytes()] == []


def test_a_simulated_run_is_marked_everywhere(results, tmp_path):
    published = shutil.copytree(results / "eventless", tmp_path / "published")
    assert "SIMULATED" not in "".join(texts_of(published / "figures/forest.svg"))
    study = json.loads((published / "study.json").read_text())
    (published / "study.json").write_text(json.dumps(study | {"simulated": True}))
    tmp_path /= "report"
    write_report(published, tmp_path)

    assert "<title>SIMULATED" in (tmp_path / "report.html").read_text()
    assert all(sheet["A2"].value.startswith("SIMULATED") for sheet in openpyxl.load_workbook(tmp_path / "tables.xlsx"))
    for vector in (tmp_path / "figures").glob("*.svg"):
        assert texts_of(vector)[0].startswith("SIMULATED")
        top = np.asarray(Image.open(vector.with_suffix(".png")))[:70]
        assert (top == ImageColor.getrgb(WARNING)).all(axis=2).sum() > 500


@pytest.mark.slow
def test_snakemakes_own_report_holds_the_figures(results):
    snakemake(results.parent, "planted.yaml", "--report", "workflow.html")
    assert "forest.svg" in (results.parent / "workflow.html").read_text()
