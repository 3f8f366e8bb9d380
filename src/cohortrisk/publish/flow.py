"""The participant flow: what the mappings dropped or changed, and who was excluded at each step."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from cohortrisk import columns
from cohortrisk.publish.census import Census
from cohortrisk.publish.ledger import Ledger
from cohortrisk.publish.people import TEST_PART

_COLUMNS = ["cohort", "stage", "exam", "variable", "step", "count", "remaining", "shows_count", "shows_remaining"]


def flow_table(
    steps: pd.DataFrame, changes: Mapping[str, pd.DataFrame], missingness: pd.DataFrame, census: Census
) -> pd.DataFrame:
    """With true counts and `shows_` columns, like the tables of `describe`."""
    rows: list[dict[str, Any]] = []
    for cohort, changed in changes.items():
        eligibility = list(_eligibility(cohort, steps[steps["cohort"] == cohort], census))
        rows += [
            {"cohort": cohort} | row for row in [*_changes(changed, eligibility, missingness, census), *eligibility]
        ]
    return pd.DataFrame(rows, columns=_COLUMNS).fillna({"exam": "", "variable": ""})


def _eligibility(cohort: str, steps: pd.DataFrame, census: Census) -> Iterator[dict[str, Any]]:
    people, excluded, remaining = census.people, steps["excluded"].tolist(), steps["remaining"].tolist()
    in_cohort = {columns.COHORT: [people.coded[columns.COHORT].levels.index(cohort)]}
    last = len(steps)
    ledger = Ledger({"left_at": np.repeat(np.arange(last + 1), [*excluded, remaining[-1]])}, census.min_cell)
    leaving = [ledger.who({"left_at": [step]}) for step in range(last)]
    staying = [ledger.who({"left_at": range(step + 1, last + 1)}) for step in range(last)]
    ledger.protect([*leaving, *(earlier ^ later for earlier in staying for later in staying)])
    if not census.ledger.knows(census.ledger.who(in_cohort)):
        ledger.keep_secret(staying[-1:])
    order = [staying[-1], staying[0], *sorted(leaving, key=ledger.count, reverse=True), *staying]
    shown = {who: ledger.show(who) for who in order}
    for at, step in enumerate(steps["step"]):
        counts = {"count": excluded[at] if at else np.nan, "remaining": remaining[at]}
        yield {
            "stage": "eligibility",
            "step": step,
            "shows_count": shown[leaving[at]],
            "shows_remaining": shown[staying[at]],
        } | counts
    if people.has_test_part:
        tested = census.ledger.who({**in_cohort, TEST_PART: [1]})
        counts = {"remaining": census.ledger.count(tested), "shows_remaining": census.ledger.knows(tested)}
        yield {"stage": "design", "step": "In the test part", "shows_count": True} | counts


def _changes(
    changed: pd.DataFrame, eligibility: list[dict[str, Any]], missingness: pd.DataFrame, census: Census
) -> Iterator[dict[str, Any]]:
    """Who these counts are about is not kept, so one is hidden if it is near any count that could hold it."""
    steps = [(row[name], row[f"shows_{name}"]) for row in eligibility for name in ("count", "remaining") if name in row]
    totals = missingness[missingness["subgroup"] == columns.EVERYONE]
    for change in changed.to_dict("records"):
        same = totals[totals["variable"] == change["variable"]]
        related = [(0, True), *steps, *zip(same["missing"], same["shows_missing"], strict=True)]
        distances = [(abs(change["count"] - count), is_shown) for count, is_shown in related]
        tells = any(distance < census.min_cell and (distance or not is_shown) for distance, is_shown in distances)
        yield change | {"stage": "files", "shows_count": not tells, "shows_remaining": True}
