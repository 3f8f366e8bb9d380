"""The pooled validation that psfmi's manual prints for `mivalext_lr`, on the first five of its imputed copies."""

import pandas as pd
import pytest
import yaml
from pytest import approx
from workflow_helpers import one_row, run_to_metrics

from cohortrisk.evaluate.evaluation import evaluate
from cohortrisk.sql import calculate

RISK = "1 / (1 + exp(10 + 0.35 * Gender - (Carrying > 1)::int + 0.04 * Function - 0.26 * Tampascale + 0.01 * Age))"
PRINTED = {
    "auc": (0.8551, 0.7854, 0.9048),
    "logistic_slope": (0.9818332, 0.6645742, 1.2990921),
    "logistic_joint_intercept": (-0.0788081, -0.4838591, 0.3262428),
    "logistic_intercept": (-0.0768418, -0.4836964, 0.3300127),
}


@pytest.fixture
def copies(shared):
    return pd.read_csv(shared / "data/references/psfmi_lbpmilr.csv").query("Impnr <= 5")


def assert_as_printed(metrics):
    for metric, (estimate, lower, upper) in PRINTED.items():
        ours = one_row(metrics, metric=metric)
        assert ours.n == 159
        assert ours.estimate == approx(estimate, abs=1e-4), metric
        # Its variances are from formulas, and ours from the bootstrap.
        assert [ours.lower, ours.upper] == approx([lower, upper], abs=0.1 * (upper - lower)), metric


def test_the_library_pools_as_psfmi_does(copies):
    risks = copies.join(calculate(copies, {"risk": RISK})).pivot(index="ID", columns="Impnr", values="risk")
    risks = risks.add_prefix("risk")
    people = risks.assign(status=copies.groupby("ID").Chronic.first())
    found = evaluate(people, {"model": list(risks)}, time=None, metrics=list(PRINTED), replicates=2000)
    assert_as_printed(found["metrics"])


@pytest.mark.slow
def test_a_study_pools_as_psfmi_does(copies, tmp_path):
    copies.to_csv(tmp_path / "back_pain.csv", index=False)
    mapping = {"file": "back_pain.csv", "id": "ID", "variables": {"risk": {"sql": RISK}}}
    study = {
        "cohorts": {"back_pain": mapping | {"outcomes": {"chronic": {"status": "Chronic", "event": [1]}}}},
        "outcome": "chronic",
        "imputation": {"method": "multiple", "copies": "Impnr"},
        "models": {"model": {"kind": "column", "column": "risk"}},
        "extra_metrics": list(PRINTED),
        "min_cell": 1,
    }
    (tmp_path / "psfmi.yaml").write_text(yaml.safe_dump(study))
    assert_as_printed(run_to_metrics(tmp_path / "psfmi.yaml"))
