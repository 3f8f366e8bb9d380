"""`treatment` through the real jobs, from dates and from times."""

import numpy as np
import pandas as pd
import pytest
import yaml
from docs_helpers import example
from pytest import approx
from workflow_helpers import VENDOR, clinic_mapping, one_row, read_metrics, snakemake, write_study

import cohortrisk
from benchmarks.treatment_evidence import CASES, draw
from cohortrisk.cohorts.harmonize import harmonize
from cohortrisk.errors import InputError
from cohortrisk.workflow.plan import make_plan

pytestmark = pytest.mark.ci

TREATMENT = yaml.safe_load(example("docs/untreated.md", "treatment"))


def patients(size=9000):
    random = np.random.default_rng(3)
    rows = draw(CASES["Mostly from a risk of 7.5%"], size, random)
    seen = pd.Timestamp("2005-01-01") + pd.to_timedelta(random.integers(0, 900, size), "D")
    days, started = np.ceil(rows.time * 365.25), np.ceil(rows.started * 365.25)
    started = started.mask(started < 0, -random.integers(0, 900, size))
    columns = {"MRN": np.arange(size), "Age": rows.age.round(), "Gender": random.choice(["F", "M"], size), "SBP": 120}
    columns |= {"Race": random.choice(["Black", "White"], size), "Score": rows.true, "fu_days": days, "seen": seen}
    return pd.DataFrame(
        columns | {"outcome": rows.status, "statin_day": started, "statin": seen + pd.to_timedelta(started, "D")}
    )


def study_with(folder, started, size=300, mapping=None, **changes):
    mapping = clinic_mapping(**mapping or {})
    mapping["variables"]["statin_date"] = started
    return write_study(folder, patients=patients(size), cohorts={"clinic": mapping}, **TREATMENT | changes)


def test_the_report_sets_the_untreated_level_beside_the_verdict(tmp_path):
    study = study_with(tmp_path, {"from": "statin", "type": "date"}, 9000, {"baseline": "seen"})
    snakemake(tmp_path, study, "--quiet", "rules", config=["evaluation_jobs=2"])
    metrics, rows = read_metrics(tmp_path, "clinic"), patients().rename(columns={"Age": "age", "Race": "race"})
    settings = {"time": "fu_days", "status": "outcome", "subgroups": ["race"], "treatment": "statin_day"}
    direct = cohortrisk.evaluate(rows, ["Score"], 3652.5, replicates=0, **settings).metrics
    ours, theirs = (one_row(table, population="untreated", metric="oe_ratio") for table in (metrics, direct))
    assert ours.estimate == approx(theirs.estimate, abs=0.006)
    assert one_row(metrics, metric="oe_ratio").upper < 1 and ours.lower < 1 < ours.upper
    assert (ours.n, ours.rounded) == (5 * round(theirs.n / 5), "n events")
    assert set(read_metrics(tmp_path, "clinic", "findings").population) == {"all"}
    page = (tmp_path / "results/clinic/report.html").read_text()
    assert all(
        words in page for words in ["Had nobody started", "As if untreated", "Treated: during follow-up", "Keogh"]
    )


@pytest.mark.parametrize(
    ("started", "mapping"),
    [
        ("statin_day", {}),
        ("statin", {"baseline": "seen"}),
        (
            {"sql": "statin_day + 100"},
            {
                "outcomes": {
                    "ascvd": {
                        "start": {"sql": "100"},
                        "end": {"sql": "fu_days + 100"},
                        "status": "outcome",
                        "competing": [2],
                    }
                }
            },
        ),
    ],
)
def test_dates_days_and_times_give_the_same_years(tmp_path, started, mapping):
    (planned,) = make_plan({"studies": str(study_with(tmp_path, started, mapping=mapping))}).studies.values()
    table = harmonize(planned.study.cohorts["clinic"], None).table
    expected = patients(300)["statin_day"][table["id"].astype(int)] / 365.25
    np.testing.assert_allclose(table["_treated_at:ascvd"], expected)


@pytest.mark.parametrize(
    ("started", "changes", "message"),
    [
        ({"from": "statin", "type": "date"}, {}, "the mapping needs `baseline`"),
        ({"sql": "statin_day is not null"}, {}, "is a yes or no"),
        ("statin_day", {"treatment": {"started": "statin_data"}}, "Unknown mapped variable 'statin_data'"),
        ("statin_day", {"outcome": None}, "needs an outcome with follow-up"),
        ("statin_day", {"models": {"vendor": VENDOR | {"column": "statin_date"}}}, "unknown at baseline"),
    ],
)
def test_what_cannot_be_timed_is_refused(tmp_path, started, changes, message):
    with pytest.raises(InputError, match=message):
        (planned,) = make_plan({"studies": str(study_with(tmp_path, started, **changes))}).studies.values()
        harmonize(planned.study.cohorts["clinic"], None)
