"""A reader undoes the rounding of counts from weighted means, and subtracts to find the one person who is left over."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from publish_helpers import Run, patients, row

HIDING_PLACES = {
    "site": ({"site": "lone"}, {"sites": "site"}, ["site=east", "site=west"]),
    "unknown": ({"race": None}, {"subgroups": [["sex"], ["race"], ["race", "sex"]]}, ["race=white", "race=black"]),
    "period": ({"seen": "2021-06-01"}, {"monitor": {"date": "seen", "every": "year"}}, ["period=2019", "period=2020"]),
}


@pytest.fixture(scope="module", params=list(product(HIDING_PLACES, ["plain", "censored", "weighted"])), ids="-".join)
def case(request, tmp_path_factory):
    place, kind = request.param
    own, keys, others = HIDING_PLACES[place]
    people = patients(603 if kind == "censored" else 1203, seed=len(place), censored=0.3 * (kind != "plain"))
    people = people.assign(seen=np.resize(["2019-06-01", "2020-06-01"], len(people)), w=1 + people.index % 3)
    people.loc[0, [*own, "risk_a", "status", "time"]] = *own.values(), 0.4, 1, 2.0
    variables = {name: name for name in ("race", "sex", "site", "age", "risk_a", "risk_b")}
    mapping = {"variables": variables | {"seen": {"from": "seen", "type": "date"}}}
    mapping |= {"weight": "w"} if kind == "weighted" else {}
    return Run(tmp_path_factory.mktemp("averages"), people, mapping, **{"subgroups": [["sex"]]} | keys), others


def shown_range(metrics, subgroup, metric):
    found = row(
        metrics, subgroup=subgroup, model="a", metric=metric, **{"threshold": 0.15} if metric == "flagged" else {}
    )
    if found.status == "bounded":
        return np.array([found.at_least, found.at_most])
    return found.estimate + np.array([-0.5, 0.5]) * 10.0 ** -(9 if pd.isna(found.decimals) else found.decimals)


def true(run, subgroup, metric):
    return row(run.true["metrics"], subgroup=subgroup, model="a", metric=metric)


@pytest.mark.parametrize("metric", ["expected", "observed", "brier", "flagged"])
def test_the_weighted_mean_of_the_sexes_does_not_undo_the_rounding_of_their_counts(case, metric):
    run, _ = case
    whole, women, men = (shown_range(run["metrics"], key, metric) for key in ("all", "sex=female", "sex=male"))
    counts = (row(run["metrics"], subgroup=key, model="a", metric="auc").n for key in ("sex=female", "sex=male"))
    possible = set()
    for female, male in product(*(range(int(count) - 2, int(count) + 3) for count in counts)):
        low, high = (female * women + male * men) / (female + male)
        if low <= whole[1] and high >= whole[0]:
            possible.add(female + male)
    assert len(possible) >= 5


@pytest.mark.parametrize("metric", ["expected", "observed", "flagged", "oe_ratio"])
def test_even_with_exact_counts_the_one_left_over_could_have_any_value(case, metric):
    run, others = case
    sizes = {key: true(run, key, "expected").n for key in ("all", *others)}
    if metric == "oe_ratio":
        sizes = {key: size * true(run, key, "expected").estimate for key, size in sizes.items()}
    doubt = sum(size * np.ptp(shown_range(run["metrics"], key, metric)) for key, size in sizes.items())
    assert doubt >= 1.5


def test_their_age_does_not_follow_from_the_means_and_no_key_gives_their_sex(case):
    run, others = case
    ages = run["characteristics"].query("population == 'all' and variable == 'age'").set_index("subgroup")
    step = 10.0 ** -max(len(f"{mean:g}".partition(".")[2]) for mean in ages["mean"][others])
    assert step * ages.known[others].sum() >= 2 * ages.sd["all"]
    assert "(withheld),sex" not in run.text() and "unknown,sex" not in run.text()
