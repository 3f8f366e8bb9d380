"""Claims about a model at the study's thresholds: that using it does harm, and that its risks are wrong there."""

from functools import partial

import numpy as np

from cohortrisk.columns import EVERYONE
from cohortrisk.evaluate.cells import Cell
from cohortrisk.evaluate.claims import Claims, Family, Finding, Test
from cohortrisk.evaluate.faults import degrees_of_freedom, miscalibration
from cohortrisk.evaluate.question import Evidence
from cohortrisk.metrics.catalog import CURVE_RATIO, FEW_EVENTS
from cohortrisk.metrics.inference import percentile_interval
from cohortrisk.metrics.states import EVENT

HARM = "harm"
"""The kind of a claim that shows only in the verdict."""


def add_threshold_claims(claims: Claims, evidence: Evidence, cell: Cell, model: str) -> None:
    if cell.is_thin:
        return
    spec, records = evidence.spec, evidence.records
    family = Family("at thresholds", 1, spec.is_main(model))
    risk, is_event = records.risks[model][cell.rows], records.state[cell.rows] == EVENT
    for metric, threshold in spec.keys((model,)):
        if threshold is None:
            continue
        draws = cell.draws(model, metric, threshold)
        row = evidence.place | {"model": model, "subgroup": EVERYONE, "metric": metric, "threshold": threshold}
        if metric == CURVE_RATIO.name:
            test = Test.of(np.log(draws), degrees_of_freedom(metric, cell))
            claims.add(family, test, partial(_curve_finding, row, draws, cell.df, spec.margin))
        elif metric in ("net_benefit", "net_benefit_over_treat_all"):
            # Beside treating nobody, the flagged are treated differently. Beside treating everyone, the others are.
            differs = (risk >= threshold) == (metric == "net_benefit")
            events, expected = is_event[differs].sum(), risk[differs].sum()
            if max(events, expected) >= FEW_EVENTS:
                test = Test.below_zero(draws, min(cell.df, max(events, expected)))
                claims.add(family, test, partial(dict, row, kind=HARM))


def _curve_finding(row: Finding, ratio: np.ndarray, df: float, margin: float) -> Finding | None:
    lower, upper = percentile_interval(ratio, df)
    return row | miscalibration(CURVE_RATIO.name, ratio[0]) if lower > margin or upper < 1 / margin else None
