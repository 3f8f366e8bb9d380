"""What a study does not use may be absent, and what it uses may not."""

import pyreadstat
import pytest
import yaml
from workflow_helpers import REPOSITORY, VENDOR, clinic_mapping, write_study

from cohortrisk.cohorts.harmonize import harmonize
from cohortrisk.commands.check import check
from cohortrisk.errors import InputError
from cohortrisk.simulate.write import write_standin
from cohortrisk.workflow.plan import make_plan

CENSORS_DEATHS = {"departures": {"competing_as_censoring": True}}


def study_with(folder, mapping, **changes):
    (folder / "mapping.yaml").write_text(yaml.safe_dump(mapping, sort_keys=False))
    return str(write_study(folder, cohorts={"clinic": "mapping.yaml"}, **changes))


def with_absent_hdl():
    mapping = clinic_mapping()
    mapping["variables"] |= {"hdl": "HDL", "low_hdl": {"sql": "hdl < 40"}}
    return mapping


def test_unused_variables_that_the_files_lack_are_left_out_and_named(tmp_path, capsys):
    mapping = with_absent_hdl()
    mapping["tables"] = {"patients": mapping.pop("file"), "drugs": {"file": "drugs.csv", "rows": "many"}}
    mapping["variables"]["statin"] = {"table": "drugs", "take": "any"}
    mapping["outcomes"]["other"] = {"status": "absent"}
    check(study_with(tmp_path, mapping), [])
    printed = capsys.readouterr().out
    assert "'low_hdl' was left out, since the table 'patients' has no column 'HDL'" in printed
    assert "'statin' was left out, since the table 'drugs' was not found" in printed


@pytest.mark.parametrize(
    "use",
    [
        {"subgroups": [["low_hdl"]]},
        {"eligibility": ["hdl > 20"]},
        {"variables": {"twice": "2 * hdl"}},
        {"censoring": {"given": ["hdl"]}},
        {"sites": "hdl"},
        {"monitor": {"date": "hdl", "every": "year"}},
        {"case_mix": {"variables": ["hdl"]}},
        {"populations": {"low": {"cohort": "clinic", "where": "low_hdl = 1"}}},
        {"models": {"vendor": VENDOR, "hdl": {"kind": "column", "column": "hdl", "scale": "score"}}},
    ],
    ids=lambda use: next(iter(use)),
)
def test_any_use_makes_a_column_required(tmp_path, use):
    with pytest.raises(InputError, match="has no column 'HDL'"):
        check(study_with(tmp_path, with_absent_hdl(), **use), [])


def test_a_mapping_inside_the_study_is_required_in_full(tmp_path):
    with pytest.raises(InputError, match="has no column 'HDL'"):
        check(str(write_study(tmp_path, cohorts={"clinic": with_absent_hdl()})), [])


def test_studies_share_a_cohort_whose_files_lack_nothing(tmp_path):
    studies = [study_with(tmp_path, clinic_mapping(), name=name, subgroups=[[name]]) for name in ("sex", "race")]
    assert len(make_plan({"studies": studies}).cohorts) == 1


def test_censored_deaths_are_still_needed_where_they_may_end_follow_up(tmp_path):
    outcome = {"start": {"value": 0}, "end": "fu_days", "competing_at": "died_on"}
    outcome["event_at"] = {"sql": "case when outcome = 1 then fu_days end"}
    covered = outcome | {"end_covers_competing": True}
    for ascvd, changes in [(outcome, CENSORS_DEATHS), (covered, {})]:
        with pytest.raises(InputError, match="has no column 'died_on'"):
            check(study_with(tmp_path, clinic_mapping(outcomes={"ascvd": ascvd}), **changes), [])


def test_the_stroke_study_does_without_regards_deaths(tmp_path):
    write_standin(REPOSITORY / "config/standins/regards.yaml", tmp_path / "regards")
    (study := tmp_path / "only_regards.yaml").write_text(
        "{extends: stroke, cohorts: {regards: regards}, design: {kind: split}, eligibility: null}"
    )

    def outcome():
        (planned,) = make_plan({"studies": str(study), "data": {"regards": str(tmp_path / "regards")}}).studies.values()
        cohort = planned.cohorts["regards"]
        return harmonize(cohort.mapping, cohort.folder).table, planned.study.cautions

    before, _ = outcome()
    (events,) = (tmp_path / "regards").glob("stroke_outcome*")
    rows, _ = pyreadstat.read_xport(events, disable_datetime_conversion=True)
    events.unlink()
    rows.drop(columns=rows.filter(regex="(?i)death").columns).to_csv(events.with_suffix(".csv"), index=False)
    after, cautions = outcome()
    assert after["_time:stroke"].equals(before["_time:stroke"]) and (before["_status:stroke"] == 2).any()
    assert after["_status:stroke"].equals(before["_status:stroke"].replace(2, 0))
    assert any("competing events cannot be told" in caution for caution in cautions)
