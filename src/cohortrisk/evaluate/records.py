"""A data frame's columns as checked arrays, in an order that does not depend on the frame's."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cohortrisk.columns import COHORT, EVERYONE, in_any_case
from cohortrisk.errors import InputError, suggest
from cohortrisk.evaluate import rules
from cohortrisk.evaluate.specification import Specification
from cohortrisk.groups.levels import Coded, crossed
from cohortrisk.groups.membership import Membership, are_assessed, censoring_traits
from cohortrisk.metrics.censoring_strata import Trait, partition
from cohortrisk.metrics.followup import Followup
from cohortrisk.metrics.resampling import Resampler, label_codes
from cohortrisk.metrics.states import CENSORED, COMPETING, EVENT, cut_at_horizon, time_order
from cohortrisk.metrics.support import horizon_that_would_do, rests_on_a_handful
from cohortrisk.metrics.valid import RULES, Validity, checked_numbers
from cohortrisk.metrics.weights import in_common_unit
from cohortrisk.target import Horizon

_TRUE_OR_FALSE = Validity(lambda values: np.isin(values, [0, 1]), "true or false")
_SCORE = Validity(lambda values: ~np.isinf(values), "finite numbers")
_RISK = Validity(
    lambda values: ~((values < 0) | (values > 1)),
    "risks from 0 to 1 (divide percents by 100, and list a score under `scores`)",
)
RiskColumns = Mapping[str, Sequence[str]]
"""For each model, the column of its risks, or one for each imputed copy."""


class Records:
    """Every array is in time order; `order` says where in the frame each record came from."""

    def __init__(
        self,
        frame: pd.DataFrame,
        spec: Specification,
        risk_columns: RiskColumns,
        populations: Mapping[str, ArrayLike] | None,
        horizon: Horizon,
    ) -> None:
        horizon = horizon or 1  # Without times, the estimators need only that everyone has the same.
        numbers = _checked_numbers(frame, spec, risk_columns)
        size = len(frame)
        populations = {EVERYONE: np.ones(size, dtype=bool)} if populations is None else populations
        masks = {name: checked_mask(mask, size, f"Population '{name}'") for name, mask in populations.items()}
        labels = {name: Coded.of(frame[name]) for name in spec.axes.variables}
        person, cluster, stratum, fold = (
            _codes(frame[name]) if name else None for name in (spec.person, spec.cluster, spec.stratum, spec.fold)
        )
        weight = numbers[spec.weight] if spec.weight else np.ones(size)
        followed = numbers[spec.time] if spec.time else np.full(size, float(horizon))
        time, state = cut_at_horizon(followed, numbers[spec.status] if spec.status else np.zeros(size), horizon)

        copies = {model: np.array([numbers[n] for n in names]) for model, names in risk_columns.items() if names[1:]}
        risks = {
            model: copies[model].mean(axis=0) if model in copies else numbers[names[0]]
            for model, names in risk_columns.items()
        }
        is_adjusted = spec.censoring is not None and bool((state == CENSORED).any())
        traits, cohort = _censoring_traits(frame, spec, masks) if is_adjusted else ([], None)

        if person is not None and pd.Index(person).is_unique:
            self.has_repeats, tie_breakers = False, [person]
        else:
            self.has_repeats = person is not None
            content = _fingerprints(
                (weight / weight.max()).astype(np.float32),
                *risks.values(),
                *(codes for codes, _ in labels.values()),
                *masks.values(),
                *(codes for codes in (cluster, stratum, fold) if codes is not None),
            )
            tie_breakers = [content] if person is None else [person, content]
            tie_breakers += [_fingerprints(*(trait.codes for trait in traits))] if traits else []
        self.order = order = time_order(time, state, *tie_breakers).astype(np.int32)

        self.size, self.horizon = size, float(horizon)
        self.time, self.state, self.weight = time[order], state[order], in_common_unit(weight[order])
        self.is_yes_no = bool((followed == followed[0]).all() and self.time[0] == horizon)
        self.risks = {model: risk[order] for model, risk in risks.items()}
        self.copies = {model: one.take(order, axis=1) for model, one in copies.items()}
        self.imputed = {model: numbers[name][order] == 1 for model, name in spec.imputed.items() if model in risks}
        self.rules = {
            model: rules.applied(model, rule, frame, risks[model])[order]
            for model, rule in spec.treat_if.items()
            if model in risks
        }
        watched = spec.inputs if spec.periods and not spec.has_outcome else ()
        self.missing = {name: frame[name].isna().to_numpy()[order] for name in watched}
        self.weight_unit = weight.sum() / self.weight.sum()
        self.populations = {name: mask[order] for name, mask in masks.items()}
        self.labels = {name: Coded(codes[order], levels) for name, (codes, levels) in labels.items()}
        self.fold = None if fold is None else fold[order]
        self.resampler = Resampler(
            spec.seed,
            np.arange(size) if person is None else person[order],
            *(None if codes is None else np.where(codes < 0, np.nan, codes)[order] for codes in (cluster, stratum)),
        )

        del numbers, copies, risks, weight, time, tie_breakers  # Forming the strata takes as much memory again.
        cohorts = {COHORT: Coded(cohort.codes[order], cohort.levels)} if cohort else {}
        self.membership = Membership(cohorts | self.labels, spec.axes, spec.reference_groups)
        self.short_groups = self.membership.short_groups(self.time, self.state, np.arange(size)) if is_adjusted else []
        self.is_assessed = self._who_is_assessed()
        for risk in self.risks.values():
            risk[~self.is_assessed] = np.nan
        self._is_adjusted, self._traits = is_adjusted, [trait._replace(codes=trait.codes[order]) for trait in traits]
        self.form_strata(map(self.one_risk, self.risks))

    def _who_is_assessed(self) -> np.ndarray:
        return are_assessed(self.size, self.short_groups)

    def one_risk(self, model: str) -> np.ndarray:
        """The mean over imputed copies has seen the outcome. The first copy is like a measured value."""
        risk = self.risks[model]
        return np.where(np.isnan(risk), np.nan, self.copies[model][0]) if model in self.copies else risk

    def form_strata(self, risks: Iterable[np.ndarray]) -> None:
        """Of censoring. A risk that was fitted to its own record's outcome would bias the weights."""
        rows = np.flatnonzero(self.is_assessed)
        self._partition = partition(self.time, self.state, self._traits, risks, rows) if self._is_adjusted else None

    def members(self, population: str) -> np.ndarray:
        return np.flatnonzero(self.populations[population]).astype(np.int32)

    def part(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The values of these ascending rows, without a copy where they are all the records."""
        return values if rows.size == self.size else values[rows]

    def followup(self, rows: np.ndarray, counts: np.ndarray | None = None) -> Followup:
        """`counts` multiplies the weights."""
        time, state, weight = (self.part(values, rows) for values in (self.time, self.state, self.weight))
        weight = weight if counts is None else weight * counts
        strata = self._partition.strata(rows, state, weight) if self._partition else None
        followup = Followup(time, state, weight, self.horizon, strata)
        if self._is_adjusted and rests_on_a_handful(followup):
            shorter = horizon_that_would_do(followup.time)
            remedy = "" if np.isnan(shorter) else f", but a horizon of {shorter:g} would do"
            followup.reaches_horizon, followup.why_not_reached = False, f"too few were followed to the horizon{remedy}"
        return followup

    def outcome_counts(self, rows: np.ndarray) -> dict[str, int]:
        by_state = np.bincount(self.state[rows], minlength=4).tolist()
        return {
            "n": rows.size,
            "events": by_state[EVENT],
            "competing": by_state[COMPETING],
            "censored": by_state[CENSORED],
        }

    def are_simple(self, rows: np.ndarray) -> bool:
        """Whether textbook variances hold: one record a person, equal weights and no survey design."""
        if self.resampler.is_survey or np.ptp(self.weight[rows]) > 0:
            return False
        return not self.has_repeats or pd.Index(self.resampler.person[rows]).is_unique


def _censoring_traits(
    frame: pd.DataFrame, spec: Specification, masks: dict[str, np.ndarray]
) -> tuple[list[Trait], Coded]:
    """What censoring may depend on, and the cohorts. Without a column of cohorts, populations are those."""
    if named := in_any_case(COHORT, frame):
        cohort = Coded.of(frame[named[0]])
    else:
        codes = crossed(*masks.values())
        examples = np.unique(codes, return_index=True)[1]
        names = [" and ".join(name for name, mask in masks.items() if mask[row] and not mask.all()) for row in examples]
        cohort = Coded.of(pd.Series(pd.Categorical([name or "others" for name in names])[codes]))
    groups = spec.axes.censoring_groups
    names = [*groups, *in_any_case("age", frame), *(spec.censoring or [])]
    others = censoring_traits(frame, [name for name in names if name not in named], groups)
    return [Trait(cohort.codes, is_ordered=False), *others], cohort


def _checked_numbers(frame: pd.DataFrame, spec: Specification, risk_columns: RiskColumns) -> dict[str, np.ndarray]:
    valid = {name: RULES[key] for key in ("time", "status", "weight") if (name := getattr(spec, key))}
    valid |= {spec.imputed[model]: _TRUE_OR_FALSE for model in risk_columns if model in spec.imputed}
    valid |= {
        name: _SCORE if model in spec.scores else _RISK for model, names in risk_columns.items() for name in names
    }
    labels = [spec.person, spec.cluster, spec.stratum, spec.fold, *spec.axes.variables, *(spec.censoring or [])]
    labels += [*rules.variables_in(spec.treat_if.values()), *(() if spec.has_outcome else spec.inputs)]
    if absent := [name for name in dict.fromkeys([*valid, *labels]) if name and name not in frame]:
        known = [str(name) for name in frame.columns]
        raise InputError(*(f"The records have no column '{name}'. {suggest(name, known)}" for name in absent))
    if frame.empty:
        raise InputError("There are no records to evaluate.")
    numbers, problems = {}, list[str]()
    for name, rule in valid.items():
        try:
            numbers[name] = checked_numbers(frame[name], f"Column '{name}'", rule)
        except InputError as error:
            problems += error.problems
    if len({len(names) for names in risk_columns.values()} - {1}) > 1 or not all(risk_columns.values()):
        problems.append("Every model that lists columns must list one for each imputed copy.")
    if spec.weight in numbers and not numbers[spec.weight].any():
        problems.append(f"Column '{spec.weight}' holds no weight above zero.")
    if spec.person and frame[spec.person].isna().any():
        problems.append(f"Column '{spec.person}' must name a person in every row.")
    if problems:
        raise InputError(*problems)
    return numbers


def checked_mask(given: ArrayLike, size: int, what: str) -> np.ndarray:
    mask = np.asarray(given)
    if mask.dtype != bool or mask.shape != (size,):
        raise InputError(f"{what} must be one true or false for each record.")
    return mask


def _codes(column: pd.Series) -> np.ndarray:
    """Whole numbers stay as they are, so that a person's replicates do not depend on who else is here."""
    if column.dtype.kind in "iu" and not column.hasnans and column.min() >= 0:
        return column.to_numpy(np.int64)
    return label_codes(column, len(column))


def _fingerprints(*arrays: np.ndarray) -> np.ndarray:
    return pd.util.hash_pandas_object(pd.DataFrame(dict(enumerate(arrays)), copy=False), index=False).to_numpy()
