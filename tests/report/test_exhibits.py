"""What single tables and figures show, and leave out."""

import pytest
from matplotlib.text import Text
from publish_helpers import Run, patients

from cohortrisk.models.equations.applicable import applicable
from cohortrisk.models.equations.format import load_equation
from cohortrisk.models.equations.formulas import Expression, Strata
from cohortrisk.plots.axis import Axis
from cohortrisk.plots.forests import ForestPlot, Interval, draw_forests, in_pages
from cohortrisk.plots.style import Series
from cohortrisk.report.results import Results
from cohortrisk.report.sections import evidence, participants, travel


@pytest.mark.parametrize(("unread", "kept"), [(["uacr", "hba1c", "sdi"], 2), (["uacr", "sdi"], 6), ([], 10)])
def test_prevent_is_printed_without_its_formulas_for_inputs_that_are_not_read(unread, kept):
    whole = load_equation("prevent_ascvd").formula
    used = Strata(form="strata", define=dict.fromkeys(unread, "cast(null as double)"), strata=[whole])
    strata = applicable(used).strata[0].strata
    assert len(strata) == kept
    assert strata[:2] == whole.strata[:2]


@pytest.mark.parametrize("where", ["x = 2 and a > 0 or b > 0", "not (x = 2 and a > 0)", "(x = 1 and a > 0) and b > 0"])
def test_a_formula_that_can_apply_is_kept(where):
    formula = Strata(form="strata", define={"x": "1"}, strata=[Expression(form="expression", risk="0.1", where=where)])
    assert applicable(formula) == formula


def test_a_long_forest_is_cut_into_pages_and_loses_no_row():
    lines = [Interval(Series(name), 1, 0.5, 2, "1") for name in ("With", "Without")]
    plot = ForestPlot("", Axis(""), [(f"Term {number}", lines) for number in range(36)])
    pages = in_pages(plot, 7.2)
    assert [group for page in pages for group in page.groups] == plot.groups
    assert max(draw_forests([page]).get_figheight() for page in pages) <= 8.2 < draw_forests([plot]).get_figheight()


def test_a_forest_keeps_two_rows_of_one_name():
    groups = [("North", [Interval(Series("Model"), value, 0, 1, f"{value}")]) for value in (0.25, 0.75)]
    figure = draw_forests([ForestPlot("", Axis(""), groups)])
    assert {"North", "North (2)", "0.25", "0.75"} <= {text.get_text() for text in figure.findobj(Text)}


def test_groups_with_one_label_are_told_apart(tmp_path):
    labels = {"site=east": "Clinic", "site=west": "Clinic"}
    results = Results(Run(tmp_path, patients(), subgroups=["site", "race"], labels=labels).folder)
    shown = [results.subgroup_label(key) for key in ("site=east", "site=west", "race=black")]
    assert shown == ["Clinic (site=east)", "Clinic (site=west)", "Black"]


def test_a_yes_or_no_outcome_travels_with_its_auc(tmp_path):
    people = patients(3000).assign(cohort=["north", "south", "west"] * 1000)
    outcomes = {"outcomes": {"stroke": {"status": "status", "event": [1]}}}
    models = {"fitted": {"kind": "logistic", "predictors": ["risk_a"]}}
    run = Run(tmp_path, people, outcomes, models=models, design={"kind": "leave_one_cohort_out"})
    by_metric = run.true["metrics"].query("population == 'north' and subgroup == 'all'").set_index("metric")
    assert by_metric.estimate["uno_c"] == pytest.approx(by_metric.estimate["auc"])
    table = exhibit(travel, Results(run.folder), "heterogeneity")
    assert table.rows[1].cells[0] == "Fitted: AUC"


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """Everyone is 60, and a woman but for three. Nobody smokes. Model c leaves out a quarter of them."""
    people = patients(4000).assign(age=60, smoker=0.0, site="east", sex=["male"] * 3 + ["female"] * 3997)
    people["risk_c"] = people.risk_a.mask(people.index < 1000)
    models = {name: {"kind": "column", "column": f"risk_{name}"} for name in "abc"}
    return Results(Run(tmp_path_factory.mktemp("exhibits"), people, models=models).folder)


def exhibit(section, results, name):
    return next(block for block in section.blocks(results) if block.name == name)


def test_table_1_has_constant_variables_in_its_caption_and_not_in_its_rows(published):
    table = exhibit(participants, published, "characteristics")
    labels = {row.cells[0].split(":")[0].split(",")[0] for row in table.rows}
    assert {"Records", "Sex", "Race"} <= labels
    assert labels.isdisjoint(map(published.variable_label, ["age", "smoker", "site"]))
    assert all(words in table.caption for words in ["age (60)", "(no)", "site (East)"])
    assert "sex" not in table.caption


def test_treating_all_is_given_once_for_each_set_of_people(published):
    rows = [row.cells[0] for row in exhibit(evidence, published, "thresholds").rows]
    assert rows[3:] == ["Treat all whom A and B scored", "Treat all whom C scored"]
    (axes,) = exhibit(evidence, published, "decision_curve").draw().axes
    assert sum(line.get_linestyle() == "--" for line in axes.lines) == 2
