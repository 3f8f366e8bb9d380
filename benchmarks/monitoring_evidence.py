"""Simulations of drift over calendar time, behind `docs/monitoring.md`. Prints its tables as Markdown.

python -m benchmarks.monitoring_evidence [PART ...] [--data-sets 200]
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchmarks.evidence import print_tables
from cohortrisk.evaluate.evaluation import evaluate

RISK = 0.1
METRICS = ["oe_ratio", "uno_c", "auc", "calibration_slope"]


@dataclass(frozen=True)
class Hospital:
    periods: int = 8
    events: int = 200
    """Expected in each period, before any drift."""
    is_timed: bool = False
    """With a horizon of one year, drop-out that depends on age, and four more quarters that are too recent."""
    ageing: float = 0.0
    """How far the mean predictor moves over all periods, in standard deviations."""

    def findings(self, level: np.ndarray, seed: list[int]) -> pd.DataFrame:
        """`level` is each period's true O/E."""
        random, periods = np.random.default_rng(seed), self.periods + 4 * self.is_timed
        period = np.repeat(np.arange(periods), round(self.events / RISK))
        z = random.normal(size=period.size) + self.ageing * (period / periods - 0.5)
        risk = -np.expm1(-0.083 * np.exp(0.75 * z))
        true = np.minimum(risk * level[np.minimum(period, self.periods - 1)], 0.999)
        event = random.exponential(size=z.size) / -np.log1p(-true)
        entry = (period + random.random(z.size)) / 4
        leaves = np.minimum(periods / 4 - entry, random.exponential(10 * np.exp(0.5 * z)))
        ends = leaves if self.is_timed else 1
        names = np.array([f"{2000 + number // 4}-Q{number % 4 + 1}" for number in range(periods)])
        records = pd.DataFrame({"period": names[period], "risk": risk, "age": 60 + 10 * z})
        records = records.assign(time=np.minimum(event, ends), status=(event <= ends).astype(int))
        records["sex"] = random.random(z.size) < 0.5
        settings = {"metrics": METRICS, "replicates": 300, "detail": False, "seed": seed[-1]}
        time = "time" if self.is_timed else None
        return evaluate(records, ["risk"], 1, time=time, subgroups=["sex"], periods="period", **settings)["findings"]


def power(count: int) -> pd.DataFrame:
    """How often a drift in everyone's O/E is found, in percent, with 8 periods of 200 events."""
    last, ramp = np.arange(8) == 7, np.linspace(0, 1, 8)
    cases = {
        "Step to 1.3 in the last period": (Hospital(), 1.3**last),
        "Step to 0.7 in the last period": (Hospital(), 0.7**last),
        "Gradual rise to 1.3": (Hospital(), 1 + 0.3 * ramp),
        "Gradual fall to 0.7": (Hospital(), 1 - 0.3 * ramp),
        "Step to 1.3, censored": (Hospital(is_timed=True), 1.3**last),
        "Gradual rise to 1.3, censored": (Hospital(is_timed=True), 1 + 0.3 * ramp),
    }
    rows = {}
    for number, (name, (hospital, level)) in enumerate(cases.items()):
        each = (hospital.findings(level, [22, number, seed]) for seed in range(count // 2))
        found = [len(one.query("kind == 'drift' and subgroup == 'all' and metric == 'oe_ratio'")) > 0 for one in each]
        rows[name] = [100 * np.mean(found)]
    return pd.DataFrame(rows, index=["Found"]).T.rename_axis("Drift")


def false_alarms(count: int) -> pd.DataFrame:
    """A true model: how often there is any drift, and any tested finding at all, in percent."""
    cases = {
        "8 periods of 200 events": Hospital(),
        "The same, censored": Hospital(is_timed=True),
        "The same, with risk rising by case mix": Hospital(ageing=0.5),
        "48 periods of 15 events": Hospital(48, 15),
    }
    rows = {}
    for number, (name, hospital) in enumerate(cases.items()):
        each = [hospital.findings(np.ones(hospital.periods), [23, number, seed]) for seed in range(count)]
        rows[name] = 100 * np.mean(
            [[(one.kind == "drift").any(), one.p_adjusted.notna().any()] for one in each], axis=0
        )
    return pd.DataFrame(rows, index=["Drift", "Any finding"]).T.rename_axis("Case")


def has_shift(latest: int, fault: Callable[[pd.DataFrame], pd.DataFrame], seed: list[int]) -> bool:
    """Four periods of 1,000 records without outcomes, and then a latest one with this many, which has the fault."""
    random, size = np.random.default_rng(seed), 4000 + latest
    records = pd.DataFrame({"risk": -np.expm1(-0.083 * np.exp(0.75 * random.normal(size=size)))})
    records["risk"] = records["risk"].mask(random.random(size) < 0.02)
    records["creatinine"] = np.where(random.random(size) < 0.3, np.nan, 1)
    records["period"] = 2000 + np.minimum(np.arange(size) // 1000, 4)
    records = pd.concat([records[:4000], fault(records[4000:])])
    settings = {"thresholds": [0.1, 0.3], "inputs": ["creatinine"], "metrics": ["expected"], "detail": False}
    findings = evaluate(records, ["risk"], periods="period", replicates=300, seed=seed[-1], **settings)["findings"]
    return bool((findings.kind == "shift").any())


def shifts(count: int) -> pd.DataFrame:
    """How often there is any shift, in percent, by the records in the latest period."""
    faults = {
        "None": lambda rows: rows,
        "Risks halved": lambda rows: rows.assign(risk=rows.risk / 2),
        "Risks up by a third": lambda rows: rows.assign(risk=np.minimum(rows.risk * 4 / 3, 1)),
        "A further fifth unscored": lambda rows: rows.assign(risk=rows.risk.mask(rows.index % 5 == 0)),
        "An input missing in 50%, from 30%": lambda rows: rows.assign(
            creatinine=rows.creatinine.mask(rows.index % 7 < 2)
        ),
    }
    table = {
        name: {
            f"{latest:,}": 100
            * np.mean([has_shift(latest, fault, [24, number, seed]) for seed in range(count * (1 if number else 3))])
            for latest in (25, 100, 1000)
        }
        for number, (name, fault) in enumerate(faults.items())
    }
    return pd.DataFrame(table).T.rename_axis("Fault")


if __name__ == "__main__":
    print_tables(__doc__, (power, false_alarms, shifts), data_sets=200)
