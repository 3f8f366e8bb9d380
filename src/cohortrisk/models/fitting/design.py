"""Turn predictors into columns of numbers, each written as an expression that a saved model can carry."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, product
from typing import Any

import numpy as np
import pandas as pd

from cohortrisk import sql
from cohortrisk.columns import PERSON, WEIGHT
from cohortrisk.errors import InputError, suggest
from cohortrisk.models.equations.risks import TERM_MEAN_GROUP, calculated, term_values
from cohortrisk.models.fitting.cut_points import rounded, tail_share
from cohortrisk.models.fitting.sample import Sample
from cohortrisk.models.labels import mention
from cohortrisk.models.missing.copies import MEASURED
from cohortrisk.models.missing.relations import combinations
from cohortrisk.models.predictors import OUTER_KNOT_QUANTILE, Learner, Predictor, Unpenalised
from cohortrisk.models.task import SMALLEST_GROUP, CannotFit, Task

MAX_COLUMNS = 500
_EXACT = 1e-9


@dataclass(frozen=True)
class DesignColumn:
    expression: str
    label: str
    term: str
    """The predictor or interaction that it is a part of."""
    term_label: str
    factors: tuple[int, ...] = ()
    """The positions of the two columns whose product it is."""
    reference: str = ""
    """For a category's level, the one that it is compared with."""
    beyond_knots: int = 0
    """For a spline whose knots come from the data, the fewest people at or beyond an outer one."""
    is_of_spline: bool = False
    """Its coefficient then says nothing alone."""
    parts: tuple[str, ...] = ()
    """The terms of an interaction."""

    @property
    def full_label(self) -> str:
        return f"{self.label} (against {self.reference})" if self.reference else self.label


@dataclass(frozen=True)
class Design:
    columns: list[DesignColumn]
    centres: np.ndarray
    """For the columns that are no products: the mean, or zero for yes/no and a category's levels."""
    conditions: dict[str, str]
    """For each category: it keeps out people with a level that the training rows did not have."""
    notes: list[str]
    knots: dict[str, list[float]]
    """For each predictor that is a number; empty for a line."""
    is_redundant: np.ndarray
    """Columns that are combinations of earlier ones wherever nothing was imputed. They are given to a fit as zeros,
    since their coefficients would rest on the imputer's errors alone."""
    per: dict[str, float]
    """The change that a predictor's ratio is for, where the study gives one."""

    @property
    def where(self) -> str | None:
        return " and ".join(self.conditions.values()) or None

    def asking_only_for(self, is_used: np.ndarray) -> "Design":
        """So that a saved model does not ask for a category that was dropped."""
        used = {column.term for column in compress(self.columns, is_used)}
        return replace(self, conditions={term: text for term, text in self.conditions.items() if term in used})

    def matrix(self, rows: pd.DataFrame) -> np.ndarray:
        """Centred columns, with products taken after centring, as a penalty should see them."""
        values = term_values(rows, (column.expression for column in self.columns)).to_numpy()
        centring, offsets = self.centring
        centred = values @ centring if any(column.factors for column in self.columns) else values
        centred = centred - offsets
        centred[:, self.is_redundant] *= 0
        if self.where:
            centred[sql.calculate(rows, {"where": self.where})["where"] != 1] = np.nan
        return centred

    def support(self, sample: Sample) -> list[int]:
        """For each column, the fewest people with or without the event on either side of what it compares."""
        terms = np.array([column.term for column in self.columns])
        counts = []
        for values, column in zip(sample.x.T, self.columns, strict=True):
            # The commonest value is the only one that could leave few people on the other side.
            is_usual = values == np.median(values)
            sides = [~is_usual]
            if np.isin(block := sample.x[:, terms == column.term], (0, 1)).all():
                sides = [values == 1, ~block.any(axis=1)]
            counts.append(min(filter(None, [*map(sample.support, sides), column.beyond_knots]), default=0))
        return counts

    @cached_property
    def centring(self) -> tuple[np.ndarray, np.ndarray]:
        """T and c, such that centred columns are `uncentred @ T - c`."""
        centring, offsets = np.eye(len(self.columns)), np.zeros(len(self.columns))
        offsets[: len(self.centres)] = self.centres
        for position, column in enumerate(self.columns):
            if column.factors:
                first, second = column.factors
                centring[[first, second], position] = -self.centres[[second, first]]
                offsets[position] = -self.centres[first] * self.centres[second]
        return centring, offsets


def notes_on_idle_columns(columns: list[DesignColumn], kept: np.ndarray) -> list[str]:
    idle = (column for column, is_kept in zip(columns, kept, strict=True) if not is_kept)
    return [f"{column.label} is left out, because it adds nothing to the other terms." for column in idle]


def constant_note(label: str) -> str:
    return f"{label} is constant in the training rows, so it is left out."


def learn_design(model: Learner, task: Task) -> Design:
    """Levels, knots and centres come from the training rows alone."""
    rows, person = task.train, task.train[PERSON].to_numpy()
    values = calculated(rows, (predictor.term for predictor in model.predictors))
    is_usable = _are_usable(rows, values)
    candidates: list[DesignColumn] = []
    conditions, notes, knots_of = {}, [], {}
    for predictor in model.predictors:
        known = values[predictor.term].dropna()
        if not len(known):
            raise CannotFit(f"no training row has a value for {predictor.shown()}")
        if known.dtype == object and len(in_fit := values[predictor.term][is_usable].dropna()):
            # Nothing is learned of a level whose rows are all left out, so it must not pass for the reference.
            known = in_fit
        if (known == known.iloc[0]).all():
            notes.append(constant_note(predictor.shown()))
            continue
        reference, beyond = "", 0
        if known.dtype == object:
            levels = _levels(predictor, known, rows)
            reference = mention(predictor.term, levels[0])
            parts = {
                f"{operand(predictor.term)} = {sql.literal(level)}": f": {mention(predictor.term, level)}"
                for level in levels[1:]
            }
            listed = ", ".join(map(sql.literal, levels))
            conditions[predictor.term] = f"coalesce({operand(predictor.term)} in ({listed}), true)"
        else:
            numbers, whose = known.to_numpy(), person[values[predictor.term].notna()]
            knots = knots_of[predictor.term] = _knots(predictor, numbers, whose)
            if knots and isinstance(predictor.knots, int):
                tails = (len(pd.unique(whose[tail])) for tail in (numbers <= knots[0], numbers >= knots[-1]))
                beyond = max(min(tails), SMALLEST_GROUP)  # That many lay beyond it before it was rounded.
            if predictor.knots and not knots:
                notes.append(f"{predictor.shown()} has too few values for a spline, so it is linear.")
            curves = enumerate(spline_terms(operand(predictor.term), knots), start=1)
            parts = {predictor.term: ""} | {text: f" (spline {number})" for number, text in curves}
        shown = predictor.shown()
        candidates += [
            DesignColumn(
                text,
                shown + part,
                predictor.term,
                shown,
                reference=reference,
                is_of_spline=bool(knots_of.get(predictor.term)),
                beyond_knots=beyond * (text != predictor.term),
            )
            for text, part in parts.items()
        ]

    main = list({column.expression: column for column in candidates}.values())
    columns = main + _products(main, model.pairs())
    if len(columns) > MAX_COLUMNS:
        raise InputError(f"The predictors make {len(columns):,} columns; the limit is {MAX_COLUMNS}.")
    main_values = term_values(rows, (column.expression for column in main))
    centres = np.array([_centre(main_values[text].to_numpy(), rows[WEIGHT].to_numpy()) for text in main_values])
    per = {predictor.term: predictor.per for predictor in model.predictors if predictor.per}
    return Design(columns, centres, conditions, notes, knots_of, _redundant(model, columns, rows), per)


def _redundant(model: Learner, columns: list[DesignColumn], rows: pd.DataFrame) -> np.ndarray:
    is_redundant = np.zeros(len(columns), dtype=bool)
    measured = {name: rows[MEASURED + name] for name in model.inputs() if MEASURED + name in rows}
    if measured and len(columns) > 1 and isinstance(model, Unpenalised):
        values = term_values(rows[model.inputs()].assign(**measured), (column.expression for column in columns))
        is_redundant[[found.members[-1] for found in combinations(values.to_numpy().T, _EXACT)]] = True
    return is_redundant


def _are_usable(rows: pd.DataFrame, values: pd.DataFrame) -> pd.Series:
    """The rows with some weight that have each predictor's value, or will be given a mean for it."""
    gets_means = rows[TERM_MEAN_GROUP].notna() if TERM_MEAN_GROUP in rows else False
    return (values.notna().all(axis=1) | gets_means) & (rows[WEIGHT] > 0)


def operand(expression: str) -> str:
    """The expression, in brackets unless it is a bare name."""
    if re.fullmatch(r"\w+", expression):
        return expression
    return sql.enclose(expression) if "--" in expression else f"({expression})"


def in_display_order(term: str, values: pd.Series, rows: pd.DataFrame) -> list:
    present = set(values.dropna().unique())
    if term in rows and isinstance(rows[term].dtype, pd.CategoricalDtype):
        return [level for level in rows[term].cat.categories if level in present]
    return sorted(present)


def _levels(predictor: Predictor, values: pd.Series, rows: pd.DataFrame) -> list[str]:
    """The reference comes first."""
    if predictor.knots or predictor.per:
        raise InputError(f"`{predictor.term}` is a category, so it cannot have `knots` or `per`.")
    levels = in_display_order(predictor.term, values, rows)
    if len(levels) > MAX_COLUMNS:
        raise InputError(f"`{predictor.term}` is text with {len(levels):,} levels; the limit is {MAX_COLUMNS}.")
    # A fold or a stratum may lack the reference; a level that the whole cohort lacks is a typing slip.
    column = rows.get(predictor.term, values)
    known = list(column.cat.categories) if isinstance(column.dtype, pd.CategoricalDtype) else levels
    if predictor.reference and predictor.reference not in known:
        hint = suggest(predictor.reference, known)
        raise InputError(f"The reference '{predictor.reference}' is not a level of {predictor.term}. {hint}")
    return sorted(levels, key=lambda level: level != predictor.reference)


def _knots(predictor: Predictor, values: np.ndarray, person: np.ndarray) -> list[float]:
    if not isinstance(predictor.knots, int):
        return predictor.knots or []
    # Knots are published, so they keep away from the few people at either end.
    outer = max(OUTER_KNOT_QUANTILE[predictor.knots], tail_share(values, person))
    if outer >= 0.5:
        return []
    quantiles = np.quantile(values, np.linspace(outer, 1 - outer, predictor.knots))
    knots = np.unique(rounded(quantiles, np.ptp(quantiles) or 1, 2))
    return knots.tolist() if len(knots) >= 3 else []


def spline_terms(x: str, knots: list[float]) -> list[str]:
    """The nonlinear terms of a restricted cubic spline, scaled as in Harrell's `rcs`."""
    if not knots:
        return []
    *inner, penultimate, last = knots

    def cube(knot: float) -> str:
        return f"greatest({x} {'+' if knot < 0 else '-'} {abs(knot):.15g}, 0)^3"

    return [
        f"({cube(knot)} - ({cube(penultimate)} * {last - knot:.15g} - {cube(last)} * {penultimate - knot:.15g})"
        f" / {last - penultimate:.15g}) / {(last - knots[0]) ** 2:.15g}"
        for knot in inner
    ]


def _products(main: list[DesignColumn], pairs: list[tuple[str, str]]) -> list[DesignColumn]:
    def positions(term: str) -> list[int]:
        return [position for position, column in enumerate(main) if column.term == term]

    def multiplied(first: int, second: int) -> DesignColumn:
        a, b = main[first], main[second]
        # A truth value must become a number before SQL will multiply it.
        factors = (text if text.isidentifier() else f"{operand(text)}::double" for text in (a.expression, b.expression))
        label, term_label = f"{a.label} \u00d7 {b.label}", f"{a.term_label} \u00d7 {b.term_label}"
        term, is_of_spline = f"{a.term}:{b.term}", a.is_of_spline or b.is_of_spline
        kind: dict[str, Any] = {"factors": (first, second), "is_of_spline": is_of_spline, "parts": (a.term, b.term)}
        return DesignColumn(" * ".join(factors), label, term, term_label, **kind)

    taken = {column.expression for column in main}
    products = (multiplied(*both) for pair in pairs for both in product(*map(positions, pair)))
    return [column for column in products if column.expression not in taken]


def _centre(values: np.ndarray, weight: np.ndarray) -> float:
    known = ~np.isnan(values)
    # Between 0 and 1 too, since a term's mean may stand in for a missing yes or no.
    if values[known].min() == 0 and values[known].max() == 1:
        return 0.0
    return float(np.average(values[known], weights=weight[known]))
