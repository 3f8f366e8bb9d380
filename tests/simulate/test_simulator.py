"""The simulator on small definitions whose right answers can be counted."""

import gzip

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import yaml
from docs_helpers import example
from metrics_helpers import fit_cox

from cohortrisk.errors import InputError
from cohortrisk.simulate.definition import Standin
from cohortrisk.simulate.people import simulate_people
from cohortrisk.simulate.write import write_standin


def definition(variables, people=1000, seed=1, exams=(), **keys):
    stages = [{"variables": variables, "exams": list(exams)}]
    return {"seed": seed, "people": people, "stages": stages, "identifier": {"id": "person"}, "tables": {}} | keys


def simulate(variables, **keys):
    return simulate_people(Standin.model_validate(definition(variables, **keys)))


def write(folder, variables, **keys):
    folder.mkdir(exist_ok=True)
    (folder / "standin.yaml").write_text(yaml.safe_dump(definition(variables, **keys), sort_keys=False))
    write_standin(folder / "standin.yaml", folder / "files")
    return {path.name: path for path in (folder / "files").iterdir()}


@pytest.mark.parametrize("seed", range(5))
def test_counts_are_exact_among_the_known_of_each_group(seed):
    people = simulate(
        {
            "site": {"levels": ["a", "b", "c"], "counts": [300, 0, 700]},
            "inside": "person % 2 = 0",
            "ill": {"among": "inside", "by": "site", "count": {"a": 0, "c": 37}, "known": {"c": 200}},
        },
        seed=seed,
    )
    assert people["site"].value_counts().to_dict() == {"c": 700, "a": 300}
    inside = people[people["inside"] == 1].groupby("site")["ill"]
    assert inside.sum().to_dict() == {"a": 0, "c": 37}
    assert inside.count()["c"] == 200


def test_numbers_have_their_margins_and_follow_their_scores():
    people = simulate(
        {
            "age": {"quantiles": [40, 50, 80], "digits": 3},
            "sbp": {"score": "0.1 * age", "quartiles": [110, 120, 140], "limits": [100, 300]},
            "hdl": {"mean_sd": [50, 15], "digits": 2},
        },
        people=5000,
    )
    assert people["age"].quantile([0, 0.25, 0.5, 1]).tolist() == pytest.approx([40, 45, 50, 80], abs=0.01)
    assert people["sbp"].quantile([0, 0.25, 0.5, 0.75]).tolist() == [100, 110, 120, 140]
    assert [people["hdl"].mean(), people["hdl"].std()] == pytest.approx([50, 15], abs=0.05)
    assert people["age"].corr(people["sbp"]) > 0.6
    assert abs(people["age"].corr(people["hdl"])) < 0.05


@pytest.mark.parametrize("shape", [0.7, 1.4])
def test_events_are_exact_and_keep_their_hazard_ratio(shape):
    people = simulate(
        {
            "exposed": {"share": 0.5},
            "followed": {"quantiles": [100, 4000]},
            "days": {"score": "0.7 * exposed", "events": 4000, "within": "followed", "shape": shape},
        },
        people=20_000,
    )
    event = (people["days"] <= people["followed"]).to_numpy()
    assert event.sum() == 4000
    fit = fit_cox(people[["exposed"]].to_numpy(), np.minimum(people["days"], people["followed"]).to_numpy(), event)
    assert fit.coefficients[0] == pytest.approx(0.7, abs=0.1)


def test_a_value_tracks_across_exams_and_is_blank_for_the_absent():
    people = simulate({"attended": "exam = '1' or person > 100", "sbp": {"mean_sd": [120, 15]}}, exams=["1", "2"])
    assert people[["sbp_1", "sbp_2"]].count().tolist() == [1000, 900]
    assert 0.6 < people["sbp_1"].corr(people["sbp_2"]) < 0.8


def test_later_variables_see_values_that_the_files_lack():
    people = simulate({"sbp": {"mean_sd": [120, 15], "missing": "person <= 10"}, "copy": "sbp + 0"})
    assert people[["sbp", "copy"]].count().tolist() == [990, 1000]


def test_only_the_seed_moves_a_variable():
    alone = simulate({"b": {"share": 0.5}})["b"]
    assert alone.equals(simulate({"a": {"share": 0.5}, "b": {"share": 0.5}})["b"])
    assert not alone.equals(simulate({"b": {"share": 0.5}}, seed=2)["b"])


def test_dbgap_files_have_their_names_header_and_letter_codes(tmp_path):
    consent = {"c1": {"label": "HMB", "where": "person < 3"}, "c2": {"label": "NPU", "where": "person = 3"}}
    rows = [
        {"columns": {"X": "nullif(10 * person, 20)"}, "missing_as": {"T": "X"}},
        {"where": "person = 1", "columns": {"X": "'late'"}},
    ]
    dbgap = {"study": "phs999999.v1.p3", "consent": consent}
    files = write(tmp_path, {}, people=3, dbgap=dbgap, tables={"pht000001.v2.DEMO": rows})
    first, second = "phs999999.v1.pht000001.v2.p3.c1.DEMO.HMB.txt.gz", "phs999999.v1.pht000001.v2.p3.c2.DEMO.NPU.txt.gz"
    assert set(files) == {first, second}
    lines = gzip.decompress(files[first].read_bytes()).decode().splitlines()
    assert "SIMULATED" in lines[3]
    assert (lines[8], lines[9][:6]) == ("", "##\tphv")
    assert lines[10:] == ["id\tX", "1\t10", "1\tlate", "2\tT"]


def test_sas_files_keep_long_names_and_no_clock_time(tmp_path):
    columns = {"A_rather_long_name": "case when person = 1 then 'Y' end", "Number": "nullif(person, 1)"}
    path = write(tmp_path, {}, people=2, tables={"calc.xpt": {"columns": columns}})["calc.xpt"]
    table, about = pyreadstat.read_xport(str(path))
    expected = pd.DataFrame({"id": [1.0, 2.0], "A_rather_long_name": ["Y", ""], "Number": [np.nan, 2]})
    pd.testing.assert_frame_equal(table, expected)
    assert about.file_label == "SIMULATED"
    assert path.read_bytes().count(b"01JAN00:00:00:00") == 4


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"a": {"count": 1, "share": 0.5}}, "exactly one of"),
        ({"a": {"levels": [1, 2], "counts": [1]}}, "one number for each"),
        ({"a": {"events": 5}}, "go together"),
        ({"a": {"count": 1001}}, "a: It needs 1,001 people"),
        ({"age": "1", "a": {"count": 1, "score": "agee"}}, "Did you mean 'age'"),
        ({"a": {"count": 1, "score": "nullif(person, 1)"}}, "score is missing"),
    ],
)
def test_a_wrong_definition_is_explained(tmp_path, variables, message):
    with pytest.raises(InputError, match=f"(?s)standin.yaml.*{message}"):
        write(tmp_path, variables)


def test_the_manuals_example_runs(tmp_path):
    (tmp_path / "standin.yaml").write_text(example("docs/standins.md", "seed:"))
    write_standin(tmp_path / "standin.yaml", tmp_path)
    table = pd.read_csv(tmp_path / "visits.csv")
    assert len(table) == 1100
    assert 80 <= table["EVENT"].sum() < 100
