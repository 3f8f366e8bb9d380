"""Simulations with missing inputs and a known truth, behind `docs/evidence.md`. Prints its tables as Markdown.

python -m benchmarks.imputation_evidence [PART ...] [--data-sets 200]
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from pydantic import TypeAdapter
from scipy.special import expit

from benchmarks.evidence import print_tables
from cohortrisk.evaluate.evaluation import evaluate
from cohortrisk.models.equations.formulas import Expression
from cohortrisk.models.imputation import Imputation
from cohortrisk.models.kinds.equation import EquationModel
from cohortrisk.models.missing.drawn import with_shared_copies
from cohortrisk.models.registry import AnyModel
from cohortrisk.models.run import fit_and_predict
from cohortrisk.models.task import Task
from cohortrisk.target import Target

HORIZON, SIZE = 10, 3000
TARGET = Target("the outcome", is_timed=True, years=(HORIZON,))
INCOMPLETE = ["pressure", "marker", "smoking"]
METHODS = ["scored", "conditional", "multiple"]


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

    def draw(self, random: np.random.Generator, *, in_one_group: bool = False) -> pd.DataFrame:
        """The two groups are alike. Values go missing more in the young, who are at low risk, and in group `b`."""
        years, group = random.normal(size=SIZE), random.integers(2, size=SIZE)
        pressure = 0.4 * years + 0.9 * random.normal(size=SIZE)
        marker = 0.2 * years + 0.3 * pressure + 0.9 * random.normal(size=SIZE)
        smoking = (random.random(SIZE) < expit(-0.9 - 0.4 * years + 0.3 * marker)).astype(float)
        score = np.array(list(self.coefficients.values())) @ [years, pressure, marker, smoking]
        ends, censored = random.exponential(1 / (self.rate * np.exp(score))), random.uniform(0, 40, SIZE).clip(max=12)
        rows = pd.DataFrame({"years": years, "pressure": pressure, "smoking": smoking})
        rows["marker"] = marker if self.marker_term == "marker" else np.exp(marker)
        rows = rows.join(rows[INCOMPLETE].add_prefix("true_"))
        chance = group * expit(-0.8 * years) if in_one_group else expit(-1.45 - 0.8 * years + 0.9 * group)
        rows[INCOMPLETE] = rows[INCOMPLETE].mask(
            np.broadcast_to(random.random((SIZE, 1 if self.together else 3)) < chance[:, None], (SIZE, 3))
        )
        return rows.assign(
            cohort="clinic",
            group=pd.Categorical.from_codes(group, ["a", "b"]),
            exact=-np.expm1(-self.rate * HORIZON * np.exp(score)),
            _person=np.arange(SIZE),
            _weight=1.0,
            _time=np.minimum(ends, censored),
            _status=(ends <= censored).astype("int8"),
        )


SCENARIOS = {
    "Missing separately": Scenario(),
    "Missing together; a skewed marker; more events": Scenario("ln(marker)", together=True, rate=0.03),
}


def scored(scenario: Scenario, rows: pd.DataFrame, method: str, seed: int) -> pd.DataFrame:
    """By the true model, with nobody to train on."""
    model, rule = scenario.true_model, Imputation(method=method)
    task = Task(rows, None, TARGET, seed, imputation=rule, with_tables=False)
    if method == "multiple":
        rows = with_shared_copies([model], replace(task, subgroups=["group"]))
    return fit_and_predict(model, replace(task, train=rows[:0]), rows).predictions


def data_sets(part: int, count: int, *, in_one_group: bool = False) -> Iterator[tuple[str, int, pd.DataFrame]]:
    for name, scenario in SCENARIOS.items():
        for number in range(count):
            yield name, number, scenario.draw(np.random.default_rng([part, number]), in_one_group=in_one_group)


def level(count: int) -> pd.DataFrame:
    """The true mean risk over the predicted one, which is O/E without the chance in the outcomes."""
    found = []
    for name, number, rows in data_sets(0, max(count // 10, 2)):
        for method in METHODS:
            risk = scored(SCENARIOS[name], rows, method, number)["risk"]
            found.append((name, method, 100 * (rows["exact"].mean() / risk.mean() - 1)))
    excess = pd.DataFrame(found, columns=["Scenario", "Method", "excess"]).groupby(["Scenario", "Method"], sort=False)
    return excess["excess"].agg(**{"O/E above 1, %": "mean", "SE": "sem"})


def coefficients(count: int) -> pd.DataFrame:
    """Bias is against the fit to the same people with nothing missing, which removes most of the noise."""
    found = []
    for name, number, rows in data_sets(1, count):
        truth = pd.Series(SCENARIOS[name].coefficients)
        model = TypeAdapter(AnyModel).validate_python({"kind": "cox", "predictors": list(truth.index)})
        whole = rows.assign(**{variable: rows[f"true_{variable}"] for variable in INCOMPLETE})
        fits = {}
        for method, given in {"none": whole, "training": rows, "conditional": rows}.items():
            task = Task(given, None, TARGET, number, imputation=Imputation(method=method))
            fits[method] = fit_and_predict(model, task, rows[:0]).tables["coefficients"].set_index("term")[: len(truth)]
        for method, fit in fits.items():
            bias = 100 * (fit["coefficient"] - fits["none"]["coefficient"]) / truth
            covers = 100 * truth.between(fit["lower"], fit["upper"])
            keys = {"Scenario": name, "Method": "complete" if method == "none" else method, "Term": truth.index}
            found.append(pd.DataFrame(keys | {"bias": bias, "covers": covers}))
    by_term = pd.concat(found).groupby(["Scenario", "Method", "Term"], sort=False)
    return by_term.agg(**{"Bias, %": ("bias", "mean"), "SE": ("bias", "sem"), "Coverage, %": ("covers", "mean")})


def gaps(count: int) -> pd.DataFrame:
    """Inputs are missing in one of two equal groups."""
    found = []
    settings = {
        "time": "_time",
        "status": "_status",
        "subgroups": [["group"]],
        "metrics": ["oe_ratio"],
        "detail": False,
    }
    for name, number, rows in data_sets(2, count // 2, in_one_group=True):
        risks = {"complete": rows[["exact"]]}
        risks |= {method: by_copy(scored(SCENARIOS[name], rows, method, number)) for method in METHODS}
        for method, own in risks.items():
            models = {"true": {HORIZON: list(own) if own.shape[1] > 1 else own.columns[0]}}
            table = evaluate(rows.assign(**own), models, HORIZON, replicates=200, seed=number, **settings)["contrasts"]
            (p,) = table["p"][
                table["subgroup"].str.startswith("group=") & table["versus_subgroup"].str.startswith("group=")
            ]
            found.append((name, method, 100 * (p < 0.05)))
    table = pd.DataFrame(found, columns=["Scenario", "Method", "An O/E gap at p < 0.05, %"])
    return table.groupby(["Scenario", "Method"], sort=False).mean()


def by_copy(predictions: pd.DataFrame) -> pd.DataFrame:
    if "copies" not in predictions:
        return predictions[["risk"]]
    drawn = predictions["copies"].dropna()
    risks = np.tile(predictions[["risk"]], len(drawn.iloc[0]))
    risks[drawn.index] = np.stack(drawn)
    return pd.DataFrame(risks).add_prefix("risk")


if __name__ == "__main__":
    print_tables(__doc__, (level, coefficients, gaps), data_sets=200)
