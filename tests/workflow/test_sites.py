"""`sites` and `cohortrisk pool`, through the workflow's own jobs."""

import shutil

import numpy as np
import pandas as pd
import pytest
import yaml
from docs_helpers import commands_in, example
from publish_helpers import Run, patients, row, rows, with_group
from workflow_helpers import cohortrisk

from cohortrisk.commands.pool import pool
from cohortrisk.errors import InputError
from cohortrisk.files.tsv import read_tsv
from cohortrisk.metrics.random_effects import random_effects
from cohortrisk.report.results import Results
from cohortrisk.report.sections import sites as section
from cohortrisk.report.sent_results import check_comparable, read_folders

LEVELS = {"north": 0.7, "south": 1.0, "east": 1.4}
LIMITS = ["estimate", "lower", "upper", "prediction_lower", "prediction_upper"]
SITES = yaml.safe_load(example("docs/sites.md", "sites:")) | {"variables": {"hospital": "site"}}
ONE_MODEL = {"models": {"a": {"kind": "column", "column": "risk_a"}}}


def hospitals(size=6000):
    """Model a's true O/E at each site is in LEVELS."""
    people, random = patients(size), np.random.default_rng(1)
    people["site"] = random.choice(list(LEVELS), size)
    status = random.random(size) < people.risk_a * people.site.map(LEVELS)
    return people.assign(status=status.astype(int), time=np.where(status, random.uniform(1, 9, size).round(2), 11))


def pooled_row(table, metric, subgroup="all", model="a"):
    (found,) = table[(table.metric == metric) & (table.subgroup == subgroup) & (table.model == model)].itertuples()
    return found


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return Run(tmp_path_factory.mktemp("sites"), hospitals(), **SITES, bootstrap=200, min_cell=1)


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    home = tmp_path_factory.mktemp("folders")
    for name, own in hospitals().groupby("site"):
        shutil.copytree(Run(home / f"run_{name}", own, bootstrap=200).folder, home / name)
    return home


def test_each_site_is_estimated_and_pooled_and_no_two_are_contrasted(study):
    people, found = (
        hospitals(),
        [row(study["metrics"], subgroup=f"hospital={name}", model="a", metric="oe_ratio") for name in LEVELS],
    )
    by_hand = people.groupby("site").status.sum() / people.groupby("site").risk_a.sum()
    assert [one.estimate for one in found] == pytest.approx(by_hand[list(LEVELS)].tolist())
    logs, variances = np.array([(np.log(one.estimate), (one.se / one.estimate) ** 2) for one in found]).T
    pooled = pooled_row(study["pooled"], "oe_ratio")
    assert [getattr(pooled, name) for name in LIMITS] == pytest.approx(
        np.exp(random_effects(logs, variances)[:5]), 1e-5
    )
    assert (pooled.sites, pooled.tau) == (3, pytest.approx(0.35, abs=0.1))
    assert not study["contrasts"].subgroup.str.contains("hospital").any()
    assert list(study.document("study")["subgroupings"]) == ["all", "race"]
    without = study["without_site"].query("site == 'east' and model == 'a' and metric == 'oe_ratio'").iloc[0]
    assert without.estimate == pytest.approx(np.exp(random_effects(logs[:2], variances[:2]).estimate), 1e-5)


def test_subgroups_and_their_gaps_are_pooled_within_sites(study):
    people = hospitals().groupby(["race", "site"])
    ratios = people.status.sum() / people.risk_a.sum()
    gap = pooled_row(study["pooled"], "oe_ratio_gap", "race=black")
    assert (gap.versus_subgroup, gap.sites) == ("race=white", 3)
    assert gap.estimate == pytest.approx((ratios["black"] - ratios["white"]).mean(), abs=0.01)
    black = pooled_row(study["pooled"], "oe_ratio", "race=black")
    assert black.estimate == pytest.approx(np.exp(np.log(ratios["black"]).mean()), abs=0.03)


def test_the_manuals_command_gives_what_one_study_does(study, folders):
    ((_, *words),) = commands_in(example("docs/sites.md", "cohortrisk pool"))
    cohortrisk(*words, cwd=folders)
    pooled = read_tsv(folders / "pooled" / "pooled.tsv")
    for metric, subgroup in [("oe_ratio", "all"), ("uno_c", "all"), ("flagged", "all"), ("oe_ratio_gap", "race=black")]:
        ours, theirs = (pooled_row(table, metric, subgroup) for table in (pooled, study["pooled"]))
        assert (ours.estimate, ours.sites) == pytest.approx((theirs.estimate, 3), abs=0.005)
    page = (folders / "pooled" / "report.html").read_text()
    assert f"O/E {pooled_row(pooled, 'oe_ratio').estimate:.2f}" in page
    assert str(folders) not in page


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"horizon": 5}, "the horizon is 10 years in the first, and 5 years in the second"),
        ({"simulated": True}, "real in the first, and simulated in the second"),
        ({"models": {"a": {"kind": "column", "column": "risk_b"}}}, "the model 'a'.* is defined differently"),
        ({"models": {"c": {"kind": "column", "column": "risk_a"}}}, "No model has the same name"),
        ({"bootstrap": 0}, "has no standard errors"),
    ],
)
def test_folders_that_differ_are_refused(folders, tmp_path, changes, reason):
    other = Run(tmp_path, patients(400), **changes).folder
    with pytest.raises(InputError, match=reason):
        pool([folders / "north", other], tmp_path / "pooled")
    assert not (tmp_path / "pooled").exists()


@pytest.mark.parametrize(
    ("first", "second"), [("age * 1000 < 50000", "age * 1000 < 70000"), ("age * 1000 < 50001", "age * 1000 < 70001")]
)
def test_a_definition_is_compared_even_where_its_values_are_withheld(tmp_path, first, second):
    def sent(name, seed, text):
        keys = {"variables": {"young": text}, "subgroups": [["young"]]}
        return Run(tmp_path / name, patients(900, seed), **ONE_MODEL, **keys).folder

    north, like_north, south = sent("north", 1, first), sent("east", 2, first), sent("south", 3, second)
    with pytest.raises(InputError, match="'young' is derived differently"):
        pool([north, south], tmp_path / "pooled")
    check_comparable(read_folders([north, like_north]))
    assert "50001" not in (north / "provenance.json").read_text()


def test_a_site_counts_once_and_nothing_of_the_users_is_replaced(folders, tmp_path):
    north, south, copy = folders / "north", folders / "south", shutil.copytree(folders / "north", tmp_path / "copy")
    (tmp_path / "pooled.tsv").write_text("mine")
    for given, output, reason in [
        ([north, south / ".." / "north"], tmp_path / "new", "the same folder"),
        ([north, copy], tmp_path / "new", "the same people"),
        ([north, tmp_path], tmp_path / "new", "is not a study's results"),
        ([north, south], copy, "holds a study's results"),
        ([north, south], tmp_path, "was not written by cohortrisk"),
    ]:
        with pytest.raises(InputError, match=reason):
            pool(given, output)
    assert (tmp_path / "pooled.tsv").read_text() == "mine"
    (copy / "metrics.tsv").write_text("site\tauc\nnorth\t0.7\n")
    with pytest.raises(InputError, match=r"metrics\.tsv cannot be read"):
        pool([south, copy], tmp_path / "new")


def test_one_small_site_is_withheld_and_reaches_neither_the_pool_nor_exact_totals(tmp_path):
    people = with_group(hospitals(3000), 60, 3, site="tiny")
    people.loc[people.index[-4:], "site"] = "secret_clinic"
    run = Run(tmp_path, people, **SITES, **ONE_MODEL)
    assert set(rows(run["metrics"], subgroup="hospital=tiny").status) == {"withheld"}
    assert "secret_clinic" not in run.text()
    assert not (run["subgroups"][["n", "events"]].dropna() % 5).any(axis=None)
    assert (pooled_row(run["pooled"], "oe_ratio").sites, pooled_row(run.true["pooled"], "oe_ratio").sites) == (3, 5)


def test_many_small_sites_are_withheld_and_still_pooled_without_bias(tmp_path):
    people = patients(3000).assign(site=[f"<b>{number % 100}" for number in range(3000)])
    run = Run(tmp_path, people, **SITES, **ONE_MODEL, subgroups=[])
    pooled = pooled_row(run["pooled"], "oe_ratio")
    assert (rows(run["metrics"], metric="oe_ratio").status == "withheld").sum() > 90
    assert (pooled.sites, pooled.status, pooled.decimals) == (100, "ok", 2)
    assert pooled.estimate == pytest.approx(people.status.sum() / people.risk_a.sum(), abs=0.02)
    blocks = {block.name: block for block in section.blocks(Results(run.folder))}
    assert len(blocks["each_site"].rows) == 100
    assert blocks["sites"].draw().get_figheight() < 8


def test_a_site_whose_follow_up_ends_early_is_named_and_left_out(tmp_path):
    people = hospitals(2000)
    is_short = (people.site == "east") & (people.time > 4)
    people = people.assign(time=people.time.mask(is_short, 4), status=people.status.mask(is_short, 0))
    run = Run(tmp_path, people, **SITES, **ONE_MODEL, subgroups=[["hospital", "sex"]], min_cell=1)
    assert row(run["findings"], reason="unassessed").subgroup == "hospital=east"
    assert row(run["metrics"], subgroup="all", metric="oe_ratio").n == (people.site != "east").sum()
    assert (pooled_row(run["pooled"], "oe_ratio").sites, set(run["pooled"].subgroup)) == (2, {"all"})


def test_no_site_is_scored_by_a_fit_that_saw_its_people(tmp_path):
    design = yaml.safe_load(example("docs/sites.md", "design:"))
    models = {"models": ONE_MODEL["models"] | {"cox": {"kind": "cox", "predictors": ["age", "risk_b"]}}}
    people = hospitals(1500)
    changed = people.assign(status=people.status.mask(people.site == "east", people.status * (people.age > 60)))
    risks = [
        Run(tmp_path / name, one, **SITES, **design, **models).predictions.pivot(
            index="id", columns="model", values="risk"
        )
        for name, one in {"first": people, "second": changed}.items()
    ]
    is_east = (people.site == "east").to_numpy()
    assert risks[0].cox[is_east].tolist() == pytest.approx(risks[1].cox[is_east].tolist())
    assert (risks[0].cox != risks[1].cox)[~is_east].all()
    assert risks[0].a.tolist() == people.risk_a.tolist()


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"sites": "clinic"}, "sites: Unknown variable 'clinic'"),
        ({"sites": "id"}, "would then name people"),
        ({"sites": "cohort"}, "has 1 value among the eligible records"),
        ({"sites": "risk_a"}, "must have 2 to 1,000"),
        ({"sites": "site", "bootstrap": 0}, "needs each site's standard errors"),
    ],
)
def test_unusable_sites_are_refused(tmp_path, changes, reason):
    with pytest.raises(InputError, match=reason):
        Run(tmp_path, patients(1500), **changes)


@pytest.mark.ci
def test_gusto_pools_alike_as_one_study_and_as_sixteen_folders(shared, tmp_path):
    gusto = pd.read_csv(shared / "data/references/predtools_gusto.csv.gz")
    terms = [gusto.sex == "female", gusto.age, gusto.hyp, gusto.htn, gusto.hrt, gusto.pmi == "yes", gusto.ste]
    linear = np.dot([0.297613, 0.079245, 1.34995, 0.150241, 0.750254, 0.601859, 0.148409], np.array(terms, float))
    people = pd.DataFrame(
        {"MRN": gusto.index, "cohort": "gusto", "site": gusto.regl, "sex": gusto.sex, "died": gusto.day30}
    )
    people["risk_a"] = 1 / (1 + np.exp(9.34891 - linear))
    mapping = {"outcomes": {"stroke": {"status": "died", "event": [1]}}}
    settings = ONE_MODEL | {"horizon": [], "subgroups": [["sex"]], "bootstrap": 1000}
    whole = Run(tmp_path / "whole", people, mapping, sites="site", **settings)["pooled"]
    sent = [Run(tmp_path / f"region_{name}", own, mapping, **settings).folder for name, own in people.groupby("site")]
    pool(sent, tmp_path / "pooled")
    pooled = read_tsv(tmp_path / "pooled" / "pooled.tsv")
    for metric in ("auc", "oe_ratio", "calibration_slope"):
        for name, subgroup in [(metric, "all"), (metric, "sex=female"), (f"{metric}_gap", "sex=female")]:
            one, other = (pooled_row(table, name, subgroup) for table in (whole, pooled))
            assert one.sites == other.sites == 16
            assert [getattr(one, at) for at in LIMITS[:3]] == pytest.approx(
                [getattr(other, at) for at in LIMITS[:3]], abs=0.005
            )
            assert one.prediction_upper == pytest.approx(other.prediction_upper, abs=0.02)
