"""The population `untreated`, against follow-up censored by hand and against a known truth."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import cohortrisk
from benchmarks.treatment_evidence import CASES, draw, estimates
from cohortrisk.errors import InputError


def test_a_case_worked_by_hand():
    # Treated before, on the day, at 2 (so censored), on the day of the event (which counts), after it, and never.
    rows = pd.DataFrame(
        {
            "started": [-1, 0, 2, 3, 6, np.nan, np.nan],
            "time": [1, 1, 4, 3, 1, 12, 12],
            "status": [1, 1, 1, 1, 1, 0, 0],
            "risk": [0.9, 0.9, 0.1, 0.2, 0.3, 0.4, 0.5],
        }
    )
    metrics = cohortrisk.evaluate(rows, ["risk"], 10, treatment="started", censoring="marginal", replicates=0).metrics
    untreated = metrics.query("population == 'untreated'").set_index("metric")
    assert untreated.loc["observed", ["estimate", "n", "events"]].tolist() == approx([1 - 4 / 5 * 2 / 3, 5, 2])
    assert untreated.estimate["expected"] == approx(0.3)


@pytest.mark.parametrize("censoring", [["diabetes"], "marginal"])
def test_a_true_model_is_calibrated_as_if_untreated_and_the_usual_results_stay(censoring):
    rows = draw(CASES["Mostly from a risk of 7.5%"], 150_000, np.random.default_rng(7))
    found, usual = (estimates(rows, censoring=censoring, **more) for more in ({"treatment": "started"}, {}))
    assert found.estimate["untreated", "oe_ratio"] == approx(1, abs=0.03)
    assert found.estimate["all", "oe_ratio"] < 0.92
    pd.testing.assert_frame_equal(found.loc[["all"]], usual)


def test_it_equals_an_evaluation_of_records_that_were_censored_by_hand():
    rows = draw(CASES["By age and diabetes"], 5000, np.random.default_rng(8)).assign(person=np.arange(5000))
    settings = {"person": "person", "subgroups": ["diabetes"], "thresholds": [0.1], "replicates": 50, "detail": False}
    results = cohortrisk.evaluate(rows, ["true"], 10, treatment={"started": "started"}, **settings)
    kept = rows[~(rows.started <= 0)]
    by_hand = kept.assign(time=kept.started.fillna(kept.time), status=kept.status.where(kept.started.isna(), 0))
    theirs = cohortrisk.evaluate(by_hand, ["true"], 10, **settings).metrics
    ours = results.metrics.query("population == 'untreated'")
    np.testing.assert_allclose(
        ours[["estimate", "lower", "n", "events"]], theirs[["estimate", "lower", "n", "events"]], atol=0.02
    )
    assert set(results.findings.population) == {"all"}
    assert "Had nobody started treatment" in repr(results)


@pytest.mark.parametrize(
    "starting", [CASES["Everyone from a risk of 20%"], lambda rows: np.where(rows.diabetes, 3, 0.02)]
)
def test_nothing_is_estimated_where_nearly_all_of_some_kind_are_treated(starting):
    rows = draw(starting, 6000, np.random.default_rng(9))
    results = cohortrisk.evaluate(rows, ["true"], 10, treatment="started", subgroups=["diabetes"], replicates=0)
    untreated = results.metrics.query("population == 'untreated' and subgroup == 'all'").set_index("metric")
    assert (untreated.status["oe_ratio"], untreated.n["oe_ratio"]) == ("not_estimable", (~(rows.started <= 0)).sum())
    assert "cannot be given, since nearly everyone" in " ".join(repr(results).split())


def test_a_yes_or_no_is_no_time_of_treatment():
    rows = draw(CASES["By age and diabetes"], 300, np.random.default_rng(1))
    with pytest.raises(InputError, match="is a yes or no"):
        estimates(rows, treatment="diabetes")
    with pytest.raises(InputError, match="needs an outcome with follow-up"):
        estimates(rows, treatment="started", time=None)
