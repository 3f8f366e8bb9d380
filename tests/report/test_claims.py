"""The rules for what may be said, and how numbers are written."""

from math import exp, nan
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cohortrisk.report.charts.axis import Axis
from cohortrisk.report.charts.drawing import text_width, wrap
from cohortrisk.report.claims import is_gap, misestimation
from cohortrisk.report.results import Estimate, Results
from cohortrisk.report.sections import summary
from cohortrisk.report.wording import difference_cell, estimate_cell, magnitude


def ratio(log_estimate, error):
    return Estimate(*(exp(log_estimate + z * error) for z in (0, -1.96, 1.96)))


def test_a_ratio_must_be_further_from_one_among_more_groups():
    # Bonferroni's limit for 10 groups is 2.807 standard errors.
    assert [misestimation(ratio(z * 0.1, 0.1)) for z in (-2, -1.9, 1.9, 2)] == ["over", None, None, "under"]
    assert [misestimation(ratio(z * 0.1, 0.1), 10) for z in (-2.9, -2.7, 2.7, 2.9)] == ["over", None, None, "under"]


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


def test_the_summary_does_not_deny_a_gap_that_only_the_range_shows(results):
    published = Results(results / "planted")
    contrasts = published.table("contrasts")
    contrasts.loc[contrasts.contrast == "gap", "p_adjusted"] = 1.0
    *_, findings = summary.blocks(published)
    first = findings.answers["For whom does it work worse?"][0]
    assert first.startswith("No gap in Uno's C from a reference group") and "from “Black” to “White”" in first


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


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.floats(-1e6, 1e6), max_size=5), st.booleans())
def test_an_axis_holds_its_values(values, is_ratio):
    shown = [value for value in values if value > 1e-9 or not is_ratio]
    scale = Axis("", ratio=is_ratio).fit([*shown, nan], 200)
    assert all(-1e-6 <= scale(value) <= 200.000001 for value in [*shown, *(tick for tick, _ in scale.ticks)])


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.text("aW é日$", max_size=80))
def test_wrapped_text_fits_and_loses_nothing(text):
    lines = wrap(text, 60)
    assert all(text_width(line) <= 60 for line in lines)
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
