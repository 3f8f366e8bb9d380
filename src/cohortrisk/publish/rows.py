"""What the rules for all tables share: their keys, looking rows up, and adding to notes."""

import numpy as np
import pandas as pd

from cohortrisk.publish.notes import SEPARATOR

Tables = dict[str, pd.DataFrame]

CELL = ["population", "subgroup", "model"]
PAIR = [*CELL, "versus_model"]
ESTIMATE = [*CELL, "metric", "threshold"]
LIMITS = ["estimate", "lower", "upper"]


def looked_up(rows: pd.DataFrame, table: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """For each of `rows`, the row of `table` with the same keys."""
    return rows[keys].merge(table.drop_duplicates(keys), on=keys, how="left").set_axis(rows.index)


def noted(table: pd.DataFrame, where: pd.Series | np.ndarray | bool, sentence: str) -> pd.DataFrame:
    """The table, with a sentence at the start of some rows' notes."""
    codes, notes = pd.factorize(table["note"]) if "note" in table else (np.full(len(table), -1), [])
    before = np.array([*notes, ""], dtype=object)  # A missing note has the code -1.
    after = np.array([SEPARATOR.join(filter(None, [sentence, note])) for note in before], dtype=object)
    return table.assign(note=np.where(where, after[codes], before[codes]))
