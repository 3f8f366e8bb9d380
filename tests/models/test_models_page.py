import yaml
from docs_helpers import example
from models_helpers import people
from publish_helpers import Run, row
from pytest import approx


def test_the_examples_of_fine_gray_strata_and_shrinkage(tmp_path):
    blocks = [
        example("docs/models.md", "# Fine-Gray"),
        example("docs/models.md", "# Each sex"),
        example("docs/models.md", "# Shrinkage"),
    ]
    models = {name: model for block in blocks for name, model in yaml.safe_load(block)["models"].items()}
    rows = people(1500, death_rate=0.02, event_rate=0.03)
    rows = rows.rename(columns={"_person": "MRN", "_time": "time", "_status": "status"}).drop(columns="_weight")
    outcome = {"time": "time", "unit": "years", "status": "status", "event": [1], "competing": [2]}
    mapping = {"variables": {name: name for name in ["age", "sex", "race", "sbp"]}, "outcomes": {"stroke": outcome}}
    study = Run(tmp_path, rows, mapping, models=models, design={"kind": "split"})
    for name in models:
        expected, auc = (row(study["metrics"], model=name, subgroup="all", metric=one) for one in ("expected", "auc"))
        assert expected.estimate == approx(rows.true_risk.mean(), rel=0.12)
        assert auc.estimate > 0.6
