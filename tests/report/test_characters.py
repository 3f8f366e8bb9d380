"""Names in other scripts, and characters that XML refuses."""

import zipfile
from xml.etree import ElementTree

import docx
import pytest
import yaml
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from report_helpers import columns, patients, study
from workflow_helpers import snakemake

from cohortrisk.models.calculators.calculator import calculator_of
from cohortrisk.models.calculators.workbook import write_workbook
from cohortrisk.models.equations.format import load_equation
from cohortrisk.plots.style import character_width, plain

pytestmark = pytest.mark.ci

REFUSED = "\ufffe\uffff\x01\x1b"
# For private use, so that no font of this machine has them. Ours has the first two.
IN_A_FONT, IN_NONE = "\U0010fff0\U0010fff1", "\U0010fff2 \U0010fff3"


def write_font(file):
    pen, builder, names = TTGlyphPen(None), FontBuilder(1000), [".notdef", "wedge"]
    pen.moveTo((0, 0))
    pen.lineTo((500, 700))
    pen.lineTo((1000, 0))
    pen.closePath()
    builder.setupGlyphOrder(names)
    builder.setupCharacterMap(dict.fromkeys(map(ord, IN_A_FONT), "wedge"))
    builder.setupGlyf(dict.fromkeys(names, pen.glyph()))
    builder.setupHorizontalMetrics(dict.fromkeys(names, (1000, 0)))
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": "Wedges", "styleName": "Regular", "psName": "Wedges"})
    builder.setupOS2()
    builder.setupPost()
    file.parent.mkdir()
    builder.save(file)


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("characters")
    write_font(folder / "fonts" / "wedges.ttf")
    people = patients(1500)
    people.assign(site=people.sex.map({"female": f"East{REFUSED}", "male": IN_A_FONT})).to_csv(folder / "patients.csv")
    cox = {"kind": "cox", "predictors": [{"term": "age", "label": f"Age{REFUSED}"}, "site"]}
    models = columns(exact=f"Exact{REFUSED}", noisy=f"Model {IN_NONE}") | {"cox": cox}
    keys = study(title=f"Title{REFUSED}", models=models, subgroups=[["site"]], design={"kind": "split"}, bootstrap=20)
    (folder / "names.yaml").write_text(yaml.safe_dump(keys))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(folder))
        snakemake(folder, '["names.yaml"]')
    return folder / "results" / "names"


def xml_text_of(file):
    with zipfile.ZipFile(file) as archive:
        parts = [ElementTree.fromstring(archive.read(name)) for name in archive.namelist() if name.endswith(".xml")]
    return " ".join(text for part in parts for text in part.itertext())


def test_what_xml_refuses_spoils_no_file(written):
    svg = " ".join(ElementTree.parse(written / "figures/forest.svg").getroot().itertext())
    for text in (svg, xml_text_of(written / "tables.xlsx"), xml_text_of(written / "manuscript.docx")):
        assert all(name in text for name in ("Exact", "East", IN_A_FONT, IN_NONE))
    assert "Title" in (written / "report.html").read_text(encoding="utf-8")


def test_nor_the_calculator(tmp_path):
    equation = load_equation("calcium").model_copy(update={"label": f"Ours{REFUSED}"})
    write_workbook(calculator_of(equation), tmp_path / "ours.xlsx")
    assert "Ours" in xml_text_of(tmp_path / "ours.xlsx")


def test_an_installed_font_draws_what_ours_lacks_and_other_names_are_numbered(written):
    pdf, key = (written / "figures/forest.pdf").read_bytes(), f"[1] is {IN_NONE}. No installed font"
    assert b"Wedges" in pdf and b"LastResort" not in pdf
    assert key in (written / "figures/captions.txt").read_text(encoding="utf-8")
    assert any(key in paragraph.text for paragraph in docx.Document(written / "manuscript.docx").paragraphs)


def test_wide_characters_wrap_sooner():
    assert [plain(letter * 16, 16.5 * character_width()).count("\n") for letter in "x北"] == [0, 1]
