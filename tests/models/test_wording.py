"""A fit's texts take a study's labels, and a predictor's own label stays."""

import pandas as pd

from cohortrisk.models.labels import levels_in, mention, reworded, with_wording


def test_only_mentions_are_reworded():
    ward, odd = mention("ward"), 'a, "b" (against x)'
    labels = [f"{ward}: {mention('ward', odd)} (against {mention('ward', 'a')})", "Ward, in my own words"]
    table = with_wording(pd.DataFrame({"label": labels}))
    assert table["label"][0] == f"Ward: {odd} (against a)"
    given = {("ward", None): "Unit", ("ward", "a"): "Acute"}
    shown = reworded(table, lambda named: given.get((named.term, named.level), named.usual))
    assert shown["label"].tolist() == [f"Unit: {odd} (against Acute)", "Ward, in my own words"]
    assert [levels_in(wording) for wording in table["wording"]] == [[("ward", odd), ("ward", "a")], []]
