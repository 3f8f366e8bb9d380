"""How a study names the predictors of a model to be fitted."""

import re
from collections.abc import Mapping
from itertools import product
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from cohortrisk.config.settings import OneOrMore, Settings, Sql
from cohortrisk.errors import InputError, suggest
from cohortrisk.models.base import Model
from cohortrisk.models.equations.formulas import names_in
from cohortrisk.models.imputation import number_in
from cohortrisk.models.labels import in_usual_words, label_of, listed_labels, mention
from cohortrisk.phrases import in_sentence
from cohortrisk.target import Target

# Harrell's quantiles of the outer knots (Regression Modeling Strategies); the others are evenly spaced.
OUTER_KNOT_QUANTILE = {3: 0.1, 4: 0.05, 5: 0.05, 6: 0.05, 7: 0.025}
SHRINKAGE_RESAMPLES = 200


class Predictor(Settings):
    """A variable or an expression. Its text alone will do where no other key is needed."""

    term: Sql
    """A variable's name, or an expression such as `ln(cac + 1)`. Text is a category."""
    label: str | None = None
    """Its name in tables."""
    knots: int | list[float] | None = None
    """Makes it a restricted cubic spline: the knots, or how many (3 to 7) to place at quantiles."""
    per: float | None = Field(None, gt=0)
    """The change that its hazard or odds ratio is given for; by default a round number near its interquartile range."""
    reference: str | None = None
    """The level of a category that the others are compared with; the first by default."""

    bare_key = "term"

    @field_validator("knots")
    @classmethod
    def _check_knots(cls, knots: int | list[float] | None) -> int | list[float] | None:
        if isinstance(knots, list) and knots != sorted(set(knots)):
            raise InputError("Give the knots in increasing order, each once.")
        if knots is not None and (knots if isinstance(knots, int) else len(knots)) not in OUTER_KNOT_QUANTILE:
            raise InputError("A spline has from 3 to 7 knots.")
        return knots

    def shown(self) -> str:
        return self.label or mention(self.term)


class Learner(Model):
    """The settings of any model that is fitted to predictors."""

    predictors: OneOrMore[Predictor] = Field(min_length=1)
    """The variables or expressions that it learns from."""
    max_follow_up: float | None = Field(None, gt=0)
    """Years after which the training rows are censored; all follow-up is used by default."""

    @field_validator("predictors")
    @classmethod
    def _refuse_repeats(cls, predictors: list[Predictor]) -> list[Predictor]:
        terms = [predictor.term for predictor in predictors]
        if repeated := sorted({term for term in terms if terms.count(term) > 1}):
            raise InputError(*(f"'{term}' is listed twice." for term in repeated))
        return predictors

    def inputs(self) -> list[str]:
        return names_in(predictor.term for predictor in self.predictors)

    def in_words_of(self, labels: Mapping[str, str]) -> Self:
        named = [one.model_copy(update={"label": one.label or _in_words(one.term, labels)}) for one in self.predictors]
        return self.model_copy(update={"predictors": named})

    def pairs(self) -> list[tuple[str, str]]:
        """The terms that interact."""
        return []

    def modifiers(self) -> list[str]:
        return names_in(term for pair in self.pairs() for term in pair)

    def problems(self, target: Target) -> list[str]:
        if target.is_timed and self.max_follow_up and self.max_follow_up < max(target.years):
            return [f"`max_follow_up` is {self.max_follow_up:g} years, before the horizon of {max(target.years):g}."]
        return []

    def _describe_predictors(self) -> str:
        words = listed_labels(in_usual_words(p.shown()) + (" (spline)" if p.knots else "") for p in self.predictors)
        if pairs := len(self.pairs()):
            words += f", with {pairs} interaction{'s' if pairs > 1 else ''}"
        return words + (f", with follow-up cut at {self.max_follow_up:g} years" if self.max_follow_up else "")


class Tuned(Learner):
    """The settings of a learner that chooses a setting by how it does in held-out people."""

    tuning_share: float | None = Field(None, gt=0, lt=1)
    """A departure: this share of the training people only tunes, and the model is fitted to the rest. By default the
    chosen setting is refitted to everyone. A design's own tuning people take their place."""

    def departures(self) -> list[str]:
        if not self.tuning_share:
            return []
        return [
            f"Tuned models were fitted to {1 - self.tuning_share:.0%} of the training people and tuned on the other "
            f"{self.tuning_share:.0%}, and were not then refitted to all of them."
        ]


def _in_words(term: str, labels: Mapping[str, str]) -> str | None:
    """An expression, with each variable's label in place of its name."""
    words = {name: in_sentence(labels.get(name) or label_of(name)) for name in names_in([term])}
    return labels.get(term) or (
        None if term in words else re.sub(r"'[^']*'|\w+", lambda part: words.get(part[0], part[0]), term)
    )


def likelihood_of(target: Target) -> str:
    """Each kind is fitted by the likelihood that suits the outcome."""
    return "Cox" if target.is_timed else "logistic"


class Regression(Learner):
    """The settings of a model with a coefficient for each term."""

    interactions: list[tuple[OneOrMore[str], OneOrMore[str]]] = []
    """Pairs to multiply. Each side is a predictor's term, a list of them, or `all`."""

    @model_validator(mode="after")
    def _check_interactions(self) -> Self:
        terms = [predictor.term for predictor in self.predictors]
        named = {term for pair in self.interactions for side in pair for term in side} - {"all", *terms}
        if named:
            raise InputError(
                *(f"'{t}' is in an interaction but not a predictor. {suggest(t, terms)}" for t in sorted(named))
            )
        return self

    def pairs(self) -> list[tuple[str, str]]:
        terms = [predictor.term for predictor in self.predictors]
        pairs: dict[frozenset[str], tuple[str, str]] = {}
        for sides in self.interactions:
            for first, second in product(*(terms if "all" in side else side for side in sides)):
                if first != second:
                    pairs.setdefault(frozenset((first, second)), (first, second))
        return list(pairs.values())

    def shrinks_by(self) -> Literal["bootstrap"] | float | None:
        return None

    @property
    def is_cause_specific(self) -> bool:
        return True


class Unpenalised(Regression):
    """The settings of a regression that is fitted by maximum likelihood."""

    shrinkage: Literal["bootstrap"] | float | None = None
    """Multiplies every coefficient, after which the intercept or baseline is estimated again: a number above 0 and up
    to 1, or `bootstrap` to estimate it from the training people."""
    selection: Literal["backward"] | None = None
    """Drops predictors by AIC, as R's `rms::fastbw` does. The choice is made again in every fold and resample."""

    @field_validator("shrinkage", mode="before")
    @classmethod
    def _check_shrinkage(cls, given: Any) -> Any:
        given = number_in(given) if isinstance(given, str) else given
        if given not in (None, "bootstrap") and not (type(given) in (int, float) and 0 < given <= 1):
            raise InputError("Write `bootstrap`, or a factor above 0 and up to 1, such as 0.9.")
        return given

    def shrinks_by(self) -> Literal["bootstrap"] | float | None:
        return self.shrinkage

    @property
    def selects(self) -> bool:
        return bool(self.selection)

    def _describe_adjustments(self) -> str:
        """Sentences to follow another, if there are any."""
        selection = " Of these candidates, backward elimination by Akaike's criterion chose which to keep."
        return selection * self.selects + self._describe_shrinkage()

    def _describe_shrinkage(self) -> str:
        if self.shrinkage is None:
            return ""
        estimated = f"the mean calibration slope of {SHRINKAGE_RESAMPLES} bootstrap refits"
        factor = estimated if self.shrinkage == "bootstrap" else f"{self.shrinkage:g}"
        return f" The coefficients were multiplied by {factor}, and the baseline risk was estimated again."
