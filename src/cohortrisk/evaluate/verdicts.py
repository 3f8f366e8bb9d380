"""Whether each model is fit to use: it must rank well and be calibrated, and the data may not tell."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from cohortrisk.columns import EVERYONE
from cohortrisk.evaluate.claims import Finding
from cohortrisk.evaluate.faults import distance_from_one
from cohortrisk.evaluate.precision import rounded_up
from cohortrisk.evaluate.specification import Specification
from cohortrisk.evaluate.support import PROBABLY, Support
from cohortrisk.evaluate.thresholds import HARM
from cohortrisk.files.schemas import PASSING, Status
from cohortrisk.files.tables import rows_of
from cohortrisk.metrics.catalog import CALIBRATION, FEW_EVENTS, LEAST_USEFUL_C, LEVEL, Z, is_within_margin

_CLEARLY = 3.3  # Standard errors that chance passes once in a thousand times.
_MOST_TIMES_THE_EVENTS = 100
"""An estimate that would need more lies at a limit, where more events may never settle it."""
GOOD, POOR, UNCLEAR = "good", "poor", "unclear"


def verdict_rows(
    metrics: pd.DataFrame, tested: list[Finding], supports: Mapping[str, Support], spec: Specification
) -> Iterator[Finding]:
    """`metrics` are those of one population as a whole, at one horizon, and `tested` its findings."""
    cards = {
        str(model): _Scorecard(
            str(model),
            rows_of(rows),
            [row for row in tested if row["model"] == model],
            supports.get(str(model), Support()),
            spec,
        )
        for model, rows in metrics.groupby("model", sort=False)
    }
    verdicts = {model: card.verdict() for model, card in cards.items()}
    passing = [model for model, verdict in verdicts.items() if verdict["reason"] in PASSING]
    for model in passing:
        better = [row["model"] for row in tested if row.get("versus_model") == model]
        rivals = [rival for rival in better if rival in passing and rival not in spec.recalibrated_here]
        if model in spec.recalibrated_here:
            verdicts[model] = {"reason": "circular"}
        elif rivals:
            verdicts[model] = {"reason": "outranked", "versus_model": rivals[0]}
    for model, card in cards.items():
        first = card.rows[0]
        named = {"kind": "verdict", "model": model, "population": first.population, "subgroup": EVERYONE}
        named["horizon"] = first.horizon
        yield named | verdicts[model] | {"support": card.support.share}
        yield from (named | cell for cell in card.cells())
        if card.is_inverted():
            yield named | {"kind": "caution", "reason": "inverted", "metric": spec.ranking}


@dataclass
class _Scorecard:
    """All that is known of one model at one horizon."""

    model: str
    rows: list[Any]
    findings: list[Finding]
    support: Support
    spec: Specification

    @cached_property
    def judged(self) -> dict[str, Any]:
        names = self.spec.headline_metrics(self.model)
        return {row.metric: row for row in self.rows if row.metric in names}

    def verdict(self) -> Finding:
        """The first that applies."""
        marks = {metric: self._mark(row) for metric, row in self.judged.items()}
        ranking, calibration = marks.get(self.spec.ranking), [marks[name] for name in marks if name in CALIBRATION]
        if not any(row.n for row in self.rows):
            return {"reason": "unscored"}
        if ranking == POOR:
            return {"reason": "no_ranking"}
        if any(map(self._has_drifted_out, self.findings)):
            return {"reason": "drifted"}
        if POOR in calibration:
            return {"reason": "miscalibrated"}
        if harmful_at := self._harmful_at():
            return {"reason": "harmful", "threshold": min(harmful_at)}
        if self.support.probably_off:
            return {"reason": "probably_miscalibrated"}
        if any(map(_is_uneven, self.findings)):
            return {"reason": "uneven"}
        if self.support.complete_records_disagree:
            return {"reason": "cannot_tell", "unsure": "complete_records"}
        if ranking == GOOD and all(row.status == Status.OK for row in self.judged.values()):
            if not calibration:
                return {"reason": "ranks_only"}
            if calibration == [GOOD, GOOD]:
                return {"reason": "fit"}
            if len(calibration) == 2 and self.support.share >= PROBABLY:
                return {"reason": "probably_fit"}
        return {"reason": "cannot_tell"} | self._what_would_settle([name for name in marks if marks[name] != GOOD])

    def cells(self) -> Iterator[Finding]:
        for metric, row in self.judged.items():
            refitted = [LEVEL.name] if self.model in self.spec.level_only else CALIBRATION
            mark, is_circular = self._mark(row), self.model in self.spec.recalibrated_here and metric in refitted
            yield {"metric": metric, "reason": UNCLEAR if is_circular and mark == GOOD else mark}
        over_all = {row.threshold: row.lower for row in self.rows if row.metric == "net_benefit_over_treat_all"}
        for row in (row for row in self.rows if row.metric == "net_benefit"):
            is_good = row.status == Status.OK and row.lower > 0 and over_all.get(row.threshold, 0) > 0
            mark = POOR if row.threshold in self._harmful_at() else GOOD if is_good else UNCLEAR
            yield {"metric": row.metric, "threshold": row.threshold, "reason": mark}

    def is_inverted(self) -> bool:
        row = self.judged.get(self.spec.ranking)
        return bool(row and row.status == Status.OK and row.estimate + _CLEARLY / Z * (row.upper - row.estimate) < 0.5)

    def _limits(self, metric: str) -> tuple[float, float]:
        return (1 / self.spec.margin, self.spec.margin) if metric in CALIBRATION else (LEAST_USEFUL_C, np.inf)

    def _mark(self, row: Any) -> str:
        low, high = self._limits(row.metric)
        if row.status != Status.OK:
            return UNCLEAR
        return (
            GOOD if low <= row.lower and row.upper <= high else POOR if row.upper < low or row.lower > high else UNCLEAR
        )

    def _harmful_at(self) -> list[float]:
        return [row["threshold"] for row in self.findings if row["kind"] == HARM]

    def _has_drifted_out(self, row: Finding) -> bool:
        if row["kind"] != "drift" or row["subgroup"] != EVERYONE:
            return False
        latest, before = row["subgroup_estimate"], row["versus_estimate"]
        if row["metric"] not in CALIBRATION:
            return latest < min(LEAST_USEFUL_C, before)
        is_worse = distance_from_one(latest) > distance_from_one(before) or (latest > 1) != (before > 1)
        return is_worse and not is_within_margin(latest, latest, self.spec.margin)

    def _what_would_settle(self, unsure: list[str]) -> Finding:
        """The measure that is furthest from settled, and the events that would settle it if its estimate stayed."""
        needed = {metric: self._events_to_settle(self.judged[metric]) for metric in unsure}
        if not needed:
            return {}
        worst = max(needed, key=lambda metric: np.nan_to_num(needed[metric], nan=0, posinf=np.inf))
        return {"unsure": worst, "events_needed": rounded_up(needed[worst]) if np.isfinite(needed[worst]) else np.nan}

    def _events_to_settle(self, row: Any) -> float:
        """Enough for each end of the interval to lie on the estimate's side of the limits."""
        if not np.isfinite(row.lower + row.upper):
            return np.nan
        times = max(
            ((row.upper if limit > row.estimate else row.lower) - row.estimate) ** 2
            / max((limit - row.estimate) ** 2, 1e-12)
            for limit in self._limits(row.metric)
        )
        if times > _MOST_TIMES_THE_EVENTS:
            return np.inf
        needed = max(row.events * times, FEW_EVENTS)
        return needed if needed > row.events else np.nan


def _is_uneven(row: Finding) -> bool:
    return row["kind"] == "miscalibration" and (row["subgroup"] != EVERYONE or row["metric"] not in CALIBRATION)
