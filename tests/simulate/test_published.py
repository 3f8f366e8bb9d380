"""The papers' tables hold together, and their numbers stand in the papers."""

import re
from decimal import Decimal

import pandas as pd
import pytest
from simulate_helpers import published

from cohortrisk.config.shipped import CONFIG
from cohortrisk.metrics.catalog import METRICS

PAPERS = {"mesa_race_free": 0, "local_prevent": 1, "stroke": 2, "calcium": 3, "recurrence_fairness": 4}
KEYS = ["table", "population", "exam", "subgroup", "model", "versus_model", "metric", "variable", "level", "threshold"]


@pytest.mark.parametrize("study", PAPERS)
def test_keys_are_unique_and_oddities_have_a_note(study):
    table = published(study)
    assert [name for name in table if name != "tolerance"] == [*KEYS, "estimate", "lower", "upper", "note"]
    assert not table.duplicated(KEYS).any()
    odd = table["estimate"].isna() | (table["estimate"] < table["lower"]) | (table["estimate"] > table["upper"])
    assert (table.loc[odd, "note"] != "").all()
    needs_threshold = table["metric"].isin([name for name, metric in METRICS.items() if metric.needs_threshold])
    assert (table.loc[needs_threshold, "threshold"] != "").all()


def test_stroke_ratios_follow_from_their_risks():
    table = published("stroke").query("model != '' and table != 'Results' and note == ''")
    wide = table.pivot(index=["table", "population", "subgroup", "model"], columns="metric", values="estimate")
    wide = wide.dropna(subset="oe_ratio")
    assert len(wide) > 150
    assert (wide["observed"] / wide["expected"]).tolist() == pytest.approx(wide["oe_ratio"].tolist(), abs=0.011)


@pytest.mark.parametrize("study", PAPERS)
def test_every_number_stands_in_its_paper(shared, study):
    text = next((shared / "papers").glob(f"00{PAPERS[study]}_*")).read_text()
    without_thousands_spaces = re.sub(r"(?<=\d)\s(?=\d{3}\b)", "", text)
    printed = {Decimal(number) for number in re.findall(r"\d+(?:\.\d+)?", f"{text} {without_thousands_spaces}")}
    table = pd.read_csv(CONFIG / "published" / f"{study}.tsv", sep="\t", dtype=str)
    ours = {abs(Decimal(number)) for number in table[["estimate", "lower", "upper"]].stack()}
    # The sum of a table's row, and two numbers that are printed as powers of ten.
    written_otherwise = {6718, Decimal("3e-4"), Decimal("1.83e-5")}
    assert {number for number in ours if not {number, 100 * number} & printed} <= written_otherwise


def test_each_nam_dagostino_statistic_goes_with_its_model():
    table = published("mesa_race_free").query("metric == 'nam_dagostino'")
    expected = {"with_race": 14.70, "race_free": 6.73, "with_race_no_cac": 13.4, "race_free_no_cac": 17.10}
    assert dict(zip(table["model"], table["estimate"], strict=True)) == expected
