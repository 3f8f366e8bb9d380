"""The main population as if nobody had started treatment."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cohortrisk.columns import EVERYONE, UNTREATED
from cohortrisk.errors import InputError, suggest
from cohortrisk.evaluate.records import Records, RiskColumns
from cohortrisk.evaluate.specification import Specification
from cohortrisk.groups.membership import are_assessed
from cohortrisk.metrics.followup import Followup
from cohortrisk.metrics.states import CENSORED, cut_at_horizon, snapped
from cohortrisk.metrics.treatment import censored_at_treatment, nearly_all_treated
from cohortrisk.metrics.valid import Validity, checked_numbers
from cohortrisk.target import Horizon

NEARLY_ALL_TREATED = "nearly everyone at some risks, or in some group, was treated"
_MOST_WITHOUT_STAND_INS = 0.02
"""The share of a group that may lack untreated people like them. It is less than the narrowest band of risk."""
_TIME_OR_NEVER = Validity(lambda values: ~np.isinf(values), "times from baseline, and nothing for those never treated")


def records_for(
    frame: pd.DataFrame,
    spec: Specification,
    risk_columns: RiskColumns,
    populations: Mapping[str, ArrayLike] | None,
    horizon: Horizon,
) -> Records:
    kind = UntreatedRecords if spec.untreated_part_of else Records
    return kind(frame, spec, risk_columns, populations, horizon)


class UntreatedRecords(Records):
    """Follow-up is censored where treatment starts, and those treated by baseline are in no population."""

    def __init__(
        self,
        frame: pd.DataFrame,
        spec: Specification,
        risk_columns: RiskColumns,
        populations: Mapping[str, ArrayLike] | None,
        horizon: Horizon,
    ) -> None:
        time, status = (frame[str(name)].to_numpy(float) for name in (spec.time, spec.status))
        started = _times_to_treatment(frame, str(spec.treatment))
        main = (populations or {EVERYONE: True})[str(spec.untreated_part_of)]
        self._is_member = np.asarray(main) & ~(started <= 0)
        self._as_followed = cut_at_horizon(time, status, float(horizon or 1))
        censored = frame.copy(deep=False)
        censored[spec.time], censored[spec.status] = censored_at_treatment(time, status, started)
        super().__init__(censored, spec, risk_columns, populations, horizon)

        self.populations = {UNTREATED: self._is_member[self.order]}
        rows = np.flatnonzero(self.is_assessed)
        is_treated = (snapped(started, self.horizon)[self.order] == self.time) & (self.state == CENSORED)
        self._lacks_stand_ins = np.zeros(self.size, dtype=bool)
        self._lacks_stand_ins[rows] = nearly_all_treated(
            is_treated[rows],
            (self.one_risk(model)[rows] for model in self.risks),
            (trait.codes[rows].astype(np.int64) for trait in self._traits),
        )

    def _who_is_assessed(self) -> np.ndarray:
        """By their follow-up alone. A group that treatment empties must not quietly leave the population."""
        time, state = (values[self.order] for values in self._as_followed)
        short = self.membership.short_groups(time, state, np.arange(self.size))
        return are_assessed(self.size, short) & self._is_member[self.order]

    def followup(self, rows: np.ndarray, counts: np.ndarray | None = None) -> Followup:
        followup = super().followup(rows, counts)
        if self._lacks_stand_ins[rows].mean() > _MOST_WITHOUT_STAND_INS:
            followup.reaches_horizon, followup.why_not_reached = False, NEARLY_ALL_TREATED
        return followup


def _times_to_treatment(frame: pd.DataFrame, name: str) -> np.ndarray:
    if name not in frame:
        raise InputError(f"The records have no column '{name}'. {suggest(name, map(str, frame.columns))}")
    started = checked_numbers(frame[name], f"Column '{name}'", _TIME_OR_NEVER)
    if np.isin(started, [0, 1]).all():
        raise InputError(f"Column '{name}' is a yes or no. `treatment` needs the time at which it started.")
    return started
