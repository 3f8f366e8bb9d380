import numpy as np
import pandas as pd
import pytest
from metrics_helpers import estimates, simulate
from pytest import approx
from scipy.special import expit, logit

from benchmarks.dropout_evidence import TESTED, equal_models
from cohortrisk.errors import InputError
from cohortrisk.evaluate.evaluation import evaluate

RECORDS = simulate(12_000, rate=0.03)
IS_BLACK = RECORDS.race == "black"


def findings(records=RECORDS, models=("true",), **settings):
    return evaluate(records, list(models), 10, **{"replicates": 200, "detail": False} | settings)["findings"]


def verdicts(found):
    return found.query("kind == 'verdict' and metric == ''").set_index("model").reason.to_dict()


def test_a_model_must_rank_well_and_be_calibrated():
    random = np.random.default_rng(0)
    blurred = logit(RECORDS.true) + random.normal(0, 0.8, len(RECORDS))
    records = RECORDS.assign(
        halved=RECORDS.true / 2,
        coarse=RECORDS.true.groupby(pd.qcut(blurred, 20), observed=True).transform("mean"),
        chance=RECORDS.true.mean() + random.normal(0, 0.001, len(RECORDS)),
        backwards=1 - RECORDS.true,
        points=RECORDS.true * 30,
        absent=np.nan,
    )
    expected = {"true": "fit", "halved": "miscalibrated", "coarse": "outranked", "chance": "no_ranking"}
    expected |= {"backwards": "no_ranking", "points": "ranks_only", "absent": "unscored"}
    found = findings(records, expected, scores={"points": [5]})
    assert verdicts(found) == expected
    assert found.query("reason == 'inverted'").model.tolist() == ["backwards"]
    (level,) = found.query("kind == 'miscalibration' and model == 'halved' and metric == 'oe_ratio'").itertuples()
    assert (level.reason, level.estimate) == ("too_low", approx(2, abs=0.06))
    assert level.text.startswith("halved underestimates risk: it predicts 0.50 times the observed risk (O/E 2.00")


def test_a_model_recalibrated_here_is_not_fit_and_outranks_nobody():
    blurred = logit(RECORDS.true) + np.random.default_rng(0).normal(0, 0.8, len(RECORDS))
    coarse = RECORDS.true.groupby(pd.qcut(blurred, 20), observed=True).transform("mean")
    records = RECORDS.assign(own=RECORDS.true, coarse=coarse)
    alone = findings(records, ["own", "coarse"], recalibrated_here=["own"])
    assert verdicts(alone) == {"own": "circular", "coarse": "fit"}
    beside_a_fit_one = findings(records, ["own", "true", "coarse"], recalibrated_here=["own"])
    assert beside_a_fit_one.query("reason == 'outranked'").versus_model.tolist() == ["true"]


def test_no_finding_is_not_a_pass():
    assert verdicts(findings(RECORDS[:150])) == {"true": "cannot_tell"}


def test_a_small_sure_error_is_within_the_margin_unless_the_study_narrows_it():
    records = RECORDS.assign(true=RECORDS.true * 0.9)
    assert estimates(evaluate(records, ["true"], 10, replicates=200), column="lower").oe_ratio > 1.05
    assert set(findings(records).kind) == {"verdict"}
    assert verdicts(findings(records, margin=1.05)) == {"true": "miscalibrated"}
    with pytest.raises(InputError, match="`margin` must be above 1"):
        findings(margin=0.8)


@pytest.mark.parametrize("reference", ["black", "white"])
def test_the_group_further_from_ideal_is_named_whichever_is_the_reference(reference):
    hazard = -np.log1p(-RECORDS.true)
    records = RECORDS.assign(true=RECORDS.true.where(~IS_BLACK, -np.expm1(-0.3 * (hazard / 0.3) ** 0.4)))
    found = findings(records, subgroups=["race"], reference_groups={"race": reference})
    (gap,) = found.query("kind == 'gap' and metric == 'calibration_slope'").itertuples()
    assert (gap.subgroup, gap.versus_subgroup) == ("race=black", "race=white")
    assert (gap.subgroup_estimate, gap.versus_estimate) == approx((2.5, 1), abs=0.15)
    assert gap.lower < gap.estimate == approx(gap.subgroup_estimate - gap.versus_estimate)
    assert 0 <= gap.p_adjusted < 0.001


def test_equal_errors_in_opposite_directions_are_a_gap():
    records = RECORDS.assign(true=(RECORDS.true * np.where(IS_BLACK, 0.8, 1.25)).clip(upper=0.999))
    assert "oe_ratio" in findings(records, subgroups=["race"]).query("kind == 'gap'").metric.tolist()


def test_chance_seldom_makes_a_finding():
    settings = {"time": None, "subgroups": ["nine"], "metrics": ["auc", "oe_ratio"], "detail": False, "replicates": 200}
    found = [
        evaluate(equal_models(3000, 3, np.random.default_rng(seed)), ["m0", "m1", "m2"], **settings)
        for seed in range(30)
    ]
    assert sum((one["contrasts"].query("contrast == 'gap'").p < 0.05).any() for one in found) > 15
    assert sum(one["findings"].kind.isin(TESTED).any() for one in found) <= 3


@pytest.mark.parametrize("is_due_to_imputing", [True, False])
def test_a_finding_says_when_complete_records_disagree(is_due_to_imputing):
    filled = IS_BLACK & (RECORDS.person % 2 == 0)
    records = RECORDS.assign(
        filled=filled, true=RECORDS.true.mask(filled if is_due_to_imputing else IS_BLACK, RECORDS.true / 3)
    )
    found = findings(records, subgroups=["race"], imputed={"true": "filled"})
    (gap,) = found.query("kind == 'gap' and metric == 'oe_ratio'").itertuples()
    assert ("This depends on the imputed inputs" in gap.text) == is_due_to_imputing
    if is_due_to_imputing:
        complete = evaluate(records[~filled], ["true"], 10, subgroups=["race"], replicates=0)["contrasts"]
        assert gap.complete_estimate == approx(
            complete.query("contrast == 'gap' and metric == 'oe_ratio'").estimate.item()
        )
    (caution,) = found.query("kind == 'caution'").itertuples()
    assert (caution.reason, caution.n, caution.estimate) == ("imputed", filled.sum(), approx(filled.mean()))


def test_rubins_rules_by_hand():
    random, rows = np.random.default_rng(0), RECORDS[:1500]
    copies = {
        f"copy_{n}": expit(logit(rows.true) + random.normal(random.normal(0, 0.08), 0.5, 1500)) for n in range(20)
    }
    records, settings = (
        rows.assign(**copies),
        {"metrics": ["uno_c", "oe_ratio", "calibration_slope"], "person": "person"},
    )
    each = evaluate(records, list(copies), 10, replicates=400, detail=False, **settings)["metrics"]
    tables = evaluate(records, {"true": "true", "filled": list(copies)}, 10, replicates=4000, **settings)
    pooled, se = (estimates(tables, "filled", column=name) for name in ("estimate", "se"))
    for metric, (forth, back) in {
        "uno_c": (logit, expit),
        "oe_ratio": (np.log, np.exp),
        "calibration_slope": (abs, abs),
    }.items():
        own = each[each.metric == metric]
        assert pooled[metric] == approx(back(forth(own.estimate).mean()))
        assert se[metric] == approx(np.sqrt((own.se**2).mean() + 1.05 * own.estimate.var()), rel=0.1)
    assert se.oe_ratio > 1.2 * each.se[each.metric == "oe_ratio"].mean()
    alone = evaluate(records, ["true"], 10, replicates=4000, **settings)
    assert estimates(tables, column="lower").to_dict() == approx(estimates(alone, column="lower").to_dict())
    change = tables["contrasts"].set_index("metric").estimate
    assert change.uno_c == approx(pooled.uno_c - estimates(tables).uno_c)
    curve = tables["calibration_curve"].query("model == 'filled'")
    assert np.polyfit(logit(curve.risk), logit(curve.observed), 1)[0] == approx(pooled.calibration_slope, abs=0.1)


def test_a_fault_that_imputation_only_enlarges_is_said_to_hold():
    filled = np.arange(len(RECORDS)) % 3 == 0
    records = RECORDS.assign(filled=filled, true=RECORDS.true * np.where(filled, 0.25, 0.6))
    found = findings(records, imputed={"true": "filled"})
    (text,) = found.query("reason == 'too_low'").text
    assert "It also holds among complete records, but imputation changes its size" in text
