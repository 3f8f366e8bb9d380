"""The figures, from `evaluate` alone, checked against the tables that they draw."""

import io
from math import nan

import numpy as np
import pytest
from docs_helpers import example
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib import rcParams
from matplotlib.text import Text
from metrics_helpers import simulate

from cohortrisk import plots
from cohortrisk.errors import InputError
from cohortrisk.evaluate.evaluation import evaluate
from cohortrisk.files.tsv import write_tsv
from cohortrisk.plots.axis import Axis
from cohortrisk.plots.marks import Line, through_midpoints
from cohortrisk.plots.style import Series

EVERY = [plots.calibration, plots.performance, plots.decision_curve, plots.roc, plots.risk_distribution]


@pytest.fixture(scope="module")
def tables():
    models = {"true": {10: "true", 5: "true"}, "noisy": "noisy"}
    return evaluate(simulate(4000, 1), models, [10, 5], subgroups=["sex"], thresholds=[0.15], replicates=40)


def rows_of(tables, name, **keys):
    rows = tables[name]
    for column, value in ({"subgroup": "all", "model": "true", "horizon": 10} | keys).items():
        rows = rows[rows[column] == value]
    return rows


def line_of(axes, model):
    return next(line for line in axes.lines if line.get_gid() == f"model:{model}" and line.get_linestyle() != "None")


def texts_of(figure):
    return [text.get_text() for text in figure.findobj(Text)]


def test_calibration_draws_the_chosen_curve_with_its_numbers(tables):
    keys = {"subgroup": "sex=female", "horizon": 5}
    (axes,) = plots.calibration(tables, **keys).axes
    curve = rows_of(tables, "calibration_curve", **keys)
    assert line_of(axes, "true").get_xydata() == pytest.approx(curve[["risk", "observed"]].to_numpy())
    band = axes.collections[0].get_paths()[0].vertices[:, 1]
    assert (band.min(), band.max()) == pytest.approx((curve.lower.min(), curve.upper.max()))
    slope = rows_of(tables, "metrics", metric="calibration_slope", **keys).iloc[0]
    assert f"Slope {slope.estimate:.2f} ({slope.lower:.2f}\N{EN DASH}{slope.upper:.2f})" in texts_of(axes)
    assert axes.get_xlim()[1] == axes.get_ylim()[1]


def test_the_area_under_the_drawn_roc_curve_is_the_auc(tables):
    (axes,) = plots.roc(tables).axes
    for model in ("true", "noisy"):
        x, y = line_of(axes, model).get_xydata()[::-1].T
        area = rows_of(tables, "metrics", model=model, metric="auc").estimate.item()
        assert np.trapezoid(y, x) == pytest.approx(area, abs=0.005)


def test_the_decision_curve_passes_through_the_net_benefit(tables):
    (axes,) = plots.decision_curve(tables).axes
    benefit = rows_of(tables, "metrics", metric="net_benefit").estimate.item()
    assert np.interp(0.15, *line_of(axes, "true").get_xydata().T) == pytest.approx(1000 * benefit)


def test_the_distribution_of_risk_adds_up_to_everyone(tables):
    x, y = plots.risk_distribution(tables, models="true").axes[0].lines[0].get_xydata().T
    assert np.trapezoid(y, 100 * x) == pytest.approx(1)


def test_a_forest_names_each_row_and_writes_what_it_cannot_draw(tables):
    metrics = tables["metrics"].copy()
    is_missed = (metrics.metric == "fnr") & (metrics.model == "noisy")
    hidden, bounded = (is_missed & (metrics.subgroup == key) for key in ("sex=male", "sex=female"))
    metrics.loc[hidden | bounded, ["estimate", "lower", "upper"]] = nan
    metrics.loc[hidden, "status"] = "withheld"
    metrics.loc[bounded, ["status", "at_least", "at_most"]] = "bounded", 0, 0.12
    figure = plots.performance({"metrics": metrics}, metrics=["sensitivity"])
    texts, missed = texts_of(figure), rows_of(tables, "metrics", metric="fnr").estimate.item()
    assert texts.count("noisy") == texts.count("true") == 3
    assert {"withheld", "88% or more", f"{1 - missed:.1%}"} <= set(texts)
    assert figure.axes[0].lines[0].get_xdata()[0] == pytest.approx(1 - missed)


@pytest.mark.parametrize("plot", EVERY)
def test_a_label_is_never_mathematics(tables, plot):
    svg = io.StringIO()
    with plots.theme({"svg.fonttype": "none"}):
        plot(tables, labels={"true": r"$\bad{$"}).savefig(svg, format="svg")
    assert r"$\bad{$" in svg.getvalue()


@pytest.mark.parametrize("plot", EVERY)
def test_a_yes_or_no_without_intervals_is_drawn(plot):
    people = simulate(800, 2).assign(status=lambda table: table.status.eq(1).astype(int))
    figure = plot(evaluate(people, "true", time=None, replicates=0))
    assert figure.get_figwidth() in (3.5, 5.5, 7.2) and not figure.get_suptitle()
    assert any(len(line.get_xdata()) for line in figure.axes[0].lines)


def test_a_theme_restyles_a_figure_and_leaves_matplotlib_as_it_was(tables):
    before = dict(rcParams)
    with plots.theme({"axes.labelsize": 9}, palette=["#111111", "#222222"]):
        (axes,) = plots.roc(tables, models="noisy").axes
    assert (line_of(axes, "noisy").get_color(), axes.xaxis.label.get_size()) == ("#222222", 9)
    assert dict(rcParams) == before


def test_simulated_tables_mark_their_figure(tables):
    marked = tables | {"metrics": tables["metrics"].assign(note="Simulated data, not a finding")}
    assert ["SIMULATED" in "".join(texts_of(plots.roc(one))) for one in (tables, marked)] == [False, True]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"models": "nosy"}, "model 'nosy'.*noisy"),
        ({"subgroups": ["women"]}, "subgroup 'women'"),
        ({"horizon": 3}, "horizon 3"),
        ({"metrics": ["ppv"], "threshold": 0.2}, "`threshold`: 0.15"),
    ],
)
def test_a_choice_without_results_is_refused(tables, keys, message):
    with pytest.raises(InputError, match=message):
        plots.performance(tables, **keys)


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"people": simulate(600, 3).rename(columns={"true": "ours", "noisy": "vendor"})}
    exec(example("docs/figures.md", "from cohortrisk import plots"), names)
    assert (tmp_path / "calibration.pdf").exists() and "Our model" in texts_of(names["figure"])
    exec(example("docs/figures.md", "with plots.theme"), names)
    assert names["figure"].axes[0].xaxis.label.get_family() == ["serif"]
    (folder := tmp_path / "results/clinic").mkdir(parents=True)
    for name, table in names["tables"].items():
        write_tsv(table, folder / f"{name}.tsv")
    exec(example("docs/figures.md", "from pathlib"), names)
    assert any(text.startswith("vendor: AUC 0.") for text in texts_of(names["figure"]))


def test_rounded_steps_are_joined_at_their_midpoints():
    steps = Line(Series(""), range(8), [3, 2, 2, 2, 1, 0, 0, 0])
    assert through_midpoints(steps).known[:6, :2].tolist() == [[0, 3], [2, 2], [4, 1], [5, 0], [6, 0], [7, 0]]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.floats(1e-6, 1e6), max_size=5), st.booleans())
def test_an_axis_holds_its_values(values, is_ratio):
    low, high = Axis("", ratio=is_ratio).span([*values, nan])
    assert low < high and all(low - 1e-6 <= value <= high + 1e-6 for value in values)
