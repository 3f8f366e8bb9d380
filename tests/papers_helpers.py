"""Each paper's run worked out again from its records, with lifelines, scikit-survival, scikit-learn and numpy."""

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter, KaplanMeierFitter
from lifelines.utils import concordance_index
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sksurv.metrics import brier_score, cumulative_dynamic_auc
from sksurv.util import Surv
from workflow_helpers import one_row, read_metrics

OF_A_TERM = ["coefficient", "hazard_ratio", "uncentred", "uncentred_hazard_ratio"]


class Finished:
    """`people` has the scored records, with a column of risks for each model."""

    def __init__(self, folder, study):
        work = folder / "work" / study
        self.records, self.folds = (pd.read_parquet(work / f"{name}.parquet") for name in ("records", "folds"))
        keys = ["cohort", "id", "exam"]
        predictions = pd.read_parquet(work / "predictions.parquet").astype(dict.fromkeys([*keys, "model"], str))
        risks = predictions.pivot(index=keys, columns="model", values="risk").dropna(how="all")
        self.models = list(risks)
        self.people = self.records.astype(dict.fromkeys(keys, str)).join(risks, on=keys, how="inner")
        self.metrics, self.replication = (read_metrics(folder, study, name) for name in ("metrics", "replication"))

    def reported(self, model, metric, **keys):
        """Before any correction for optimism."""
        row = one_row(self.metrics, model=model, metric=metric, **keys)
        return row.estimate if np.isnan(row.apparent) else row.apparent

    def beside_paper(self, quantity, subgroup="all", **keys):
        table = self.replication.fillna({"level": "", "versus_model": "", "model": ""})
        keys |= {"quantity": quantity, "subgroup": subgroup}
        (row,) = table[(table[list(keys)] == pd.Series(keys)).all(axis=1)].itertuples()
        return row

    def without_counterpart(self):
        """But for coefficients, since a lasso need not select the paper's terms."""
        table = self.replication
        return table[table["note"].str.contains("no such value") & ~table["quantity"].isin(OF_A_TERM)]

    def held_out_folds(self):
        trains, is_scored = 1, 4
        for name in self.folds.columns.drop("main"):
            yield self.folds[name].to_numpy() == trains, self.folds[name].to_numpy() == is_scored


def cut_at(people, horizon):
    return people["_time"].clip(upper=horizon), (people["_status"] == 1) & (people["_time"] <= horizon)


def kaplan_meier(people, horizon):
    return 1 - KaplanMeierFitter().fit(*cut_at(people, horizon)).predict(horizon)


def survival_of(people, horizon):
    """Those who leave on the horizon's day have completed it."""
    time = people["_time"].where((people["_time"] < horizon) | (people["_status"] == 1), horizon + 1)
    return Surv.from_arrays(people["_status"] == 1, time)


def auc_of(people, model, horizon):
    outcome = survival_of(people, horizon)
    return cumulative_dynamic_auc(outcome, outcome, people[model].to_numpy(), [horizon])[0][0]


def check_timed_metrics(run, horizon, groups, models=None, **keys):
    """Under `censoring: marginal`, for everyone and for each `VARIABLE=LEVEL`."""
    everyone = run.people[run.people["cohort"] == keys["population"]] if keys else run.people
    for group in ["all", *groups]:
        people = everyone
        for name, _, level in (part.partition("=") for part in group.split(",") if part != "all"):
            people = people[people[name] == level]
        observed, outcome = kaplan_meier(people, horizon), survival_of(people, horizon)
        time, event = cut_at(people, horizon)
        for model in models or run.models:
            risk = people[model].to_numpy()
            expected = {
                "observed": observed,
                "expected": risk.mean(),
                "oe_ratio": observed / risk.mean(),
                "harrell_c": concordance_index(time, -risk, event),
                "auc": auc_of(people, model, horizon),
                "brier": brier_score(outcome, outcome, 1 - risk, [horizon])[1][0],
            }
            ours = {metric: run.reported(model, metric, subgroup=group, **keys) for metric in expected}
            assert ours == pytest.approx(expected, rel=1e-3), (group, model)


def check_mesa_race_free(run):
    check_timed_metrics(run, 10, ["race=black"])
    people = run.people
    for model, published in {"with_race": 14.70, "race_free": 6.73}.items():
        deciles = [part for _, part in people.groupby(pd.qcut(people[model], 10, labels=False))]
        while min(events := [cut_at(part, 10)[1].sum() for part in deciles]) < 5:
            thin = int(np.argmin(events))
            neighbour = min((at for at in (thin - 1, thin + 1) if 0 <= at < len(events)), key=events.__getitem__)
            first = min(thin, neighbour)
            deciles[first : first + 2] = [pd.concat(deciles[first : first + 2])]
        size, observed, expected = np.transpose([(len(d), kaplan_meier(d, 10), d[model].mean()) for d in deciles])
        statistic = np.sum(size * (observed - expected) ** 2 / (expected * (1 - expected)))
        row = run.beside_paper("nam_dagostino", model=model)
        assert (row.published, row.ours) == (published, pytest.approx(statistic, rel=0.02))

    for model in ("race_free", "race_free_no_cac"):
        plain = f"{model}_main_effects"
        row = run.beside_paper("auc", model=model, versus_model=plain, level="apparent")
        assert row.ours == pytest.approx(auc_of(people, model, 10) - auc_of(people, plain, 10), abs=1e-4)
        corrected = one_row(run.metrics, model=model, metric="auc")
        assert 0 < corrected.apparent - corrected.estimate < 0.05
    assert one_row(run.metrics, model="published_2015", metric="auc").estimate == run.reported("published_2015", "auc")


def check_recurrence_fairness(run):
    check_timed_metrics(run, 3, ["race=white", "race=hispanic"])
    people = run.people
    names = ["sex", "stage", "mucinous", "nodes", "t_stage", "site", "chemotherapy", "perineural_invasion"]
    trains, is_scored = next(run.held_out_folds())
    filled = people[names].fillna(people[names][trains].mode().iloc[0])
    terms = pd.get_dummies(filled, drop_first=True).astype(float)
    low, middle, high = np.quantile(people["age"][trains], [0.1, 0.5, 0.9]).round()
    cubes = [(people["age"] - knot).clip(lower=0) ** 3 for knot in (low, middle, high)]
    curve = cubes[0] - (cubes[1] * (high - low) - cubes[2] * (middle - low)) / (high - middle)
    terms = terms.assign(age=people["age"], curve=curve / (high - low) ** 2)
    terms = terms.loc[:, terms[trains].nunique() > 1]
    cox = CoxPHFitter().fit(terms.assign(time=people["_time"], event=people["_status"])[trains], "time", "event")
    risk = 1 - cox.predict_survival_function(terms[is_scored], times=[3]).iloc[0]
    np.testing.assert_allclose(people["neutral"][is_scored], risk, rtol=0.01)


def check_local_prevent(run):
    models = ["prevent", "prevent_mean", "prevent_slope", "prevent_adapted"]
    check_timed_metrics(run, 10, ["sex=male"], models)
    people = run.people
    assert len(people) == pytest.approx(0.4 * len(run.records), abs=2)
    assert people[models[1:]].mean().tolist() == pytest.approx([kaplan_meier(people, 10)] * 3, rel=1e-6)

    log_hazard = np.log(-np.log1p(-people[models]))
    time, event = cut_at(people, 10)
    cox = CoxPHFitter().fit(log_hazard[["prevent"]].assign(time=time, event=event), "time", "event")
    slope = np.polyfit(log_hazard["prevent"], log_hazard["prevent_slope"], 1)[0]
    assert slope == pytest.approx(cox.params_["prevent"], abs=1e-4)
    in_order = people.sort_values("prevent").groupby(["age", "sex"], observed=True)["prevent_adapted"]
    assert in_order.diff().min() >= -1e-12

    is_high, was_high = people["prevent_adapted"] >= 0.075, people["prevent_mean"] >= 0.075
    moved = {"n_up": is_high & ~was_high, "n_down": was_high & ~is_high, "n_reclassified": is_high != was_high}
    assert moved["n_reclassified"].sum() > 100
    for quantity, who in moved.items():
        assert run.beside_paper(quantity).ours == 5 * round(who.sum() / 5)
    for name in ("statin", "later_statin"):
        assert run.beside_paper("share", variable=name).ours == pytest.approx(people[name].mean(), abs=1e-3)
    assert people["later_statin"].any() and not (people["statin"] * people["later_statin"]).any()


def check_calcium(run):
    people = run.people
    has_any = people["cac"] > 0
    for model in run.models:
        assert run.reported(model, "auc") == pytest.approx(roc_auc_score(has_any, people[model]), abs=1e-4)

    numbers = people[["age", "total_cholesterol", "hdl", "sbp", "smoker", "diabetes", "bp_treatment"]]
    trains, is_scored = next(run.held_out_folds())
    numbers = numbers.fillna(numbers[trains].mode().iloc[0])
    main = pd.get_dummies(people[["sex", "race"]], drop_first=True).astype(float).join(numbers)
    main = (main - main.mean()).loc[:, main.nunique() > 1]
    races = [name for name in main if name.startswith("race")]
    model3 = {("bp_treatment", "sbp"), *((race, "sex_male") for race in races)}

    def with_all(names):
        return {(name, other) for name in names for other in main if other not in names}

    products_of = {
        "model3": model3,
        "by_race": model3 | with_all(races),
        "by_diabetes": model3 | with_all(["diabetes"]) | {("diabetes", race, "sex_male") for race in races},
        "by_sex": model3 | with_all(["sex_male"]),
    }
    for model, products in products_of.items():
        distinct = sorted({tuple(sorted(names)) for names in products})
        x = np.column_stack([main, *(main[list(names)].prod(axis=1) for names in distinct)])
        x = x / x.std(axis=0)
        fit = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-9).fit(x[trains], has_any[trains])
        np.testing.assert_allclose(people[model][is_scored], fit.predict_proba(x[is_scored])[:, 1], atol=1e-5)
        # The paper's C comes from other folds than the design's.
        row = run.beside_paper("cross_validated_c", model=model)
        assert row.ours == pytest.approx(roc_auc_score(has_any, people[model]), abs=0.01)


CHECKS = {
    "mesa_race_free": check_mesa_race_free,
    "recurrence_fairness": check_recurrence_fairness,
    "local_prevent": check_local_prevent,
    "calcium": check_calcium,
}
