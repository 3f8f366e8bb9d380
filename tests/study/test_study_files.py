import subprocess
import sys

import pytest
import yaml
from workflow_helpers import COX, VENDOR, clinic_mapping, write_study

from cohortrisk.cohorts.mapping import Mapping
from cohortrisk.config.shipped import shipped_files
from cohortrisk.errors import InputError
from cohortrisk.study.load import load_study
from cohortrisk.workflow.plan import make_plan

SPLIT = {"kind": "split"}


def mapping_with(**variables):
    mapping = clinic_mapping()
    return {"clinic": mapping | {"variables": mapping["variables"] | variables}}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"bootstraps": 10}, "Unknown key 'bootstraps'. Did you mean 'bootstrap'?"),
        ({"design": {"kind": "externl"}}, "design: Unknown value 'externl'. Did you mean 'external'?"),
        ({"design": {"kind": "split", "trian": 0.5}}, "Did you mean 'train'?"),
        ({"design": {"kind": "split", "train": 0.5, "test": 0.4}}, "must add up to 1"),
        ({"design": {"kind": "external", "train": ["clinic"], "test": ["clinc"]}}, "Did you mean 'clinic'?"),
        ({"design": {"kind": "external", "train": "clinic", "test": "clinic"}}, "under both `train` and `test`"),
        ({"design": {"kind": "leave_one_cohort_out"}}, "at least two cohorts"),
        ({"models": {"m": {"kind": "forrest"}}}, "Did you mean 'forest'?"),
        ({"models": {"m": {"kind": "equation", "equation": "pcee"}}}, "Did you mean 'pce'?"),
        ({"models": {"m": {"kind": "equation", "equation": "pce"}}}, "needs the variable 'hdl'"),
        ({"models": {"m": {"kind": "equation", "equation": "pce"}}, "horizon": 5}, "the study's horizon is 5"),
        ({"models": {"m": {"kind": "column", "column": "vendor"}}}, "Did you mean 'vendor_risk'?"),
        ({"models": {"m": COX}}, "`as_is` has nobody to fit it to"),
        ({"models": {"m": {"kind": "recalibrated", "model": "m"}}}, "in a circle"),
        ({"models": {"vendor": VENDOR, "m": {"kind": "recalibrated", "model": "vendr"}}}, "Did you mean 'vendor'?"),
        ({"models": {"../m": VENDOR}}, "'../m' cannot be a name"),
        ({"cohorts": {"aric": "arik"}}, "Did you mean 'aric'?"),
        ({"cohorts": {"all": clinic_mapping()}}, "cannot be called 'all'"),
        ({"outcome": "ascdv"}, "Did you mean 'ascvd'?"),
        ({"subgroups": [["rase"]]}, "Did you mean 'race'?"),
        ({"subgroups": [["id"]]}, "results would then name people"),
        ({"variables": {"initial": "left(id, 9)"}, "subgroups": [["initial"]]}, "results would then name people"),
        ({"variables": {"old": {"sql": "age", "cut": [60, 50]}}}, "must rise"),
        ({"eligibility": ["agee > 40"]}, "Did you mean 'age'?"),
        ({"thresholds": [7.5]}, "Write a risk of 7.5% as 0.075"),
        ({"horizon": "ten years"}, "not a length of time"),
        ({"horizon": "FILL_IN"}, "horizon: Replace FILL_IN"),
        ({"bootstrap": 10**9}, "bootstrap: It should be less than or equal to 20000"),
        ({"extra_metrics": ["logistic_slop"]}, "Did you mean 'logistic_slope'?"),
        (
            {"cohorts": mapping_with(stay="fu_days"), "design": SPLIT, "models": {"m": COX | {"predictors": ["stay"]}}},
            "(patients.csv, column 'fu_days') is, in every row, a part of the outcome",
        ),
    ],
)
def test_a_mistake_is_named_with_its_file_and_remedy(tmp_path, changes, message):
    with pytest.raises(InputError) as refusal:
        load_study(write_study(tmp_path, **changes))
    assert message in str(refusal.value)
    assert all("clinic.yaml" in problem for problem in refusal.value.problems)


@pytest.mark.parametrize(("given", "years"), [(10, 10), ("30 days", 30 / 365.25), ({"months": 6}, 0.5), ("1 Year", 1)])
def test_a_horizon_may_have_a_unit(tmp_path, given, years):
    assert load_study(write_study(tmp_path, horizon=given)).study.horizon == [years]


def test_a_predictor_may_be_named_as_a_word_of_sql(tmp_path):
    changes = {"cohorts": mapping_with(select="SBP"), "models": {"m": COX | {"predictors": ["select"]}}}
    assert load_study(write_study(tmp_path, design=SPLIT, **changes)).study.models["m"].inputs() == ["select"]


def test_paths_are_relative_to_the_file_that_names_them(tmp_path):
    (tmp_path / "mappings").mkdir()
    (tmp_path / "mappings" / "clinic.yaml").write_text(yaml.safe_dump(clinic_mapping("../patients.csv")))
    study = load_study(write_study(tmp_path, cohorts={"clinic": "mappings/clinic.yaml"})).study
    assert study.cohorts["clinic"].file == [tmp_path / "patients.csv"]


def test_a_study_that_extends_another_overrides_its_keys_and_may_keep_its_models(tmp_path):
    repaired = {"kind": "recalibrated", "model": "vendor"}
    write_study(tmp_path, design=SPLIT, models={"vendor": VENDOR, "refit": COX, "repaired": repaired})
    changes = {
        "extends": "clinic.yaml",
        "subgroups": None,
        "models": {"vendor": VENDOR | {"scale": "percent"}, "repaired": "inherit"},
    }
    (tmp_path / "again.yaml").write_text(yaml.safe_dump(changes, sort_keys=False))
    study = load_study(tmp_path / "again.yaml").study
    assert (list(study.models), study.subgroups, study.bootstrap) == (["vendor", "repaired"], [], 100)
    assert study.models["repaired"].model.scale == "percent"


def test_a_study_that_extends_another_may_keep_one_of_its_cohorts(tmp_path):
    first = load_study(write_study(tmp_path)).study
    cohorts = {"clinic": "inherit", "other": clinic_mapping()}
    (tmp_path / "again.yaml").write_text(yaml.safe_dump({"extends": "clinic.yaml", "cohorts": cohorts}))
    study = load_study(tmp_path / "again.yaml").study
    assert (list(study.cohorts), study.cohorts["clinic"]) == (["clinic", "other"], first.cohorts["clinic"])
    (tmp_path / "again.yaml").write_text(yaml.safe_dump({"extends": "clinic.yaml", "cohorts": {"clinics": "inherit"}}))
    with pytest.raises(InputError, match=r"has no cohort 'clinics'\. Did you mean 'clinic'"):
        load_study(tmp_path / "again.yaml")


@pytest.mark.parametrize("name", shipped_files("studies"))
def test_every_shipped_study_is_valid_and_only_nhanes_is_real(name):
    planned = make_plan({"studies": name}).studies[name]
    assert planned.is_simulated == ("nhanes" not in planned.cohorts)


def test_a_users_study_has_its_own_cohorts_alone(tmp_path):
    plan = make_plan({"studies": str(write_study(tmp_path)), "data": {"aric": "secure/aric"}})
    assert [cohort.name for cohort in plan.cohorts.values()] == ["clinic"]
    assert not plan.studies["clinic"].is_simulated


def test_studies_share_a_cohort_only_if_it_is_the_same(tmp_path):
    files = [
        write_study(tmp_path / "ann", "first"),
        write_study(tmp_path / "ann", "second"),
        write_study(tmp_path / "bo"),
    ]
    first, second, other = (
        s.cohorts["clinic"].key for s in make_plan({"studies": list(map(str, files))}).studies.values()
    )
    assert first == second != other
    real = dict.fromkeys(["framingham", "aric", "mesa", "regards"], str(tmp_path))
    assert (
        make_plan({"studies": "stroke"})
        .cohorts.keys()
        .isdisjoint(make_plan({"studies": "stroke", "data": real}).cohorts)
    )


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"studies": "strok"}, "Did you mean 'stroke'"),
        ({"studies": "absent.yaml"}, "absent.yaml does not exist"),
        ({"studies": "stroke", "dta": {}}, "Did you mean 'data'"),
        ({"studies": "stroke", "data": {"arik": "."}}, "Did you mean 'aric'"),
        ({"studies": "stroke", "data": {"aric": "."}}, "real files for aric but not for framingham, mesa, regards"),
    ],
)
def test_a_mistake_in_the_config_is_refused(config, message):
    with pytest.raises(InputError, match=message):
        make_plan(config)


def test_two_files_of_one_name_cannot_run_together(tmp_path):
    with pytest.raises(InputError, match="would both write results/clinic"):
        make_plan({"studies": [str(write_study(tmp_path / folder)) for folder in ("ann", "bo")]})


def test_a_colleagues_mapping_cannot_download(tmp_path):
    (tmp_path / "copy.yaml").write_text(shipped_files("cohorts")["nhanes"].read_text())
    changes = {"cohorts": {"survey": "copy.yaml"}, "outcome": "cvd_death", "models": {"m": VENDOR | {"column": "age"}}}
    with pytest.raises(InputError, match="Only shipped mappings are simulated or downloaded"):
        make_plan({"studies": str(write_study(tmp_path, **changes))})


def test_a_feature_that_we_lack_is_not_taken_for_a_typing_slip():
    with pytest.raises(ValueError, match="Delayed entry is not supported") as raised:
        Mapping.model_validate({"file": "a.csv", "outcomes": {"death": {"time": "t", "entry": "t0"}}})
    assert "Did you mean" not in str(raised.value)


def test_reading_a_study_that_fits_nothing_loads_no_library_of_tables():
    script = (
        "import sys; from cohortrisk.config.shipped import CONFIG; from cohortrisk.study.load import load_study;"
        "load_study(CONFIG / 'example_study.yaml'); print(*{'pandas', 'pyarrow', 'numba', 'scipy'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == []
