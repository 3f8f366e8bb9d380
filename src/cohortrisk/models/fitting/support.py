"""How few people stand behind the knots, cut points and steps that a saved model would show."""

import numpy as np
import pandas as pd

from cohortrisk.files.tables import Tables
from cohortrisk.models.equations.formulas import Split
from cohortrisk.models.fitting.cut_points import bin_of

SUPPORT = "support"
"""A fit's table of those numbers. It decides whether the model may be saved, and is not written."""


def support_table(people: list[int]) -> Tables:
    return {SUPPORT: pd.DataFrame({"people": people})} if people else {}


def people_between_cuts(trees: list[Split], values: pd.DataFrame, person: np.ndarray) -> list[int]:
    """For each term that the trees split, the fewest people between two of its cut points or beyond the outer ones."""
    cuts: dict[str, set[float]] = {}
    for node in (node for tree in trees for node in tree.nodes()):
        cuts.setdefault(node.term, set()).add(node.below)
    bins = (bin_of(values[term].to_numpy(), np.array(sorted(own))) for term, own in cuts.items())
    return [int(pd.Series(person).groupby(own).nunique().min()) for own in bins]
