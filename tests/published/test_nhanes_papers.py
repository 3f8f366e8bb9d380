"""Two papers' values come back from CDC's raw files, through the workflow."""

import pandas as pd
import pytest
from workflow_helpers import REPOSITORY, read_metrics

pytestmark = pytest.mark.ci


def test_muntners_flow_is_exact_and_every_value_is_within_a_tenth(shipped_run, shared):
    rows = read_metrics(shipped_run("nhanes_pressure"), "nhanes_pressure", "replication")
    counts, values = rows[rows["model"].isna()], rows[rows["model"].notna()]
    assert counts["ours"].tolist() == counts["published"].tolist()
    assert counts.query("quantity == 'remaining'")["ours"].tolist() == [15_235, 13_582, 12_758, 12_743, 11_948, 11_166]
    printed = pd.read_csv(shared / "reference/muntner_published.tsv", sep="\t")["percent"]
    assert len(printed) == 136
    assert ((1000 * values["ours"].to_numpy()).round() - (10 * printed).round()).abs().max() <= 1
    assert (values["matches"] == "yes").sum() == 118
    readme = (REPOSITORY / "README.md").read_text()
    for row in values.dropna(subset=["headline", "published_lower"]).itertuples():
        assert f"| {row.ours:.1%} ({100 * row.lower:.1f} to {100 * row.upper:.1f}) |\n" in readme


def test_andersons_values_lie_near_ours(shipped_run):
    folder = shipped_run("nhanes_statins")
    rows = read_metrics(folder, "nhanes_statins", "replication")
    assert set(rows["check"]) == {"agrees"}
    headline = rows.dropna(subset="headline")
    assert headline["ours"].tolist() == pytest.approx([0.080, 0.043, 45.4e6, 28.3e6], rel=0.02)
    page = (folder / "results/nhanes_statins/report.html").read_text()
    assert all(words in page for words in ["Anderson et al.", "45.9 million", "chosen because they fit"])
    totals = read_metrics(folder, "nhanes_statins").query("metric == 'flagged_total' and subgroup == 'all'")
    manual = (REPOSITORY / "docs/replication.md").read_text()
    for row in totals.itertuples():
        assert f"{row.estimate / 1e6:.1f} million ({row.lower / 1e6:.1f} to {row.upper / 1e6:.1f})" in manual
