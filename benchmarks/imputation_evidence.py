"""Simulations with missing inputs and a known truth, behind `docs/evidence.md`. Prints its tables as Markdown.

python -m benchmarks.imputation_evidence [PART ...] [--data-sets 100] [--seed 1]
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from pydantic import TypeAdapter
from scipy.special import expit

from cohortrisk.evaluate.evaluation import evaluate
from cohortrisk.models.equations.formulas import Expression
from cohortrisk.models.imputation import Imputation
from cohortrisk.models.kinds.equation import EquationModel
from cohortrisk.models.missing.drawn import with_shared_copies
from cohortrisk.models.registry import AnyModel
from cohortrisk.models.run import Result, fit_and_predict
from cohortrisk.models.task import Task
from cohortrisk.target import Target

HORIZON, SIZE = 10, 3000
TARGET = Target("the outcome", is_timed=True, years=(HORIZON,))
INCOMPLETE = ["pressure", "marker", "smoking"]


@dataclass(frozen=True)
class Scenario:
    marker_term: str = "marker"
    """A logarithm makes the marker skewed."""
    together: bool = False
    """Whether the three are missing in the same people, as the tests of one visit are."""
    rate: float = 0.015

    @property
    def coefficients(self) -> dict[str, float]:
        return {"years": 0.5, "pressure": 0.4, self.marker_term: 0.35, "smoking": 0.6}

    @property
    def true_model(self) -> EquationModel:
        score = " + ".join(f"{value} * {term}" for term, value in self.coefficients.items())
        formula = Expression(form="expression", risk=f"1 - exp(-{self.rate * HORIZON} * exp({score}))")
        equation = {"format": 1, "label": "Truth", "citation": "", "outcome": "", "horizon": HORIZON}
        equation |= {"verification": "", "inputs": {name: {} for name in formula.reads()}, "formula": formula}
        return EquationModel.model_validate({"kind": "equation", "equation": equation})

    def draw(self, size: int, random: np.random.Generator, *, in_one_group: bool = False) -> pd.DataFrame:
        """The two groups are alike. Values go missing more in the young, who are at low risk, and in group `b`."""
        years, group = random.normal(size=size), random.integers(2, size=size)
        pressure = 0.4 * years + 0.9 * random.normal(size=size)
        marker = 0.2 * years + 0.3 * pressure + 0.9 * random.normal(size=size)
        smoking = (random.random(size) < expit(-0.9 - 0.4 * years + 0.3 * marker)).astype(float)
        score = np.array(list(self.coefficients.values())) @ [years, pressure, marker, smoking]
        ends, censored = random.exponential(1 / (self.rate * np.exp(score))), random.uniform(0, 40, size).clip(max=12)
        rows = pd.DataFrame({"years": years, "pressure": pressure, "smoking": smoking})
        rows["marker"] = marker if self.marker_term == "marker" else np.exp(marker)
        chance = group * expit(-0.8 * years) if in_one_group else expit(-1.45 - 0.8 * years + 0.9 * group)
        rows[INCOMPLETE] = rows[INCOMPLETE].mask(
            np.broadcast_to(random.random((size, 1 if self.together else 3)) < chance[:, None], (size, 3))
        )
        return rows.assign(
            cohort="clinic",
            group=pd.Categorical.from_codes(group, ["a", "b"]),
            exact=-np.expm1(-self.rate * HORIZON * np.exp(score)),
            _person=np.arange(size),
            _weight=1.0,
            _time=np.minimum(ends, censored),
            _status=(ends <= censored).astype("int8"),
        )


SCENARIOS = {
    "Missing separately": Scenario(),
    "Missing together; a skewed marker; more events": Scenario("ln(marker)", together=True, rate=0.03),
}


def scored(scenario: Scenario, rows: pd.DataFrame, method: str, seed: int) -> Result:
    """By the true model, with nobody to train on."""
    model, rule = scenario.true_model, Imputation(method=method)
    task = Task(rows, None, TARGET, seed, imputation=rule, with_tables=False)
    if method == "multiple":
        rows = with_shared_copies([model], replace(task, subgroups=["group"]))
    return fit_and_predict(model, replace(task, train=rows[:0]), rows)


def level(scenario: Scenario, data_sets: int, seed: int) -> Iterator[dict[str, str]]:
    """The true mean risk over the predicted one, which is O/E without the chance in the outcomes."""
    ratios: dict[str, list[float]] = {"scored": [], "conditional": [], "multiple": []}
    for number in range(max(data_sets // 5, 2)):
        rows = scenario.draw(SIZE, np.random.default_rng([seed, 0, number]))
        for method, own in ratios.items():
            own.append(rows["exact"].mean() / scored(scenario, rows, method, number).predictions["risk"].mean())
    for method, own in ratios.items():
        error = np.std(own, ddof=1) / np.sqrt(len(own))
        yield {"Method": f"`{method}`", "Samples": str(len(own)), "O/E (SE)": f"{np.mean(own):.3f} ({error:.3f})"}


def coefficients(scenario: Scenario, data_sets: int, seed: int) -> Iterator[dict[str, str]]:
    truth = pd.Series(scenario.coefficients)
    model = TypeAdapter(AnyModel).validate_python({"kind": "cox", "predictors": list(truth.index)})
    for method in ("training", "conditional"):
        tables = []
        for number in range(data_sets):
            rows = scenario.draw(SIZE, np.random.default_rng([seed, 1, number]))
            task = Task(rows, None, TARGET, number, imputation=Imputation(method=method))
            table = fit_and_predict(model, task, rows[:0]).tables["coefficients"]
            tables.append(table.set_index("term").loc[truth.index].assign(truth=truth).reset_index(names="term"))
        found = pd.concat(tables).eval("bias = coefficient / truth - 1\ncovers = lower <= truth <= upper")
        for term, own in found.groupby("term", sort=False):
            yield {
                "Method": f"`{method}`",
                "Term": str(term),
                "Samples": str(len(own)),
                "Bias (SE)": f"{own['bias'].mean():+.1%} ({own['bias'].sem():.1%})",
                "Coverage": f"{own['covers'].mean():.1%}",
            }


def gaps(scenario: Scenario, data_sets: int, seed: int) -> Iterator[dict[str, str]]:
    for method in ("scored", "conditional", "multiple"):
        p = []
        for number in range(data_sets):
            rows = scenario.draw(SIZE, np.random.default_rng([seed, 2, number]), in_one_group=True)
            found = scored(scenario, rows, method, number).predictions
            risks = {"risk": found["risk"].to_numpy()}
            if method == "multiple":
                drawn, copies = found["copies"].notna().to_numpy(), np.tile(risks["risk"], (Imputation().draws, 1))
                copies[:, drawn] = np.stack(found["copies"][drawn], axis=1)
                risks = {f"risk{copy}": risk for copy, risk in enumerate(copies)}
            models = {"true": {HORIZON: list(risks) if len(risks) > 1 else "risk"}}
            settings = {"metrics": ["oe_ratio"], "replicates": 200, "detail": False, "censoring": "marginal"}
            contrasts = evaluate(
                rows.assign(**risks), models, HORIZON, time="_time", status="_status", subgroups=[["group"]], **settings
            )["contrasts"]
            p.append(contrasts["p"][contrasts["versus_subgroup"].fillna("").str.startswith("group")].iloc[0])
        yield {
            "Method": f"`{method}`",
            "Samples": str(len(p)),
            "An O/E gap at p < 0.05": f"{np.mean(np.less(p, 0.05)):.1%}",
        }


PARTS = {"level": level, "coefficients": coefficients, "gaps": gaps}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--data-sets", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    for part in arguments.parts or PARTS:
        lines = [
            {"Scenario": name} | line
            for name, scenario in SCENARIOS.items()
            for line in PARTS[part](scenario, arguments.data_sets, arguments.seed)
        ]
        for cells in [lines[0], ["---"] * len(lines[0]), *(line.values() for line in lines)]:
            print("|", " | ".join(cells), "|")
        print(flush=True)


if __name__ == "__main__":
    main()
