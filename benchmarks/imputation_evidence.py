"""Simulations with missing inputs and a known truth, behind `docs/evidence.md`. Prints its tables as Markdown.

python -m benchmarks.imputation_evidence [PART ...] [--data-sets 200]
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd
from pydantic import TypeAdapter
from scipy.special import expit

from benchmarks.evidence import print_tables
from cohortrisk.evaluate.evaluation import evaluate
from cohortrisk.models.equations.formulas import Expression, Score, names_in
from cohortrisk.models.equations.risks import score_of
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
    if "copies" not in predictions or predictions["copies"].isna().all():
        return predictions[["risk"]]
    drawn = predictions["copies"].dropna()
    risks = np.tile(predictions[["risk"]], len(drawn.iloc[0]))
    risks[drawn.index] = np.stack(drawn)
    return pd.DataFrame(risks).add_prefix("risk")


_SURVIVAL, _LOG_ODDS = 0.9, -2.2
U_SHAPE = {"pressure^2": 0.5}
SHAPES = {
    "U shape": U_SHAPE,
    "Logarithm": {"ln(marker)": 0.7},
    "Cut point": {"(pressure > 0.5)::double": 1.2},
    "Interaction": {"pressure": 0.3, "years * pressure": 0.6},
    "Cut point of a ratio": {"(marker / exp(pressure) > 2)::double": 1.2},
}
# The true effects, and those of the equation that is validated.
WRONG = {
    "Too steep a U": (U_SHAPE, {"pressure^2": 0.8}),
    "A U where there is none": ({}, U_SHAPE),
    "A line for a U": (U_SHAPE | {"pressure": 0.3}, {"pressure": 0.3}),
    "An interaction where there is none": ({"pressure": 0.3}, SHAPES["Interaction"]),
}
OUTCOMES = {"timed": TARGET, "yes/no": Target("the outcome", is_timed=False)}


def equation_of(effects: dict[str, float], target: Target) -> EquationModel:
    cox, logistic = {"form": "cox", "baseline_survival": _SURVIVAL}, {"form": "logistic", "intercept": _LOG_ODDS}
    formula = (cox if target.is_timed else logistic) | {"coefficients": {"years": 0.5} | effects}
    inputs = {name: {} for name in names_in(["years", *effects])}
    about = {"format": 2, "label": "Equation", "citation": "", "outcome": "", "verification": ""}
    equation = about | {"horizon": target.main_horizon, "inputs": inputs, "formula": formula}
    return EquationModel.model_validate({"kind": "equation", "equation": equation})


def shaped(
    effects: dict[str, float], target: Target, random: np.random.Generator, size: int = SIZE
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Complete rows, and the same with about 40% of two inputs missing: more in the young and those with no event."""
    years = random.normal(size=size)
    pressure = 0.4 * years + 0.9 * random.normal(size=size)
    marker = np.exp(0.3 * pressure + 0.9 * random.normal(size=size))
    rows = pd.DataFrame({"years": years, "pressure": pressure, "marker": marker})
    score = score_of(Score(coefficients={"years": 0.5} | effects), rows)
    hazard = -np.log(_SURVIVAL) * np.exp(score) if target.is_timed else np.logaddexp(0, _LOG_ODDS + score)
    ends, censored = random.exponential(HORIZON / hazard), random.uniform(0, 40, size).clip(max=12)
    has_event = ends <= (censored if target.is_timed else HORIZON)
    rows = rows.assign(cohort="clinic", _person=np.arange(size), _weight=1.0, _status=has_event.astype("int8"))
    rows = rows.assign(_time=np.minimum(ends, censored)) if target.is_timed else rows
    chance = expit(-0.35 - 0.5 * years - 0.5 * has_event)
    return rows, rows.assign(**{name: rows[name].mask(random.random(size) < chance) for name in ("pressure", "marker")})


def validated(model: EquationModel, rows: pd.DataFrame, target: Target, seed: int, replicates: int) -> pd.DataFrame:
    """Under `multiple`, by metric."""
    task = Task(rows, None, target, seed, imputation=Imputation(method="multiple"), with_tables=False)
    drawn = with_shared_copies([model], task)
    risks = by_copy(fit_and_predict(model, replace(task, train=rows[:0]), drawn).predictions)
    outcome = {"time": "_time" if target.is_timed else None, "status": "_status"}
    settings = {"metrics": ["calibration_slope", "oe_ratio", "auc"], "replicates": replicates, "detail": False}
    models = {"model": list(risks) if risks.shape[1] > 1 else "risk"}
    found = evaluate(rows.assign(**risks), models, target.main_horizon, seed=seed, **outcome, **settings)
    return found["metrics"].set_index("metric").loc[settings["metrics"]]


def _validations(
    cases: dict[str, tuple[dict[str, float], dict[str, float]]], count: int, size: int = SIZE
) -> pd.DataFrame:
    """Times 100. Intervals should cover the values in 400,000 people with nothing missing."""
    found = []
    for case, ((name, (truth, effects)), (outcome, target)) in enumerate(product(cases.items(), OUTCOMES.items())):
        model = equation_of(effects, target)
        right = validated(model, shaped(truth, target, np.random.default_rng(0), 400_000)[0], target, 0, 0)["estimate"]
        for number in range(count):
            both = shaped(truth, target, np.random.default_rng([3, case, number]), size)
            for inputs, rows in zip(("complete", "imputed"), both, strict=True):
                own = validated(model, rows, target, number, 300)
                covers = right.between(own["lower"], own["upper"]).add_suffix(" covers")
                is_off = not own["lower"].iloc[0] <= 1 <= own["upper"].iloc[0]
                keys = {"Case": name, "Outcome": outcome, "Inputs": inputs}
                found.append(keys | dict(own["estimate"]) | dict(covers) | {"slope is not 1": is_off})
    return 100 * pd.DataFrame(found).groupby(["Case", "Outcome", "Inputs"], sort=False).mean()


def true_equations(count: int) -> pd.DataFrame:
    return _validations({name: (effects, effects) for name, effects in SHAPES.items()}, count // 2)


def wrong_equations(count: int) -> pd.DataFrame:
    return _validations(WRONG, count // 2)


def few_events(count: int) -> pd.DataFrame:
    return _validations({"U shape": (U_SHAPE, U_SHAPE), "Too steep a U": WRONG["Too steep a U"]}, count // 2, size=400)


def fitted_shapes(count: int) -> pd.DataFrame:
    """The last coefficient of the true terms, or a spline's effect at 1.5 SD below the median, which is 0."""
    found = []
    cases = product([*SHAPES.items(), ("Spline", U_SHAPE)], OUTCOMES.items())
    for case, ((name, truth), (outcome, target)) in enumerate(cases):
        terms = [{"term": "pressure", "knots": 5}] if name == "Spline" else list(truth)
        model = TypeAdapter(AnyModel).validate_python({"kind": "cox", "predictors": ["years", *terms]})
        for number in range(count // 2):
            both = shaped(truth, target, np.random.default_rng([4, case, number]))
            for inputs, rows in zip(("complete", "imputed"), both, strict=True):
                tables = fit_and_predict(model, Task(rows, None, target, number), rows[:0]).tables
                if name == "Spline":
                    at = tables["effects"].query("term == 'pressure'").sort_values("value", key=lambda x: abs(x + 1.5))
                    right = 0.5 * (at["value"].iloc[0] ** 2 - at["reference"].iloc[0] ** 2)
                    estimate, lower, upper = np.log(at[["ratio", "lower", "upper"]].iloc[0])
                else:
                    *_, (term, right) = truth.items()
                    table = tables["coefficients"].set_index("term")
                    estimate, lower, upper = table.loc[term, ["coefficient", "lower", "upper"]]
                found.append((name, outcome, inputs, estimate / right, lower <= right <= upper))
    columns = ["Case", "Outcome", "Inputs", "Percent of the truth", "Coverage"]
    return 100 * pd.DataFrame(found, columns=columns).groupby(columns[:3], sort=False).mean()


if __name__ == "__main__":
    print_tables(
        __doc__, (level, coefficients, gaps, true_equations, wrong_equations, few_events, fitted_shapes), data_sets=200
    )
