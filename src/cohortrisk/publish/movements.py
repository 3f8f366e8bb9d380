"""How a second model moves people: the reclassification table, and the counts behind the NRIs."""

import numpy as np
import pandas as pd

from cohortrisk.columns import EVENT
from cohortrisk.publish import notes
from cohortrisk.publish.census import Census
from cohortrisk.publish.people import STATE
from cohortrisk.publish.rows import PAIR, looked_up, noted

_MODELS = ["model", "versus_model"]


def judge_reclassification(table: pd.DataFrame, paired: pd.DataFrame, census: Census) -> pd.DataFrame:
    """With `has_exact_size` and `has_exact_counts` for each cell."""
    verdicts = np.zeros((len(table), 2), dtype=bool)
    is_open = looked_up(table, paired.assign(is_open=census.is_exact(paired)), PAIR)["is_open"].eq(True).to_numpy()
    edges = [-np.inf, *census.categories, np.inf]
    events = census.by_risk.who({STATE: [EVENT]})
    members = {key: census.by_risk.who(group.where) for key, group in census.groups.items()}
    rank = {key: position for position, key in enumerate(members)}
    keys = list(zip(table["population"], table["subgroup"], strict=True))
    own, other, sizes = (table[name].tolist() for name in ("group", "versus_group", "n"))
    for pair, positions in table.groupby(_MODELS, sort=False).indices.items():
        if not set(pair) <= census.people.models.keys():
            continue
        # Each pair has a ledger of its own: a reader cannot line one pair's cells up with another's.
        ledger = census.by_risk.branch()
        bands = [[0, *(census.between(model, *edges[at : at + 2]) for at in range(len(edges) - 1))] for model in pair]
        cells = {
            at: members[keys[at]] & bands[0][own[at]] & bands[1][other[at]]
            for at in sorted(positions.tolist(), key=lambda at: (rank[keys[at]], -sizes[at]))
        }
        ledger.protect(part for who in set(cells.values()) for part in (who, who & events, who & ~events))
        for at, who in cells.items():
            if is_open[at] and ledger.show(who):
                verdicts[at] = True, not ledger.is_small(who & ~events) and ledger.show(who & events)
    return table.assign(has_exact_size=verdicts[:, 0], has_exact_counts=verdicts[:, 1])


def published_reclassification(judged: pd.DataFrame) -> pd.DataFrame:
    """Cells are exact or empty. Rounded ones would narrow the rounded counts at the thresholds."""
    sized, exact = judged["has_exact_size"], judged["has_exact_counts"]
    shown = {name: judged[name].where(sized) for name in ("n", "share")}
    shown |= {name: judged[name].where(exact) for name in ("events", "observed")}
    return noted(judged.assign(**shown), ~exact, notes.COUNTS_WITHHELD)


def judge_movements(paired: pd.DataFrame, cells: pd.DataFrame, census: Census) -> pd.DataFrame:
    """Whether a pair of models' counts of people moved are exact, which they are in all groups or in none.

    `cells` is the judged reclassification table.
    """

    def everywhere(rows: pd.DataFrame, holds: np.ndarray) -> pd.Series:
        by_pair = rows[_MODELS].assign(holds=holds).groupby(_MODELS, as_index=False)["holds"].all()
        return looked_up(paired, by_pair, _MODELS)["holds"].eq(True)

    is_small = np.zeros(len(paired), dtype=bool)
    events, others = paired["events"], paired["n"] - paired["events"]
    for way in ("up", "down"):
        with_event, without = paired[f"events_{way}"], paired[f"n_{way}"] - paired[f"events_{way}"]
        events, others = events - with_event, others - without
        is_small |= census.is_small(with_event, without)
    is_small |= census.is_small(events, others)
    # With two categories, kappa is a function of four counts.
    few = cells[census.is_small(cells["n"]) & (len(census.categories) == 1)].assign(has_few=True)
    return paired.assign(
        ranks_exact=everywhere(paired, census.is_exact(paired) & ~is_small),
        categories_exact=everywhere(cells, cells["has_exact_counts"].to_numpy()),
        has_few=looked_up(paired, few, PAIR)["has_few"].eq(True),
    )


def published_movements(judged: pd.DataFrame, census: Census) -> pd.DataFrame:
    shown = {"n": judged["n"].where(census.has_exact_size(judged))}
    shown["events"] = judged["events"].where(census.is_exact(judged))
    for name in judged.filter(regex="^(n|events)_(up|down)"):
        shown[name] = judged[name].where(judged["categories_exact" if name.endswith("category") else "ranks_exact"])
    return noted(judged.assign(**shown), ~(judged["ranks_exact"] & judged["categories_exact"]), notes.COUNTS_WITHHELD)
