import numpy as np
import pandas as pd
import pytest
from metrics_helpers import estimates, simulate

from cohortrisk.evaluate.evaluation import evaluate

RECORDS = simulate(4000, rate=0.03)
SETTINGS = {"contrasts": "all", "metrics": ["uno_c"], "replicates": 300, "person": "person", "detail": False}


def contrasts(tables, kind):
    return tables["contrasts"].query("contrast == @kind")


def test_models_are_compared_on_the_people_whom_both_scored():
    partly = RECORDS.assign(noisy=RECORDS.noisy.where(RECORDS.sex == "male"))
    tables = evaluate(partly, ["true", "noisy"], 10, subgroups=["sex"], **SETTINGS)
    difference = contrasts(tables, "model").set_index("subgroup").loc["all"]
    in_men = estimates(tables, "noisy").uno_c - estimates(tables, subgroup="sex=male").uno_c
    assert (difference.model, difference.versus_model, difference.n) == ("noisy", "true", partly.noisy.count())
    assert difference.estimate == pytest.approx(in_men)
    assert difference.se < 0.9 * estimates(tables, "noisy", column="se").uno_c
    assert difference.upper < 0 < difference.p < 0.001
    assert estimates(tables, "noisy", column="note").uno_c == "leaves out unscored records"
    assert estimates(tables, "noisy", "sex=female", "note").uno_c == "nobody here was scored"


def test_a_model_has_no_rows_in_a_population_that_it_did_not_score():
    is_man = RECORDS.sex == "male"
    partly = RECORDS.assign(noisy=RECORDS.noisy.where(is_man))
    table = evaluate(partly, ["true", "noisy"], 10, populations={"men": is_man, "women": ~is_man}, **SETTINGS)
    assert table["metrics"].groupby("population").model.agg(list).tolist() == [["true", "noisy"], ["true"]]


def test_a_model_does_not_differ_from_itself():
    row = evaluate(RECORDS, {"a": "true", "b": "true"}, 10, reference_model="b", **SETTINGS)["contrasts"].iloc[0]
    assert (row.model, row.estimate, row.lower, row.upper, row.p) == ("a", 0, 0, 0, 1)


def test_crossed_groups_are_compared_within_each_level_of_the_other_variable():
    references = {"race": "white", "sex": "male"}
    tables = evaluate(RECORDS, ["true"], 10, subgroups=[["race", "sex"]], reference_groups=references, **SETTINGS)
    gaps = contrasts(tables, "gap").set_index(["subgroup", "versus_subgroup"])
    for sex in ("female", "male"):
        black, white = f"race=black,sex={sex}", f"race=white,sex={sex}"
        expected = estimates(tables, subgroup=black).uno_c - estimates(tables, subgroup=white).uno_c
        assert gaps.estimate[black, white] == pytest.approx(expected)
    assert len(gaps) == 5
    assert gaps.p_adjusted.between(gaps.p, 5 * gaps.p).all()


def test_a_planted_gap_is_found_and_a_better_model_narrows_it():
    unfair = RECORDS.true.where(RECORDS.race == "white", RECORDS.true.to_numpy()[::-1])
    tables = evaluate(RECORDS.assign(unfair=unfair), ["unfair", "true"], 10, subgroups=["race"], **SETTINGS)
    gap, spread = (contrasts(tables, kind).iloc[0] for kind in ("gap", "range"))
    assert (gap.subgroup, spread.subgroup, spread.lowest) == ("race=black", "range(race)", "race=black")
    assert gap.upper < -0.1
    assert (spread.estimate, spread.lower, spread.upper) == pytest.approx((-gap.estimate, -gap.upper, -gap.lower))
    assert contrasts(tables, "range").iloc[1].lower == 0
    assert contrasts(tables, "gap_change").iloc[0].lower > 0.1
    assert contrasts(tables, "range_change").iloc[0].upper < -0.1


def test_the_range_leaves_out_unknown_and_thin_groups():
    site = pd.Series(np.where(RECORDS.person < 30, "tiny", RECORDS.race)).where(RECORDS.person < 3000)
    tables = evaluate(RECORDS.assign(site=site), ["true"], 10, subgroups=["site"], **SETTINGS)
    spread = contrasts(tables, "range").iloc[0]
    assert {spread.highest, spread.lowest} == {"site=black", "site=white"}
    assert (spread.n, spread.note) == (2970, "leaves out groups with too few events")
    assert contrasts(tables, "gap").set_index("subgroup").note["site=tiny"].startswith("unreliable: few events")
    assert tables["metrics"].subgroup.iloc[-1] == "site=unknown"


def test_a_rate_of_zero_in_a_few_people_is_not_taken_as_certain():
    records = RECORDS.assign(site=np.where(RECORDS.person < 8, "small", "large"))
    records.loc[:7, ["time", "status", "true"]] = 20, 0, 0.9
    tables = evaluate(records, ["true"], 10, subgroups=["site"], thresholds=[0.01], **SETTINGS | {"metrics": ["ppv"]})
    assert contrasts(tables, "gap").iloc[0].se == pytest.approx(np.sqrt(0.1 * 0.9 / 10), rel=0.15)


def test_a_score_gets_ranking_and_threshold_metrics_only():
    records = RECORDS.assign(score=100 * RECORDS.true - 5)
    tables = evaluate(records, ["true", "score"], 10, thresholds=[0.2], scores={"score": [15]}, replicates=20)
    score = estimates(tables, "score")
    assert score.index.tolist() == [
        "uno_c",
        "harrell_c",
        "auc",
        "observed",
        "flagged",
        "flagged_total",
        "fpr",
        "fnr",
        "ppv",
        "npv",
    ]
    assert score.tolist() == pytest.approx(estimates(tables)[score.index].tolist())
    assert set(tables["contrasts"].metric) == {"uno_c", "harrell_c", "auc", "spearman"}
    assert set(tables["calibration_groups"].model) == {"true"}


def test_kappa_and_categorical_nri_by_hand():
    records = pd.DataFrame(
        {"status": [1, 1, 0, 0, 0], "old": [0.5, 0.1, 0.5, 0.5, 0.1], "new": [0.6, 0.6, 0.2, 0.6, 0.2]}
    )
    table = evaluate(records, ["old", "new"], 1, time=None, categories=[0.3], replicates=0)["contrasts"]
    values = table.set_index("metric").estimate
    assert values.kappa == pytest.approx((3 / 5 - 13 / 25) / (1 - 13 / 25))
    assert (values.categorical_nri_events, values.categorical_nri_nonevents) == pytest.approx((1 / 2, 1 / 3))
    assert values.nri == pytest.approx(1 + (1 - 2) / 3)


def test_spearmans_one_step_error_matches_resampling():
    records = RECORDS[:400].round(2)
    table = evaluate(records, ["true", "noisy"], 10, metrics=["spearman"], detail=False)["contrasts"]
    resamples = (records.sample(frac=1, replace=True, random_state=seed) for seed in range(500))
    exact = np.std([rows.true.rank().corr(rows.noisy.rank()) for rows in resamples])
    assert table.se[0] == pytest.approx(exact, rel=0.1)


def test_many_groups_get_no_curves_and_only_the_reference_model_as_a_comparator():
    records = RECORDS.assign(clinic=RECORDS.person % 61, third=RECORDS.true / 2)
    tables = evaluate(
        records, ["true", "noisy", "third"], 10, subgroups=["clinic"], metrics=["auc"], contrasts="all", replicates=10
    )
    assert tables["metrics"].subgroup.nunique() == 62
    assert set(tables["calibration_groups"].subgroup) == {"all"}
    assert set(contrasts(tables, "model").query("subgroup != 'all'").versus_model) == {"true"}


def test_two_events_that_cancel_within_a_stratum_are_no_finding():
    person = np.arange(1200)
    records = pd.DataFrame({"status": person < 60, "cluster": person % 2, "stratum": person // 2 % 15})
    records["old"] = np.where(person % 4 < 2, 0.05, 0.3)
    records["new"] = records.old.mask(person < 2, 0.3)
    design = {"time": None, "cluster": "cluster", "stratum": "stratum"}
    tables = evaluate(records, ["old", "new"], 10, thresholds=[0.1], detail=False, **design)
    rows = contrasts(tables, "model").set_index("metric").loc[["fnr", "categorical_nri_events", "categorical_nri"]]
    assert rows.estimate.tolist() == pytest.approx([-2 / 60, 2 / 60, 2 / 60])
    assert rows.se.tolist() == pytest.approx([np.sqrt(2 - 4 / 60) / 60] * 3, rel=0.1)
    assert (rows.p > 0.1).all()
