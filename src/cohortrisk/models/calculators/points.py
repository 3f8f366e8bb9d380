"""A regression as points to add up, in the manner of Harrell's `nomogram`: the strongest predictor spans 0 to 100."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress, pairwise, product
from math import floor, log10, prod
from typing import NamedTuple

import numpy as np
import pandas as pd

from cohortrisk import sql
from cohortrisk.models.calculators.expressions import CannotBeWritten
from cohortrisk.models.equations.format import Equation, Input
from cohortrisk.models.equations.formulas import CauseSpecific, Form, Logistic, ProportionalHazards, Score, Strata
from cohortrisk.models.equations.risks import risk_of, score_of
from cohortrisk.target import duration

_MOST_VALUES, _MOST_COMBINATIONS, _MOST_SCALES, _MOST_RISK_SCALES = 12, 12, 30, 6
_BEND = 0.015
"""The share of a scale by which reading between two marks may be out."""


class PointsScale(NamedTuple):
    """A predictor's points. One that interacts with categories has a scale for each of their combinations."""

    label: str
    values: list[str]
    points: np.ndarray
    is_number: bool


class RiskScale(NamedTuple):
    label: str
    formula: ProportionalHazards | Logistic


@dataclass(frozen=True)
class PointsModel:
    scales: list[PointsScale]
    risk_scales: list[RiskScale]
    highest_total: float
    lowest_score: float
    score_per_point: float

    def risk_at(self, totals: np.ndarray, scale: RiskScale) -> np.ndarray:
        of_total = scale.formula.model_copy(update={"where": None, "coefficients": {"score": 1.0}})
        return risk_of(of_total, pd.DataFrame({"score": self.lowest_score + self.score_per_point * totals}))


def points_of(equation: Equation) -> PointsModel:
    """Raises `CannotBeWritten`, whose message ends the sentence "... because"."""
    risk_scales = list(_risk_scales(equation))
    coefficients = risk_scales[0].formula.coefficients
    if not coefficients:
        raise CannotBeWritten("it has no predictors")
    if any(scale.formula.coefficients != coefficients for scale in risk_scales):
        raise CannotBeWritten("its groups have different coefficients")
    blocks = [_scores(equation, names, terms) for names, terms in _acting_together(coefficients)]
    if sum(map(len, blocks)) > _MOST_SCALES or len(risk_scales) > _MOST_RISK_SCALES:
        raise CannotBeWritten("it has too many predictors or strata for a page")
    scores = [np.concatenate([scale.points for scale in block]) for block in blocks]
    if not (per_point := max(map(np.ptp, scores)) / 100):
        raise CannotBeWritten("it has no predictors")
    scales = [
        scale._replace(points=(scale.points - own.min()) / per_point)
        for block, own in zip(blocks, scores, strict=True)
        for scale in block
    ]
    return PointsModel(scales, risk_scales, sum(map(np.ptp, scores)) / per_point, sum(map(min, scores)), per_point)


def _risk_scales(equation: Equation) -> Iterator[RiskScale]:
    for years, formula in equation.formulas.items():
        label = f"Risk within {duration(years)}" if years else "Probability"
        if isinstance(formula, Strata) and not formula.define:
            yield from (RiskScale(f"{label}, where {one.where}", _regression(one)) for one in formula.strata)
        else:
            yield RiskScale(label, _regression(formula))


def _regression(formula: Form) -> ProportionalHazards | Logistic:
    if isinstance(formula, CauseSpecific):
        raise CannotBeWritten("its risk rests on two scores, one for competing events. A Fine-Gray model has one")
    if not isinstance(formula, ProportionalHazards | Logistic) or formula.trees or formula.define:
        raise CannotBeWritten("it is not one regression")
    return formula


def _acting_together(coefficients: dict[str, float]) -> list[tuple[list[str], dict[str, float]]]:
    """Sets of variables that share no term with any other, each with its terms."""
    sets: list[list[str]] = []
    for names in (sql.parse(term).names for term in coefficients):
        joined = [one for one in sets if not set(one).isdisjoint(names)]
        place = sets.index(joined[0]) if joined else len(sets)
        sets = [one for one in sets if one not in joined]
        sets.insert(place, list(dict.fromkeys([*(name for one in joined for name in one), *names])))
    return [
        (names, {term: value for term, value in coefficients.items() if set(sql.parse(term).names) & set(names)})
        for names in sets
    ]


def _scores(equation: Equation, names: list[str], terms: dict[str, float]) -> list[PointsScale]:
    numbers = [name for name in names if equation.type_of(name) == "number"]
    if len(numbers) > 1:
        raise CannotBeWritten(f"{' and '.join(map(equation.label_of, numbers[:2]))} act together")
    along = (numbers or names)[0]
    values = {name: _values(equation, name) for name in names}
    others = [name for name in names if name != along]
    if prod(len(values[name]) for name in others) > _MOST_COMBINATIONS:
        raise CannotBeWritten(f"{equation.label_of(along)} interacts with too many categories")
    scales, unit = [], equation.unit_of(along)
    for combination in product(*(values[name] for name in others)):
        held = dict(zip(others, combination, strict=True))
        score_at = partial(_score_at, Score(coefficients=terms), along, held)
        marks = _with_bends(values[along], score_at, equation.inputs[along]) if numbers else values[along]
        scores = score_at(list(marks))
        label = equation.label_of(along) + (f", {unit}" if unit else "")
        if held:
            label += f" ({'; '.join(f'{equation.label_of(n)}: {values[n][value]}' for n, value in held.items())})"
        shown = [text for text, score in zip(marks.values(), scores, strict=True) if np.isfinite(score)]
        if not shown:
            raise CannotBeWritten(f"a term of {equation.label_of(along)} has no value over its range")
        scales.append(PointsScale(label, shown, scores[np.isfinite(scores)], bool(numbers)))
    return scales


def _score_at(score: Score, along: str, held: dict[str, float | str], values: Sequence[float | str]) -> np.ndarray:
    return score_of(score, pd.DataFrame({along: values, **held}))


def _marked(numbers: Iterable[float], given: Input) -> dict[float | str, str]:
    return {value: f"{value:,g}" for value in sorted(numbers) if value.is_integer() or not given.whole_numbers}


def _with_bends(marks: dict[float | str, str], score_at: Callable, given: Input) -> dict[float | str, str]:
    """With more marks where the score bends, as a logarithm does near zero, since readers interpolate."""
    for _ in range(2):
        values = np.array(list(marks), float)
        scores, middle = score_at(values), score_at((values[1:] + values[:-1]) / 2)
        spread = np.ptp(scores[np.isfinite(scores)]) if np.isfinite(scores).any() else 0
        is_straight = np.abs(middle - (scores[1:] + scores[:-1]) / 2) <= _BEND * spread
        finer = (round_values(low, high, 5) for low, high in compress(pairwise(values), ~is_straight))
        marks = _marked({*map(float, values)}.union(*finer), given)
    return marks


def _values(equation: Equation, name: str) -> dict[float | str, str]:
    """With their labels."""
    if equation.type_of(name) == "yes_no":
        return {0.0: "No", 1.0: "Yes"}
    if equation.type_of(name) == "category":
        values: dict[float | str, str] = {one: equation.label_of_level(name, one) for one in _levels(equation, name)}
    else:
        given = equation.inputs[name]
        values = _marked(round_values(*given.fitted_range, _MOST_VALUES), given) if given.fitted_range else {}
    if not values:
        raise CannotBeWritten(f"the values of {equation.label_of(name)} rest on too few people to be shown")
    return values


def _levels(equation: Equation, name: str) -> list[str]:
    """Without those that the training rows lacked, which the model does not cover."""
    levels, where = equation.levels_of(name), equation.formula.where
    if not (where and levels and name in sql.parse(where).names):
        return levels
    rows = pd.DataFrame({**dict.fromkeys(sql.parse(where).names), name: levels})
    return list(rows[name][sql.calculate(rows, {"holds": where})["holds"] != 0])


def round_values(low: float, high: float, most: int) -> list[float]:
    """Both ends, and evenly spaced round values between them."""
    size = 10.0 ** floor(log10((high - low) / most))
    step = next(size * times for times in (1, 2, 5, 10) if (high - low) / (size * times) <= most)
    between = np.arange(np.ceil(low / step), high / step) * step
    return sorted({float(f"{value:.10g}") for value in (low, *between, high)})
