"""The rules for what may be said, and how numbers are written."""

from dataclasses import replace
from math import nan
from types import SimpleNamespace

import pandas as pd
import pytest

from cohortrisk.answers.readout import Context, Estimate
from cohortrisk.answers.sentences import with_text
from cohortrisk.files.tables import conformed
from cohortrisk.plots.numbers import with_complements
from cohortrisk.report.blocks import ReportTable, Row, TableColumn
from cohortrisk.report.claims import is_gap
from cohortrisk.report.grid import in_parts
from cohortrisk.report.prediction_intervals import spread_cells
from cohortrisk.report.results import Results
from cohortrisk.report.wording import difference_cell, estimate_cell, magnitude

pytestmark = pytest.mark.ci

CONTEXT = Context(models={}, horizons=[None], population="all", thresholds=[], replicates=1, margin=1.25, ranking="auc")


@pytest.mark.parametrize("change", [{"p_adjusted": 0.06}, {"lower": -0.01}, {"lower": nan}, {"status": "unreliable"}])
def test_a_gap_needs_an_adjusted_p_an_interval_and_enough_events(change):
    gap = {"estimate": 0.1, "lower": 0.02, "upper": 0.18, "p_adjusted": 0.04, "status": "ok"}
    assert is_gap(SimpleNamespace(**gap))
    assert not is_gap(SimpleNamespace(**gap | change))


def test_a_difference_changes_sign_with_its_models_but_agreement_does_not(results):
    published = Results(results / "planted")
    value = {name: published.estimate("all", "all", name, "uno_c").estimate for name in ("exact", "noisy")}
    one, other = (
        published.difference("all", "all", *pair, "uno_c") for pair in [("exact", "noisy"), ("noisy", "exact")]
    )
    assert one.estimate == pytest.approx(value["exact"] - value["noisy"])
    assert one[:3] == (-other.estimate, -other.upper, -other.lower)
    assert published.difference("all", "all", "exact", "doubled", "spearman").estimate == pytest.approx(1, abs=0.001)


def test_sensitivity_is_one_minus_the_missed_share_with_its_limits_swapped():
    missed = {"metric": "fnr", "estimate": 0.2, "lower": 0.1, "upper": 0.4, "apparent": nan}
    rows = pd.DataFrame([missed | {"at_least": nan, "at_most": nan}, {"metric": "fpr", "at_least": 0, "at_most": 0.1}])
    found = with_complements(with_complements(rows)).set_index("metric")
    assert found.loc["sensitivity", ["estimate", "lower", "upper"]].tolist() == pytest.approx([0.8, 0.6, 0.9])
    assert found.loc["specificity", ["at_least", "at_most"]].tolist() == [0.9, 1]


def test_a_wide_table_is_split_for_paper_and_loses_no_cell():
    columns = ["Row", *(TableColumn(str(place), f"Group {place // 3}") for place in range(21))]
    parts = in_parts(ReportTable("wide", "", columns, [Row(["Heading"]), Row(["Label", *range(21)])]))
    assert all(len(part.columns) <= 9 and len(part.columns) % 3 == 1 for part in parts)
    assert [cell for part in parts for cell in part.rows[1].cells[1:]] == list(range(21))
    assert {(*part.rows[0].cells, part.rows[1].cells[0]) for part in parts} == {("Heading", "Label")}


def test_a_value_gets_no_more_digits_than_were_published():
    assert str(estimate_cell(Estimate(0.1, 0.08, 0.13, decimals=2), "observed")) == "10% (8\N{EN DASH}13)"
    assert estimate_cell(Estimate(0.1, decimals=3), "brier").text == "0.100"
    assert estimate_cell(Estimate(status="bounded", at_least=0.88, at_most=1), "npv").text == "88% or more"
    assert estimate_cell(Estimate(0.1), "brier").text == "0.1000"


def test_numbers_carry_their_units_and_no_limit_is_rounded_to_zero():
    def plain(text):
        return str(text).replace("\N{EN DASH}", "..").replace("\N{MINUS SIGN}", "-")

    assert plain(estimate_cell(Estimate(0.0515, 0.0486, 0.0545), "observed")) == "5.15% (4.86..5.45)"
    assert plain(estimate_cell(Estimate(0.0213, -0.001, 0.03), "net_benefit")) == "21.3 (-1.0 to 30.0)"
    assert plain(difference_cell(Estimate(0.009, 0.0002, 0.017), "uno_c")) == "+0.0090 (0.0002..0.0170)"
    assert plain(magnitude(Estimate(-0.031, -0.041, -0.021), "fpr")) == "3.1 (2.1..4.1)"


@pytest.mark.parametrize(
    ("span", "shown"),
    [
        ("2018 to 2020", "2019 to 2020"),
        ("2021 to 2023", "2021"),
        ("2022 to 2023", "the periods after 2021"),
        ("2018", "the periods before 2019"),
        ("", ""),
    ],
)
def test_a_span_is_cut_to_the_periods_shown_and_never_moved_onto_them(span, shown):
    ends = {"period_from": span[:4], "period_to": span[-4:], "text": "Given."}
    context = replace(CONTEXT, periods=["2019", "2020", "2021"])
    assert with_text(conformed("findings", pd.DataFrame([ends])), context)["period"][0] == shown


def test_tau_on_a_metrics_own_scale_is_in_the_unit_of_its_mean():
    row = {"prediction_lower": 0.01, "prediction_upper": 0.03, "tau": 0.0042, "i_squared": 0.5}
    benefit = spread_cells(SimpleNamespace(**row, metric="net_benefit", scale="plain"))
    assert benefit == ["10.0\N{EN DASH}30.0", "4.2", "50%"]
    assert spread_cells(SimpleNamespace(**row, metric="fpr", scale="logit"))[1] == "0.004"


def test_a_finding_does_not_round_a_published_value_again():
    row = {"kind": "miscalibration", "reason": "too_low", "model": "M", "subgroup": "all", "metric": "oe_ratio"}
    row |= {"estimate": 1.345, "lower": 1.205, "upper": 1.495, "decimals": 3}
    text = with_text(conformed("findings", pd.DataFrame([row])), CONTEXT)["text"][0]
    assert text == "M underestimates risk: it predicts 0.74 times the observed risk (O/E 1.345, 95% CI 1.205 to 1.495)."
