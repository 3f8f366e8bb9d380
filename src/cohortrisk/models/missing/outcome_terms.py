"""The outcome as a predictor of missing inputs (White and Royston 2009)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cohortrisk.columns import STATUS, TIME, WEIGHT
from cohortrisk.metrics.cox import baseline_hazard
from cohortrisk.metrics.states import CENSORED, COMPETING, EVENT
from cohortrisk.target import Target


class OutcomeTerms:
    """Hazards and scales are those of the rows that it is made from."""

    def __init__(self, rows: pd.DataFrame, target: Target, markers: Sequence[str] = ()) -> None:
        self.target, self.markers, self.hazards = target, markers, []
        for ending in (EVENT, COMPETING, CENSORED) if target.is_timed else ():
            if (ended := rows[STATUS].to_numpy() == ending).any():
                time, weight = rows[TIME].to_numpy(float), rows[WEIGHT].to_numpy(float)
                self.hazards.append(baseline_hazard(np.zeros(len(rows)), time, ended, weight))
        raw = self._raw(rows)
        self.mean, self.sd = raw.mean(axis=0), np.where(np.ptp(raw, axis=0) > 0, raw.std(axis=0), 1)

    def of(self, rows: pd.DataFrame) -> np.ndarray:
        """The event comes first and, with follow-up, its cumulative hazard second."""
        return (self._raw(rows) - self.mean) / self.sd

    def _raw(self, rows: pd.DataFrame) -> np.ndarray:
        status = rows[STATUS].to_numpy()
        terms = [status == EVENT]
        if self.target.is_timed:
            time = rows[TIME].to_numpy()
            terms += [np.append(0, hazard)[np.searchsorted(at, time, side="right")] for at, hazard in self.hazards]
            terms += [status == COMPETING, (status == EVENT) & (time <= self.target.years[0])]
        terms += [np.log1p(pd.to_numeric(rows[name], errors="coerce").clip(0).fillna(0)) for name in self.markers]
        return np.column_stack(terms).astype(float)
