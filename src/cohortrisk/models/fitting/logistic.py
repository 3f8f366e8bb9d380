"""From a logistic model's settings to its terms, formula and tables."""

from dataclasses import dataclass, replace
from itertools import combinations, groupby
from math import comb

import numpy as np
import pandas as pd

from cohortrisk.columns import CENSORED
from cohortrisk.errors import InputError
from cohortrisk.models.calculate import term_values
from cohortrisk.models.fitting import glm
from cohortrisk.models.fitting.design import Design, learn_design, operand
from cohortrisk.models.fitting.sample import Sample, notes_on_rows_left_out, place_in_deck, sample_of
from cohortrisk.models.fitting.search import Folds, search
from cohortrisk.models.formulas import Logistic
from cohortrisk.models.kinds.logistic import LogisticModel, Search
from cohortrisk.models.predictors import Predictor
from cohortrisk.models.task import CannotFit, Fit, Task

MAX_CANDIDATES = 250_000


@dataclass(frozen=True)
class Terms:
    """A model's columns in the training rows that have them all."""

    design: Design
    sample: Sample
    """Its `x` is uncentred, and starts with the intercept's ones. Its events are those by the horizon."""
    rows: pd.DataFrame

    @classmethod
    def of(cls, model: LogisticModel, task: Task) -> "Terms":
        if not len(task.train):
            raise CannotFit("there are no training rows")
        design = learn_design(model, task)
        values = term_values(task.train, (column.expression for column in design.columns))
        numbered = sample_of(task.train, np.column_stack([np.arange(len(values)), values]), task, model.max_follow_up)
        sample = replace(numbered, x=np.column_stack([np.ones(len(numbered)), numbered.x[:, 1:]])).cut_at(task.horizon)
        if lost := ((sample.status == CENSORED) & (sample.time < task.horizon)).sum():
            raise InputError(
                f"Logistic regression needs everyone's outcome at the horizon, but {lost:,} training rows are "
                "censored before it. Use `kind: cox`."
            )
        return cls(design, sample, task.train.iloc[numbered.x[:, 0].astype(int)])

    def folds(self, count: int, seed: int) -> Folds:
        sample = self.sample
        return Folds(sample.event, sample.weight, place_in_deck(sample.person, sample.event, seed) % count)

    def blocks(self) -> dict[str, np.ndarray]:
        """The columns of each predictor and interaction."""
        by_term = groupby(enumerate(self.design.columns, start=1), lambda entry: entry[1].term)
        return {term: self.sample.x[:, [position for position, _ in entries]] for term, entries in by_term}

    def describes_few(self, min_cell: int) -> bool:
        """Whether some coefficient rests on a handful of people with the outcome, or without it."""
        blocks = [np.ones((len(self.sample), 1)), *self.blocks().values()]
        groups = [column != 0 for block in blocks for column in block.T]
        groups += [~block.any(axis=1) for block in blocks if np.isin(block, (0, 1)).all()]
        sides = (self.sample.event, ~self.sample.event)
        return any(0 < len(np.unique(self.sample.person[one & side])) < min_cell for one in groups for side in sides)

    def score(self, fit: glm.Regression) -> dict:
        """The keys of a formula. Its score is about the mean, since one far from zero would be clipped."""
        slopes = fit.coefficients[1:]
        mean = np.average(self.sample.x[:, 1:] @ slopes, weights=self.sample.weight)
        by_term = {column.expression: slope for column, slope in zip(self.design.columns, slopes, strict=True) if slope}
        return {"intercept": fit.coefficients[0] + mean, "mean": mean, "coefficients": by_term}

    def table(self, fit: glm.Regression, sample: Sample, outcome: np.ndarray) -> pd.DataFrame:
        table = {
            "term": ["intercept", *(column.expression for column in self.design.columns)],
            "label": ["Intercept", *(column.label for column in self.design.columns)],
            "coefficient": fit.coefficients,
        }
        return pd.DataFrame(table | glm.inference(fit, sample.x, outcome, sample.weight, sample.cluster))[fit.kept]


def fit_logistic_model(model: LogisticModel, task: Task) -> Fit:
    notes = []
    if model.search:
        model, tried = with_searched_terms(model, model.search, task)
        notes.append(f"The search added {tried['label'].iloc[0] or 'no term'}.")
    terms = Terms.of(model, task)
    sample = terms.sample
    fit = glm.fit_logistic(sample.x, sample.event, sample.weight)
    notes += terms.design.notes + notes_on_rows_left_out(task.train, sample)
    notes += [remedy.note for remedy in fit.remedies]
    notes += [
        f"{column.label} is left out, because it adds nothing to the other terms."
        for column, kept in zip(terms.design.columns, fit.kept[1:], strict=True)
        if not kept
    ]
    tables = {}
    if task.with_tables and not terms.describes_few(task.min_cell):
        tables["coefficients"] = _centred_table(terms, fit)
    return Fit(Logistic(form="logistic", where=terms.design.where, **terms.score(fit)), tables, notes, fit.remedies)


def _centred_table(terms: Terms, uncentred: glm.Regression) -> pd.DataFrame:
    """As for the other kinds: a main effect is for the numbers that it interacts with at their means."""
    sample = replace(terms.sample, x=np.column_stack([terms.sample.x[:, 0], terms.design.matrix(terms.rows)]))
    table = terms.table(glm.fit_logistic(sample.x, sample.event, sample.weight), sample, sample.event)
    with np.errstate(over="ignore"):  # Powers of a calendar year have huge coefficients.
        odds_ratio = np.exp(table["coefficient"])
    return table.assign(cause="event", odds_ratio=odds_ratio, uncentred=uncentred.coefficients[table.index])


def with_searched_terms(model: LogisticModel, limits: Search, task: Task) -> tuple[LogisticModel, pd.DataFrame]:
    """The chosen model, and the candidates that were fitted exactly, with the choice first."""
    given = Terms.of(model, task)
    main = given.blocks()
    predictors = [predictor for predictor in model.predictors if predictor.term in main]
    taken = set(map(frozenset, model.pairs()))
    pairs = [(a, b) for a, b in combinations(predictors, 2) if limits.interactions and {a.term, b.term} not in taken]
    continuous = [
        p for p in predictors if limits.squares and main[p.term].shape[1] == 1 < np.unique(main[p.term]).size - 1
    ]
    count = sum(comb(len(pairs), size) for size in range(limits.interactions + 1)) * 2 ** len(continuous)
    if count > MAX_CANDIDATES:
        raise InputError(
            f"The search has {count:,} candidates; the limit is {MAX_CANDIDATES:,}. "
            "Allow fewer `interactions`, or set `squares: false`."
        )
    squares = [Predictor(term=f"{operand(p.term)}^2", label=f"{p.shown()} squared") for p in continuous]
    additions = [(main[a.term][:, :, None] * main[b.term][:, None]).reshape(len(given.sample), -1) for a, b in pairs]
    additions += [(main[p.term] - main[p.term].mean()) ** 2 for p in continuous]
    labels = [f"{a.shown()} \u00d7 {b.shown()}" for a, b in pairs] + [square.shown() for square in squares]
    most = [(range(len(pairs)), limits.interactions), (range(len(pairs), len(additions)), len(squares))]
    fitted = search(given.sample.x, additions, most, given.folds(model.folds, task.seed), limits.digits)

    choice = next(iter(fitted))
    crossed = [*model.pairs(), *((a.term, b.term) for one, (a, b) in enumerate(pairs) if one in choice)]
    added = [square for one, square in enumerate(squares, start=len(pairs)) if one in choice]
    chosen = {"predictors": [*model.predictors, *added], "interactions": [([a], [b]) for a, b in crossed]}
    tried = {
        "label": ["; ".join(labels[one] for one in candidate) for candidate in fitted],
        "coefficients_added": [sum(additions[one].shape[1] for one in candidate) for candidate in fitted],
        "cross_validated_c": list(fitted.values()),
        "chosen": [int(candidate == choice) for candidate in fitted],
        "candidates": count,
    }
    return model.model_copy(update=chosen | {"search": None}), pd.DataFrame(tried)
