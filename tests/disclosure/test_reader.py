"""A reader who knows who is in every set tries to work a small count out of real runs' results."""

import json
from decimal import Decimal
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from publish_helpers import patients, with_group, write_cohorts
from workflow_helpers import snakemake

from cohortrisk.files.schemas import TEXT, counts_in, file_of
from cohortrisk.files.tsv import read_tsv

pytestmark = pytest.mark.ci

KEYS = {"threshold", "horizon", "risk", "time", "risk_from", "risk_to", "group", "versus_group"}
ABOUT_DISCLOSURE = {"note", "status", "change_status", "highest", "lowest", "fold", "remedy", "rounded"}
SEEDS = [*range(4), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(4, 40))]


def awkward_study(folder, seed):
    """By turns it has a yes/no outcome or two horizons, repeated exams, a small group, and a few people unscored."""
    random = np.random.default_rng(seed)
    is_yes_no, has_repeats = seed % 2, seed // 2 % 2
    people = patients(int(random.integers(700, 4000)), seed, (0.6, 0.3, 0.1), censored=random.choice([0, 0, 0.3]))
    if seed % 3:
        people = with_group(people, int(random.integers(12, 50)), int(random.integers(1, 11)), race="other")
    people.loc[random.choice(len(people), random.choice([0, 2, 150]), replace=False), "risk_b"] = np.nan
    people["visit"] = 0
    if has_repeats:
        people = pd.concat([people, *(people[:40].assign(visit=visit) for visit in range(1, 4))])
    mapping = {"exam": "visit"} | ({"outcomes": {"stroke": {"status": "status"}}} if is_yes_no else {})
    models = {
        "a": {"kind": "column", "column": "risk_a" if is_yes_no else {10: "risk_a", 5: "risk_b"}},
        "b": {"kind": "column", "column": "risk_b"},
        "cox": {"kind": "cox", "predictors": ["risk_a", "race", "sex"]},
        "repaired": {"kind": "recalibrated", "model": "a"},
    }
    keys = {
        "models": models,
        "horizon": [] if is_yes_no else [10, 5],
        "design": {"kind": "cross_validation", "folds": 2},
    }
    keys |= {"subgroups": [["race"], ["sex"], ["race", "sex"]], "thresholds": [0.05, 0.2], "bootstrap": 50}
    return write_cohorts(folder, people, mapping, **keys)


@pytest.fixture(scope="module", params=SEEDS)
def run(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reader")
    snakemake(
        folder, awkward_study(folder, request.param), "results/study/metrics.tsv", "work/study/exact_tables/.finished"
    )
    return folder


def table_of(folder, name):
    return read_tsv(folder / "results/study" / file_of(name))


def test_every_printed_number_is_true_to_its_digits(run):
    # A total is rounded to 5 people, who have up to 10 records where exams are repeated.
    of_total = 5 if any(pd.read_csv(one)["visit"].any() for one in run.glob("*.csv")) else 2.5
    compared = 0
    for file in (run / "results/study").rglob("*.tsv"):
        if file.stem in ("disclosure", "tripod_ai", "model_notes", "risk_distribution"):
            continue
        shown, exact = read_tsv(file), read_tsv(run / "work/study/exact_tables" / file_of(file.stem))
        keys = [name for name in shown if name in (TEXT | KEYS) - ABOUT_DISCLOSURE]
        if file.stem in ("tuning", "effects"):
            keys.append("value")
        if file.stem == "findings":
            keys.remove("text")
            shown, exact = (
                table[~table.reason.isin(["note", "model_withheld", "coefficient_withheld"])]
                for table in (shown, exact)
            )
            # A caution's share is that of its rounded counts, which are compared below.
            of_counts = shown.dropna(subset="records")
            np.testing.assert_allclose(of_counts.estimate, of_counts.n / of_counts.records, atol=0.00051)
            shown = shown.assign(estimate=shown.estimate.mask(shown.records.notna()))
        both = shown[shown.status != "withheld"].merge(exact, on=keys, suffixes=("", "_true"), validate="1:1")
        assert len(both) == (shown.status != "withheld").sum(), file
        for name in shown.columns.difference([*keys, *TEXT, "at_least", "at_most", "decimals", "change_decimals"]):
            printed, true = both.dropna(subset=name)[[name, f"{name}_true"]].to_numpy(float).T
            digits = np.array(
                [-Decimal(f"{value:.10g}").as_tuple().exponent if np.isfinite(value) else 0 for value in printed]
            )
            allowed = 2 if name in counts_in(file.stem) else 0.5 * 10.0**-digits + 1e-9 * np.abs(true)
            if "metric" in both:
                allowed = np.where(both.dropna(subset=name).metric == "flagged_total", of_total, allowed)
            assert (np.abs(printed - true) <= allowed).all(), (file.stem, name)
            compared += len(printed)
        if len(bounded := both[both.status == "bounded"]) and file.stem != "findings":
            name = next(name for name in ("estimate", "observed", "share", "lost") if name in both)
            assert bounded[name].isna().all()
            assert bounded[f"{name}_true"].between(bounded.at_least - 1e-9, bounded.at_most + 1e-9).all(), file
    assert compared > 10_000


def test_no_small_count_is_shown(run):
    for file in (run / "results/study").rglob("*.tsv"):
        assert not read_tsv(file).filter(counts_in(file.stem)).stack().between(1, 10).any(), file


def test_no_small_count_follows_by_adding_and_subtracting(run):
    records = pd.read_parquet(run / "work/study/records.parquet")
    predictions = pd.read_parquet(run / "work/study/predictions.parquet").fillna({"horizon": 0})
    risks = {
        key: own.set_index("record").risk.sort_index().to_numpy()
        for key, own in predictions.groupby(["model", "horizon"])
    }
    events = {at: ((records._status == 1) & (records.get("_time", 0) <= at)).to_numpy() for _, at in risks}
    groups = {"all": np.ones(len(records), dtype=bool)}
    for key in list(json.loads((run / "results/study/study.json").read_text())["subgroups"])[1:]:
        if "range" not in key:
            groups[key] = np.all(
                [records[name] == level for name, level in (one.split("=") for one in key.split(","))], 0
            )

    known, cells = [], []
    metrics = table_of(run, "metrics").query("population == 'all'").fillna({"horizon": 0})
    for row in metrics.itertuples():
        risk, event = risks[row.model, row.horizon], events[row.horizon]
        members = groups[row.subgroup] & ~np.isnan(risk)
        flagged = members & (risk >= row.threshold)
        cells += [members & event, members & ~event, groups[row.subgroup] & np.isnan(risk)]
        cells += [side & outcome for side in (flagged, members & ~flagged) for outcome in (event, ~event)]
        known += [who for who, count in [(members, row.n), (members & event, row.events)] if count % 5 > 0]
        ratios = {
            "observed": (members & event, members),
            "flagged": (flagged, members),
            "fnr": (members & event & ~flagged, members & event),
            "fpr": (flagged & ~event, members & ~event),
            "ppv": (flagged & event, flagged),
            "npv": (members & ~flagged & ~event, members & ~flagged),
        }
        if row.metric in ratios and row.estimate == row.estimate:
            known += revealed(row, *ratios[row.metric])

    cells, known = (np.unique(sets, axis=0) if sets else np.zeros((0, len(records)), bool) for sets in (cells, known))
    nested = [one ^ other for one, other in combinations(known, 2) if (one <= other).all() or (other <= one).all()]
    secrets = [who for who in [*cells, *nested] if 0 < len(set(records._person.to_numpy()[who])) < 11]
    assert secrets
    basis = np.linalg.svd(known.astype(float), full_matrices=False) if len(known) else None
    span = basis.Vh[basis.S > 1e-8] if basis else known
    left = np.array(secrets, float) - np.array(secrets, float) @ span.T @ span
    assert np.linalg.norm(left, axis=1).min() > 1e-6


def revealed(row, part, whole):
    """The sets whose count is the same in every ratio that prints as this rate and has about the right denominator."""
    slack = 0.5 * 10.0 ** -(9 if np.isnan(row.decimals) else row.decimals) + 1e-12
    if abs(part.sum() / whole.sum() - row.estimate) > slack:
        return []
    near = product(*(range(max(least, who.sum() - 2), who.sum() + 3) for who, least in [(part, 0), (whole, 1)]))
    fitting = [pair for pair in near if abs(pair[0] / pair[1] - row.estimate) <= slack]
    return [who for who, counts in zip((part, whole), zip(*fitting, strict=True), strict=True) if len(set(counts)) == 1]


def test_one_option_writes_the_exact_report_into_work_alone(tmp_path):
    study = write_cohorts(tmp_path, with_group(patients(503), size=9, events=2, race="asian"))
    snakemake(tmp_path, study, config=["exact_report=true"])
    exact, shared = ((tmp_path / name / "report.html").read_text() for name in ("work/study/exact", "results/study"))
    assert "503 people" in exact and "These are exact results" in exact
    assert "505 people" in shared and "503" not in table_of(tmp_path, "flow").remaining.astype(str).tolist()
