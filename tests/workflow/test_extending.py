"""A metric or a kind of model takes one new file, and at most one line elsewhere."""

import shutil

import pytest
from workflow_helpers import REPOSITORY, VENDOR, clinic_patients, one_row, run_to_metrics, write_study

pytestmark = pytest.mark.ci

METRIC = """
def prepare(scored):
    return lambda block: {"mean_square": block.sums(scored.risk**2)[0] / block.total}
"""
CATALOG_LINE = '    Metric("accuracy", "mean_square", "mean_square", "Mean squared risk", "lower"),\n'
KIND = """
from typing import Literal

from cohortrisk.models.base import Model
from cohortrisk.models.equations.formulas import Expression
from cohortrisk.models.task import Fit


class ByAge(Model):
    kind: Literal["by_age"]

    def inputs(self):
        return ["age"]

    def fit(self, task):
        return Fit({10: Expression(form="expression", risk=f"age / {2 * task.train['age'].max()}")})

    def describe(self, target):
        return "Age over twice the highest."
"""


def test_a_new_metric_and_kind_reach_the_results(tmp_path):
    root = tmp_path / "copy"
    for folder in ("config", "envs", "profiles", "scripts", "src", "workflow"):
        shutil.copytree(REPOSITORY / folder, root / folder)
    shutil.copy(REPOSITORY / "Snakefile", root)
    package = root / "src/cohortrisk"
    (package / "models/kinds/by_age.py").write_text(KIND)
    (package / "metrics/measures/mean_square.py").write_text(METRIC)
    catalog = package / "metrics/catalog.py"
    catalog.write_text(catalog.read_text().replace("_METRICS = [\n", f"_METRICS = [\n{CATALOG_LINE}"))

    settings = {"models": {"vendor": VENDOR, "age": {"kind": "by_age"}}, "design": {"kind": "cross_validation"}}
    study = write_study(tmp_path / "run", **settings, min_cell=1)
    metrics = run_to_metrics(study, root=root, env={"PYTHONPATH": str(root / "src")})

    row = one_row(metrics, model="age", metric="mean_square")
    assert row.estimate == pytest.approx(((clinic_patients()["Age"] / 158) ** 2).mean())
    assert row.lower < row.estimate < row.upper
