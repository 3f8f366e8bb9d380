"""Ranges that a paper prints in place of values, and counts of people who cross a threshold."""

import numpy as np
import pytest
from publish_helpers import VARIABLES, Run, patients, row

from cohortrisk.errors import InputError

HEADER = "model\tversus_model\tmetric\tthreshold\testimate\tlower\tupper"


def beside(folder, people, lines, **changes):
    (folder / "paper.tsv").write_text("\n".join([HEADER, *lines]))
    return Run(folder, people, published="paper.tsv", **changes)["replication"]


def test_a_value_is_compared_with_a_range_that_may_be_open(tmp_path):
    people = patients().assign(risk_a=0.2)
    ranges = ["0.19\t0.21", "0.30\t0.40", "0.10\t", "0.25\t", "\t0.25", "\t"]
    table = beside(tmp_path, people, [f"a\t\texpected\t\t\t{limits}" for limits in ranges])
    assert table.check.tolist() == ["agrees", "differs", "agrees", "differs", "agrees", ""]
    assert table.matches.tolist() == ["yes", "no", "yes", "no", "yes", ""]
    assert set(table.within_interval) == {""}


@pytest.mark.parametrize(("min_cell", "shown"), [(11, [45, np.nan, 50, 45]), (1, [46, 4, 50, 46])])
def test_a_count_of_moves_is_shown_unless_it_is_small_itself(tmp_path, min_cell, shown):
    people = patients().assign(risk_a=0.02, risk_b=0.02)
    people.loc[:42, ["risk_a", "risk_b"]] = 0.07, 0.2
    people.loc[43:45, "risk_b"] = 0.2
    people.loc[46:49, "risk_a"] = 0.2
    lines = ["b\ta\tn_up\t0.1\t46", "b\ta\tn_down\t0.1\t4", "b\ta\tn_reclassified\t0.1\t50", "a\tb\tn_down\t0.1\t46"]
    table = beside(tmp_path, people, lines, risk_categories=[0.05, 0.1], min_cell=min_cell)
    np.testing.assert_array_equal(table.ours, shown)
    assert set(table.check) == {"agrees"}


def test_a_variable_from_after_baseline_may_be_described_and_nothing_else(tmp_path):
    people, later = patients(), {"describe_after_baseline": ["smoker"]}
    mapping = {"variables": {name: name for name in VARIABLES} | {"smoker": {"from": "smoker", "after_baseline": True}}}
    described = row(Run(tmp_path, people, mapping, **later)["characteristics"], subgroup="all", variable="smoker")
    assert described.share == pytest.approx(people.smoker.mean(), abs=1e-3)
    for use in ({"subgroups": [["smoker"]]}, {"variables": {"smokes": "smoker = 1"}}):
        with pytest.raises(InputError, match="may only be described"):
            Run(tmp_path, people, mapping, **later, **use)
