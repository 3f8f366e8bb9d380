"""Missing inputs through the workflow's own jobs, with copies that it draws or that the files bring."""

import numpy as np
import pandas as pd
import pytest
import yaml
from docs_helpers import example
from publish_helpers import Run, patients, row
from pytest import approx

from cohortrisk.commands.check import check
from cohortrisk.errors import InputError

pytestmark = pytest.mark.ci

COPIES = {"method": "multiple", "copies": ".imp"}
COX = {"kind": "cox", "predictors": ["risk_a", "smoker", "education"]}
VENDOR = {"a": {"kind": "column", "column": "risk_a"}}


def incomplete(size=900):
    people, random = patients(size), np.random.default_rng(5)
    return people.assign(**{name: people[name].mask(random.random(size) < 0.3) for name in ("risk_a", "education")})


def long_format(people, count=3):
    """As mice writes it. The lowest risks stand in for the missing ones in the first copy, and so on."""
    fills = [
        {"risk_a": 0.05 * number, "education": ["college", "high_school"][number % 2]} for number in range(count + 1)
    ]
    return pd.concat((people.fillna(fill) if n else people).assign(**{".imp": n}) for n, fill in enumerate(fills))


def estimate(run, model, metric):
    return row(run.true["metrics"], subgroup="all", model=model, metric=metric).estimate


@pytest.mark.parametrize("method", ["conditional", "multiple"])
def test_everyone_is_scored_and_models_share_their_copies(tmp_path, method):
    people, rule = incomplete(), yaml.safe_load(example("docs/missing-inputs.md", "imputation:"))["imputation"]
    rule |= {"method": method, "draws": 4}
    models = {
        "one": COX,
        "same": COX | {"predictors": COX["predictors"][::-1]},
        "b": {"kind": "column", "column": "risk_b"},
    }
    run = Run(tmp_path, people, models=models, imputation=rule, design={"kind": "cross_validation", "folds": 2})
    scoring = row(run.true["scoring"], subgroup="all", model="one")
    assert (scoring.n, scoring.imputed) == (900, people.isna().any(axis=1).sum())
    assert estimate(run, "one", "oe_ratio") == approx(1, abs=0.04)
    one, same = (run.predictions[run.predictions.model == name].sort_values("record") for name in ("one", "same"))
    assert list(one.copies.notna()) == list(one.imputed & (method == "multiple"))
    if method == "multiple":
        assert np.stack(one.copies.dropna()) == approx(np.stack(same.copies.dropna()))
        by_copy = np.array([[risk] * 4 if own is None else own for risk, own in zip(one.risk, one.copies, strict=True)])
        errors = by_copy - people.status.to_numpy()[:, None]
        assert estimate(run, "one", "brier") == approx((errors**2).mean())
        assert "never a fit" in run.text()


@pytest.mark.parametrize("with_original", [True, False])
def test_supplied_copies_are_pooled_and_count_each_person_once(tmp_path, with_original):
    people = incomplete()
    long = long_format(people).sample(frac=1, random_state=0)
    long = long if with_original else long[long[".imp"] > 0]
    run = Run(tmp_path, long, {"keep": "age >= 45"}, models=VENDOR, imputation=COPIES, min_cell=1)
    kept, copies = people[people.age >= 45], long[(long.age >= 45) & (long[".imp"] > 0)]
    assert estimate(run, "a", "brier") == approx(((copies.risk_a - copies.status) ** 2).mean())
    assert row(run.true["missingness"], subgroup="all", variable="risk_a").missing == kept.risk_a.isna().sum()
    flow = run.true["flow"]
    assert flow.remaining.max() == len(kept)
    assert flow["count"][flow.step.str.startswith("Rows left out")].tolist() == [900 - len(kept)]


def test_statas_default_style_gives_the_results_of_the_long_form(tmp_path):
    people = incomplete()
    long = long_format(people)
    mlong = long[(long[".imp"] == 0) | np.tile(people.isna().any(axis=1), 4)]
    run, copies = Run(tmp_path, mlong, models=VENDOR, imputation=COPIES), long[long[".imp"] > 0]
    assert estimate(run, "a", "brier") == approx(((copies.risk_a - copies.status) ** 2).mean())


def test_a_skipped_question_stops_the_run_and_the_check(tmp_path):
    people = patients(900).assign(risk_c=lambda rows: rows.risk_b.where(rows.smoker == 1))
    settings = {"models": {"cox": {"kind": "cox", "predictors": ["age", "risk_c"]}}, "design": {"kind": "split"}}
    message = "north.csv, column 'risk_c': 'risk_c' is missing in all .* rows where smoker = 0.*`if_missing: 0`"
    with pytest.raises(InputError, match=message):
        Run(tmp_path, people, **settings)
    with pytest.raises(InputError, match=message):
        check(str(tmp_path / "study.yaml"), [])


def test_supplied_copies_serve_only_a_fit_that_holds_nobody_out(tmp_path):
    def coefficient(name, long, design):
        run = Run(tmp_path / name, long, models={"cox": COX}, imputation=COPIES | {"draws": 3}, design=design)
        return run.true["coefficients"].set_index("term").coefficient["risk_a"]

    people = incomplete()
    long = long_format(people)
    telling = long.assign(risk_a=long.risk_a + 0.2 * long.status * np.tile(people.risk_a.isna(), 4))
    split, everyone = {"kind": "split"}, {"kind": "cross_validation", "folds": 2}
    assert coefficient("a", telling, split) == coefficient("b", long, split)
    assert coefficient("c", telling, everyone) > 1.2 * coefficient("d", long, everyone)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda long: long[:-1], "Copy 3 and the first do not hold the same people"),
        (lambda long: long[long[".imp"] < 2], "It numbers 1 imputed copies"),
        (lambda long: long.replace({".imp": {3: "third"}}), "900 rows have no number of a copy"),
        (lambda long: long.assign(time=long.time + long[".imp"]), "a time of stroke that differs between the copies"),
    ],
)
def test_copies_that_do_not_match_are_refused(tmp_path, spoil, message):
    with pytest.raises(InputError, match=f"north.csv, column '.imp': .*{message}"):
        Run(tmp_path, spoil(long_format(incomplete())), models=VENDOR, imputation=COPIES)
