import pytest
from workflow_helpers import COX, REPOSITORY, VENDOR, write_study

from cohortrisk.errors import InputError
from cohortrisk.study.load import load_study

SPLIT = {"kind": "split"}


def study_with(folder, **keys):
    return load_study(write_study(folder, **keys)).study


def test_the_ladder_reuses_models_that_the_study_has(tmp_path):
    models = {"cox": COX, "reset": {"kind": "recalibrated", "model": "cox", "label": "Reset"}}
    ladder = study_with(tmp_path, design=SPLIT, models=models, repairs={"model": "cox"}).ladder
    assert {step: name for step, (name, _) in ladder.items()} == {
        "none": "cox",
        "level": "reset",
        "slope": "repair.slope",
        "level_by_group": "repair.level_by_group",
        "slope_by_group": "repair.slope_by_group",
    }
    assert ladder["slope_by_group"][1].inputs() == ["age", "sex", "sbp", "race"]


def test_a_score_starts_at_the_slope_and_has_nothing_to_refit(tmp_path):
    models = {"vendor": VENDOR | {"scale": "score"}}
    study = study_with(tmp_path, design=SPLIT, models=models, repairs={"model": "vendor"})
    assert list(study.ladder) == ["slope", "slope_by_group"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"repairs": {"model": "vendor"}}, "the design `as_is` has none"),
        ({"repairs": {"model": "vendr"}, "design": SPLIT}, "Unknown model 'vendr'"),
        ({"repairs": {"model": "vendor", "by": "sex"}, "design": SPLIT}, r"Add \[sex\] there"),
        ({"case_mix": True}, "cannot stand for case mix"),
        ({"case_mix": {"variables": ["age", "vendor_risk"]}}, "cannot stand for case mix"),
        ({"case_mix": {"variables": "agee"}}, "Unknown variable 'agee'"),
        ({"case_mix": {"variables": "age"}, "subgroups": []}, "no `subgroups`"),
    ],
)
def test_a_question_that_cannot_be_answered_is_refused_with_the_remedy(tmp_path, keys, message):
    with pytest.raises(InputError, match=message):
        study_with(tmp_path, **keys)


def test_stroke_revisited_departs_from_no_default():
    study = load_study(REPOSITORY / "config" / "studies" / "stroke_revisited.yaml").study
    assert (study.departures.sentences(), study.imputation.method) == ([], "conditional")
    assert not any(model.departures() for model in study.models.values())
    assert len(study.ladder) == 6
