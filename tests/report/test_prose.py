"""The manuscript's sentences on sites, time and repairs, which the other reports' studies do not raise."""

import re

import numpy as np
import pandas as pd
import pytest
from publish_helpers import Run, patients, row

from cohortrisk.report.methods_text import Methods
from cohortrisk.report.paper import groups
from cohortrisk.report.paper.abstract import abstract
from cohortrisk.report.paper.prose import Voice
from cohortrisk.report.results import Results


def told(topic, run):
    return ". ".join(one.text for paragraph in topic(Voice(Results(run.folder))) for one in paragraph)


@pytest.fixture(scope="module")
def drifting(tmp_path_factory):
    """From 2012 the model's risks are halved."""
    people = patients(4000).assign(site=lambda rows: [f"s{number % 5}" for number in range(len(rows))])
    year = np.random.default_rng(3).integers(2008, 2016, len(people))
    people["seen"] = pd.to_datetime(year.astype(str)).date
    people.loc[year >= 2012, "risk_a"] /= 2
    mapping = {"variables": {name: name for name in ("site", "seen", "risk_a")}}
    keys = {"sites": "site", "monitor": {"date": "seen", "every": "year"}, "subgroups": [], "bootstrap": 200}
    models = {"a": {"kind": "column", "column": "risk_a", "label": "Vendor model"}}
    return Run(tmp_path_factory.mktemp("drifting"), people, mapping, models=models, min_cell=1, **keys)


def test_sites_are_pooled_in_the_results_and_in_the_methods(drifting):
    pooled = drifting["pooled"].query("metric == 'oe_ratio'").iloc[0]
    text = told(groups.places, drifting)
    assert text.startswith("Over 5 sites, for the Vendor model") and f"pooled O/E {pooled.estimate:.2f} (95% CI" in text
    assert f"{pooled.prediction_lower:.2f} to {pooled.prediction_upper:.2f} for O/E" in text
    methods = Methods(Results(drifting.folder))
    assert "from the sites were pooled by random-effects" in " ".join(methods.paragraphs[Methods.ANALYSIS])
    assert any("Hartung" in entry for entry in methods.bibliography.entries)


def test_a_drift_is_dated_and_decides_the_conclusion(drifting):
    assert re.search(r"O/E went from [01]\.\d\d in 2008.*2011 to [12]\.\d\d in 2012", told(groups.periods, drifting))
    assert "worsened over time" in abstract(Voice(Results(drifting.folder)), [])["Conclusions"]


def test_a_repair_is_told_with_its_cost_and_multiple_imputation_is_no_departure(tmp_path):
    people = patients(3000).assign(risk_a=lambda rows: 1 - (1 - rows.risk_a) ** 2)
    keys = {"design": {"kind": "split", "train": 0.5}, "repairs": {"model": "a"}, "main_model": "a", "bootstrap": 200}
    run = Run(tmp_path, people, subgroups=[["sex"]], min_cell=1, imputation={"method": "multiple", "draws": 2}, **keys)
    before = row(run["metrics"], subgroup="all", model="a", metric="oe_ratio").estimate
    text = told(groups.repairs, run)
    assert f"Before any update of A, O/E was {before:.2f}" in text and "the share of cases missed from" in text
    assert "A overestimated risk in this population" in abstract(Voice(Results(run.folder)), [])["Conclusions"]
    assert run.document("study")["departures"] == []
