"""An imputed value for which a model has no risk, as a zero has none under a logarithm, must not leave anyone unscored.

It would be those with low or high draws who went, and under `multiple` the draws have read the outcome.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from cohortrisk.models.equations.formulas import Form
from cohortrisk.models.equations.risks import risk_of
from cohortrisk.models.missing.copies import has_copies, in_batches
from cohortrisk.models.missing.derived import Derivation, derived_again


def risks_within_domain(
    formula: Form, rows: pd.DataFrame, is_imputed: pd.DataFrame, derived: Mapping[str, Derivation]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's risk, which is the mean over any copies; the places of the scored rows with copies; and those risks.

    `is_imputed` has a column for each variable that was, and `derived` are the variables that follow from them.
    """
    risk, at = risk_of(formula, rows).copy(), np.flatnonzero(has_copies(rows))
    is_covered = ~np.isnan(risk)

    def mended(batch: pd.DataFrame, own: np.ndarray, places: np.ndarray) -> np.ndarray:
        """The risks, with each missing one tried again at the nearest values that are scored in somebody."""
        failed = np.flatnonzero(np.isnan(own) & is_imputed.any(axis=1).to_numpy()[places])
        if len(failed) and is_covered.any():
            again, was_imputed = batch.iloc[failed], is_imputed.iloc[places[failed]]
            moved = {
                name: _nearest(again[name], rows[name][is_covered], was_imputed[name]) for name in is_imputed.columns
            }
            own = own.copy()
            own[failed] = risk_of(formula, derived_again(again.assign(**moved), derived))
        return own

    if not len(at):
        return mended(rows, risk, np.arange(len(rows))), at, np.empty((1, 0))
    batches = (mended(one, risk_of(formula, one), np.resize(at, len(one))) for one in in_batches(rows.iloc[at]))
    by_copy = np.concatenate(list(batches)).reshape(-1, len(at))
    if np.isnan(by_copy).any():
        # Where it is two values that disagree, as in ln(a - b), another of the row's draws stands in.
        by_copy = pd.DataFrame(by_copy).ffill().bfill().to_numpy()
    risk[at] = by_copy.mean(axis=0)
    is_scored = ~np.isnan(risk[at])
    return risk, at[is_scored], by_copy[:, is_scored]


def _nearest(values: pd.Series, covered: pd.Series, is_imputed: pd.Series) -> pd.Series:
    """For a category, the commonest."""
    if not covered.count():
        return values
    if pd.api.types.is_numeric_dtype(values):
        return values.mask(is_imputed.to_numpy(), values.clip(covered.min(), covered.max()))
    return values.mask(is_imputed.to_numpy() & values.notna() & ~values.isin(covered.unique()), covered.mode()[0])
