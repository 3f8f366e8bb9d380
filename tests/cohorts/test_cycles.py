"""A study reads the cycles of a survey that it names, and NHANES's traps are closed."""

import numpy as np
import pandas as pd
import pytest
import yaml
from docs_helpers import example

from cohortrisk.cohorts.harmonize import harmonize
from cohortrisk.cohorts.sources import manifest, public_files
from cohortrisk.config.shipped import CONFIG
from cohortrisk.errors import InputError
from cohortrisk.workflow.plan import make_plan

CYCLES = list(yaml.safe_load((CONFIG / "cohorts/nhanes.yaml").read_text())["cycles"])
PCE = {"pce": {"kind": "equation", "equation": "pce"}}


def planned(folder, cohort, **keys):
    (folder / "study.yaml").write_text(yaml.safe_dump({"cohorts": {"nhanes": cohort}, "models": PCE} | keys))
    return make_plan({"studies": str(folder / "study.yaml")}).studies["study"].cohorts["nhanes"]


def of_cycles(*names):
    return {"extends": "nhanes", "use_cycles": list(names)}


def test_a_study_downloads_only_the_files_that_it_reads():
    plan = make_plan({"studies": ["nhanes", "nhanes_race", "nhanes_statins"]})
    cohorts = {name: study.cohorts["nhanes"] for name, study in plan.studies.items()}
    earlier, later = (set(public_files(cohorts[name].mapping)) for name in ("nhanes", "nhanes_statins"))
    assert (len(earlier), earlier & later) == (74, {"RXQ_DRUG.xpt"})
    assert all(file.startswith("P_") for file in later - earlier)
    assert cohorts["nhanes"].folder == cohorts["nhanes_race"].folder != cohorts["nhanes_statins"].folder


def test_every_listed_file_is_some_cycles(tmp_path):
    read = set()
    for cycle in CYCLES:
        keys = (
            {}
            if cycle == "2017-2020"
            else {
                "outcome": "death",
                "horizon": 1,
                "models": {"age": {"kind": "column", "column": "age", "scale": "score"}},
            }
        )
        if cycle in ("2011-2012", "2013-2014", "2015-2016", "2017-2020"):
            keys["eligibility"] = ["ldl > 0", "fasting_glucose > 0"]
        read |= {*public_files(planned(tmp_path, of_cycles(cycle), **keys).mapping)}
    assert read == {entry["file"] for entry in manifest("nhanes")}


@pytest.mark.parametrize(
    ("cohort", "keys", "message"),
    [
        (of_cycles("2017-2018", "2017-2020"), {}, "hold some of the same people"),
        (of_cycles("2013-2014", "2015-2016"), {"outcome": "cvd_death", "horizon": 10}, "no death is coded as stroke"),
        (of_cycles("2017-2020"), {"outcome": "death", "horizon": 10}, "no mortality file"),
        (of_cycles("2009-2010", "2011-2012"), {"eligibility": ["ldl < 190"]}, "has no 'ldl', since the fasting"),
        (of_cycles("2013-2015"), {}, r"study.yaml: cohorts: .*Unknown cycle '2013-2015'. Did you mean"),
        ({"extends": "nhanes", "download": "other"}, {}, "'download' cannot be given"),
    ],
)
def test_a_choice_that_would_mislead_is_refused(tmp_path, cohort, keys, message):
    with pytest.raises(InputError, match=message):
        planned(tmp_path, cohort, **keys)


def test_the_fasting_subsample_of_two_cycles_has_cdcs_ldl_and_stands_for_the_nation_once(shared, tmp_path):
    folder, cohort = shared / "data/nhanes", yaml.safe_load(example("docs/mappings.md", "# Under the study"))
    mapping = planned(tmp_path, cohort["cohorts"]["nhanes"], eligibility=["ldl > 0", "dbp > 0"]).mapping
    table = harmonize(mapping, folder).table
    table = table.set_index(table["id"].astype(int))
    earlier, later = (
        pd.read_sas(folder / f"{name}.xpt.gz", format="xport", index="SEQN") for name in ("TRIGLY_I", "P_TRIGLY")
    )
    weights = pd.concat([earlier["WTSAF2YR"] * 2 / 5.2, later["WTSAFPRP"] * 3.2 / 5.2]).reindex(table.index).fillna(0)
    np.testing.assert_allclose(table["_weight"], weights, atol=1e-6)
    difference = (table["ldl"] - later["LBDLDLN"]).dropna()
    assert len(difference) > 3500
    assert difference.abs().max() < 0.51  # CDC rounds its own.
    assert (mapping.label, table["dbp"].min() > 0, "asian" in set(table["race"])) == ("NHANES 2015-2020", True, True)


@pytest.mark.ci
def test_the_other_cycles_harmonize_with_their_deaths(shared, tmp_path):
    models = {"age": {"kind": "column", "column": "age", "scale": "score"}}
    keys = {"outcome": "death", "horizon": 5, "models": models}
    table = harmonize(planned(tmp_path, of_cycles(*CYCLES[5:9]), **keys).mapping, shared / "data/nhanes").table
    table = table[table["age"].between(40, 79) & (table["prior_cvd"] == 0)].dropna(subset="_status:death")
    assert (len(table), (table["_status:death"] == 1)[table["_time:death"] <= 5].sum()) == (11_358, 380)
