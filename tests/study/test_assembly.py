import numpy as np
import pandas as pd
import pytest
from workflow_helpers import COX, VENDOR, clinic_mapping, clinic_patients, write_study

from cohortrisk.cohorts.harmonize import harmonize
from cohortrisk.columns import Role
from cohortrisk.errors import InputError
from cohortrisk.groups.axes import Axes
from cohortrisk.groups.limits import check_group_counts, with_levels
from cohortrisk.study.assemble import assemble
from cohortrisk.study.checks import check_models
from cohortrisk.study.load import load_study
from cohortrisk.study.variables import Derived, with_derived
from cohortrisk.workflow import jobs

EXTERNAL = {"kind": "external", "train": ["first"], "test": ["second"]}


def assembled(folder, patients=None, **changes):
    study = load_study(write_study(folder, patients=patients, **changes)).study
    return assemble({name: harmonize(mapping).table for name, mapping in study.cohorts.items()}, jobs.selection(study))


def two_cohorts(folder, first, second, design=EXTERNAL):
    second.to_csv(folder / "second.csv", index=False)
    return assembled(
        folder, first, cohorts={"first": clinic_mapping(), "second": clinic_mapping("second.csv")}, design=design
    )


def with_two_exams(size=1000):
    first = clinic_patients(size).assign(Visit=1)
    return pd.concat([first, clinic_patients(size, seed=1).assign(MRN=first["MRN"], Visit=2)])


def test_each_eligibility_step_is_counted_in_order(tmp_path):
    patients = clinic_patients(8).assign(
        Age=[44, 45, None, 50, 60, 70, 44, 50],
        Race=["White", "White", "White", "Asian", "Black", "White", "Asian", "White"],
        fu_days=[9, 4000, 9, 9, 9, None, 9, 9],
    )
    steps = [{"label": "45 or older", "keep": "age >= 45"}, "race in ('black', 'white')"]
    result = assembled(tmp_path, patients, eligibility=steps)
    assert result.flow[["step", "excluded", "remaining"]].to_numpy().tolist() == [
        ["Records in the cohort", 0, 8],
        ["45 or older", 3, 5],
        ["race in ('black', 'white')", 1, 4],
        ["Follow-up and outcome known", 1, 3],
    ]
    assert result.records["id"].tolist() == patients["MRN"][[1, 4, 7]].tolist()


def test_death_competes_unless_the_study_names_the_departure(tmp_path):
    deaths = (clinic_patients()["outcome"] == 2).sum()
    assert (assembled(tmp_path).records["_status"] == 2).sum() == deaths > 0
    assert set(assembled(tmp_path, departures={"competing_as_censoring": True}).records["_status"]) == {0, 1}


def test_a_later_measurement_is_a_predictor_only_by_a_named_departure(tmp_path):
    mapping = clinic_mapping()
    mapping["variables"]["sbp"] = {"from": "SBP", "after_baseline": True}
    assert assembled(tmp_path, cohorts={"clinic": mapping}).records["sbp"].isna().all()
    departed = assembled(tmp_path, cohorts={"clinic": mapping}, departures={"predictors_after_baseline": True})
    assert departed.records["sbp"].tolist() == clinic_patients()["SBP"].tolist()


@pytest.mark.parametrize("design", [{"kind": "split", "train": 0.5, "tune": 0.1}, {"kind": "cross_validation"}])
def test_folds_are_made_of_people_whatever_the_order_of_the_rows(tmp_path, design):
    settings = {"cohorts": {"clinic": clinic_mapping(exam="Visit")}, "design": design}
    result = assembled(tmp_path, with_two_exams(), **settings)
    assert (result.folds.groupby(result.records["id"]).nunique() == 1).all(axis=None)
    shuffled = assembled(tmp_path, with_two_exams().sample(frac=1, random_state=1), **settings)
    pd.testing.assert_frame_equal(shuffled.folds, result.folds)
    pd.testing.assert_frame_equal(shuffled.records, result.records)


def test_a_split_has_its_shares_among_those_with_and_without_an_event(tmp_path):
    result = assembled(tmp_path, design={"kind": "split", "train": 0.5, "tune": 0.1, "test": 0.4})
    shares = pd.crosstab(result.records["_status"] == 1, result.folds["main"], normalize="index")
    np.testing.assert_allclose(shares[[Role.TRAIN, Role.TUNE, Role.SCORED]], [[0.5, 0.1, 0.4]] * 2, atol=0.003)


def test_cross_validation_scores_everyone_once_and_never_where_they_train(tmp_path):
    folds = assembled(tmp_path, design={"kind": "cross_validation", "folds": 3}).folds.drop(columns="main")
    scored = np.array([Role.SCORED.among(roles) for _, roles in folds.items()])
    trained = np.array([Role.TRAIN.among(roles) for _, roles in folds.items()])
    assert (scored.sum(axis=0) == 1).all()
    assert (scored != trained).all()


@pytest.mark.parametrize("copied", [1, 200])
def test_a_person_copied_into_the_test_cohort_is_found(tmp_path, copied):
    first = clinic_patients()
    second = clinic_patients(seed=1).assign(MRN=first["MRN"])
    second.iloc[:copied] = first.iloc[:copied]
    with pytest.raises(InputError, match=f"^{copied} people are both in the training cohort 'first' and in the test"):
        two_cohorts(tmp_path, first, second)


def test_the_same_people_seen_five_years_later_are_found(tmp_path):
    first = clinic_patients()
    later = clinic_patients(seed=1).assign(MRN=first["MRN"], Age=first["Age"] + 5, Gender=first["Gender"])
    with pytest.raises(InputError, match="1,500 people are both"):
        two_cohorts(tmp_path, first, later)
    assert len(two_cohorts(tmp_path, first, later, EXTERNAL | {"unrelated_cohorts": True}).records) == 3000


def test_unrelated_cohorts_may_reuse_ids(tmp_path):
    first = clinic_patients()
    records = two_cohorts(tmp_path, first, clinic_patients(seed=1).assign(MRN=first["MRN"])).records
    assert records["_person"].nunique() == 3000


def test_a_persons_exams_cannot_lie_on_both_sides_of_a_divided_cohort(tmp_path):
    populations = {
        name: {"cohort": "clinic", "where": f"exam = '{visit}'"} for name, visit in [("first", 1), ("second", 2)]
    }
    with pytest.raises(InputError, match="1,000 people of the cohort 'clinic' have exams both"):
        assembled(
            tmp_path,
            with_two_exams(),
            cohorts={"clinic": clinic_mapping(exam="Visit")},
            populations=populations,
            design=EXTERNAL,
        )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"horizon": 30}, r"beyond the follow-up of all 1,500 rows.*patients.csv.*'fu_days'.*shorter `horizon`"),
        ({"eligibility": ["sex = 'F'"]}, "Nobody in the cohort 'clinic' is left after the eligibility step"),
        ({"eligibility": ["age"]}, "must be a condition"),
        (
            {
                "populations": {
                    "a": {"cohort": "clinic", "where": "age < 60"},
                    "b": {"cohort": "clinic", "where": "age > 50"},
                }
            },
            "The populations 'a' and 'b' share",
        ),
    ],
)
def test_a_study_that_does_not_suit_its_data_is_refused(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        assembled(tmp_path, **changes)


@pytest.mark.parametrize(
    ("extra", "model", "message"),
    [
        (lambda rows: rows["Score"] * 100, VENDOR | {"column": "extra"}, r"of 1,500 rows.*`scale: percent`"),
        (lambda rows: (rows["outcome"] == 1).astype(int), COX | {"predictors": ["extra"]}, "repeats the outcome"),
        (lambda rows: rows["fu_days"] / 30, COX | {"predictors": ["extra"]}, "repeats the outcome"),
    ],
)
def test_a_column_that_cannot_be_what_a_model_takes_it_for_is_refused(tmp_path, extra, model, message):
    mapping = clinic_mapping()
    mapping["variables"]["extra"] = "Extra"
    changes = {"cohorts": {"clinic": mapping}, "design": {"kind": "split"}, "models": {"m": model}}
    records = assembled(tmp_path, clinic_patients().assign(Extra=extra), **changes).records
    settings = jobs.check(load_study(tmp_path / "clinic.yaml").study)
    with pytest.raises(InputError, match=f"patients.csv, column 'Extra'.*{message}"):
        check_models(records, settings.models, settings.target, settings.sources)


def test_a_cut_value_starts_the_group_above_it_and_a_missing_one_has_no_group():
    rows = with_derived(pd.DataFrame({"age": [49.9, 50, 60, np.nan]}), {"band": Derived(sql="age", cut=[50, 60])})
    assert rows["band"].tolist() == ["under 50", "50 to under 60", "60 and over", np.nan]


def test_subgroup_levels_read_as_typed():
    rows = with_levels(pd.DataFrame({"smoker": [0, 1.0], "site": [2.0, 10]}), Axes([["smoker", "site"]]))
    assert rows.to_numpy().tolist() == [["no", "2"], ["yes", "10"]]


@pytest.mark.parametrize(
    ("values", "message"), [(np.arange(50) / 7, "Divide it first"), (np.arange(2001), "past the limit of 2,000")]
)
def test_too_many_subgroups_are_refused(values, message):
    with pytest.raises(InputError, match=message):
        check_group_counts(with_levels(pd.DataFrame({"site": values}), axes := Axes([["site"]])), axes)


def with_visits(folder, first, second):
    clinic_patients().assign(Seen=second).to_csv(folder / "second.csv", index=False)
    cohorts = {"first": clinic_mapping(), "second": clinic_mapping("second.csv")}
    for mapping in cohorts.values():
        mapping["variables"] = mapping["variables"] | {"seen": "Seen"}
    return assembled(folder, clinic_patients().assign(Seen=first), cohorts=cohorts).records


def test_one_cohorts_days_are_not_stacked_under_anothers_dates(tmp_path):
    with pytest.raises(InputError, match="'seen' is a number in the cohort 'second' and a date in 'first'"):
        with_visits(tmp_path, "2010-03-01", 365)


@pytest.mark.filterwarnings("error")
def test_an_empty_column_takes_the_other_cohorts_type(tmp_path):
    by_cohort = with_visits(tmp_path, None, "2010-03-01").groupby("cohort", observed=True)["seen"].max()
    assert pd.isna(by_cohort["first"]) and by_cohort["second"] == pd.Timestamp("2010-03-01")


def test_a_category_that_cohorts_spell_differently_is_one_level(tmp_path):
    first, second = clinic_patients(400).assign(Stage=[1, 2] * 200), clinic_patients(400, seed=1)
    second.assign(MRN=range(400), Stage=[1, 2, 3, None] * 100).to_csv(tmp_path / "second.csv", index=False)
    cohorts = {"first": clinic_mapping(), "second": clinic_mapping("second.csv")}
    for mapping in cohorts.values():
        mapping["variables"] = mapping["variables"] | {"stage": {"from": "Stage", "type": "category"}}
    records = assembled(tmp_path, first, cohorts=cohorts).records
    assert records["stage"].value_counts().to_dict() == {"1": 300, "2": 300, "3": 100}
