"""Split each gap in Uno's C between two groups into the part that case mix explains, and the rest."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from cohortrisk.evaluate.balance import Balance, shared_score, terms_of
from cohortrisk.evaluate.cells import Cell, digest
from cohortrisk.evaluate.estimates_table import cautions, statuses
from cohortrisk.evaluate.estimation import replicate
from cohortrisk.evaluate.parallel import in_parallel
from cohortrisk.evaluate.records import Records
from cohortrisk.evaluate.specification import Specification
from cohortrisk.files.schemas import Status
from cohortrisk.metrics.catalog import FEW_EVENTS
from cohortrisk.metrics.concordance import Ranking, concordances, rank
from cohortrisk.metrics.followup import Block, NotEstimable
from cohortrisk.metrics.inference import wald_family
from cohortrisk.metrics.scored import Scored

_COLUMNS = [
    *("population", "subgroup", "versus_subgroup", "model", "part"),
    *("estimate", "lower", "upper", "p", "overlap", "status", "note"),
]
LEAST_OVERLAP = 1 / 3
FEW = "a group has too few events"
BARELY_OVERLAP = "the groups barely overlap, so they have no case mix in common"
FEW_IN_COMMON = "too few events where the groups overlap"
_STEP = 1e-6

# A model, and digests of the two groups' records.
_PairKey = tuple[str, bytes, bytes]
# Draws of C, by model and digest of the group's records.
_Concordances = dict[tuple[str | None, bytes], np.ndarray]


def split_gaps(
    frame: pd.DataFrame, data: Records, spec: Specification, predictors: Mapping[str, Sequence[str]], age: str | None
) -> pd.DataFrame:
    """The gaps in `uno_c` that the evaluation reports for these records, with a row for each part.

    The parts are `gap`, which is `case_mix` plus `rest`; `age_mix`, which age's spread alone explains; and
    `age_as_model`, the gap when age takes the model's place. `predictors` has, for each model, the columns of `frame`
    that make up case mix, and never its own risks.
    """
    # Populations may hold the same people, and a group is in several pairs.
    pairs: dict[_PairKey, tuple[np.ndarray, np.ndarray]] = {}
    places: list[tuple[tuple[str, ...], _PairKey]] = []
    known: _Concordances = {}
    for population, variables in product(data.populations, spec.axes.subgroupings):
        subgrouping = data.membership.divided(population, data.members(population), variables)
        keys = subgrouping.keys
        for model, risk in data.risks.items() if subgrouping.is_detailed else ():
            scored = [rows[~np.isnan(risk[rows])] for rows in subgrouping.rows]
            for own, other in subgrouping.gaps() if any(rows.size for rows in scored) else ():
                key = model, digest(scored[own]), digest(scored[other])
                pairs[key] = scored[own], scored[other]
                places.append(((subgrouping.population, keys[own], keys[other], model), key))

    def parts(key: _PairKey, threads: int) -> list[tuple[Any, ...]]:
        pair = _Pair(data, *pairs[key], key[0], replace(spec, threads=threads), known)
        place = data.order[pair.rows]
        ages = frame[age].iloc[place].to_numpy(float) if age else None
        return list(pair.table([frame[name].iloc[place] for name in predictors[key[0]]], ages))

    with threadpool_limits(1):
        done = dict(
            in_parallel(parts, {key: own.size + other.size for key, (own, other) in pairs.items()}, spec.threads)
        )
    found = [(*names, *row) for names, key in places for row in done[key]]
    return pd.DataFrame(found, columns=_COLUMNS).astype(dict.fromkeys(_COLUMNS[5:-2], float))


@dataclass
class _Side:
    rows: np.ndarray
    part: slice
    """Its place in arrays that hold both groups."""
    sign: int
    scored: Scored


class _Pair:
    """One model in a group and in the group that it is compared with."""

    def __init__(
        self, data: Records, own: np.ndarray, other: np.ndarray, model: str, spec: Specification, known: _Concordances
    ) -> None:
        self.data, self.spec, self.model, self.known = data, spec, model, known
        self.risk = risk = data.risks[model]
        self.rows = np.concatenate([own, other])
        self.is_own = np.arange(self.rows.size) < own.size
        self.cells = [
            Cell(rows, data.outcome_counts(rows), data.resampler.degrees_of_freedom(rows)) for rows in (own, other)
        ]
        self.sides = [
            _Side(rows, part, sign, Scored(data.followup(rows), risk[rows]))
            for rows, part, sign in [(own, slice(own.size), 1), (other, slice(own.size, None), -1)]
            if data.weight[rows].any()
        ]

    def table(self, traits: list[pd.Series], ages: np.ndarray | None) -> Iterator[tuple[Any, ...]]:
        """Each part's name, estimate, limits, p, overlap, status and note."""
        parts = ["gap", "case_mix", "rest", *([] if ages is None else ["age_mix", "age_as_model"])]
        try:
            if len(self.sides) < 2 or any(cell.is_thin for cell in self.cells):
                raise NotEstimable(FEW)
            for side in self.sides:
                side.scored.followup.require_horizon()
        except NotEstimable as why:
            yield from [(part, *[np.nan] * 5, Status.NOT_ESTIMABLE.value, str(why)) for part in parts]
            return

        share = np.concatenate([side.scored.followup.weight / side.scored.followup.weight.sum() for side in self.sides])
        # A predictor that only names the groups, as race does in a race-specific equation, is no part of case mix.
        traits = [one for one in traits if any(one.iloc[side.part].nunique(dropna=False) > 1 for side in self.sides)]
        terms = np.column_stack([np.zeros(share.size), *(terms_of(values, 2, share) for values in traits)])
        score = shared_score(terms, self.risk[self.rows], self.is_own, share)
        terms = np.hstack([terms, terms_of(score, 3, share)])
        gap = self._gap(self.model, [side.scored.ranking for side in self.sides])
        yield self._row("gap", gap)
        balance = Balance.fit(terms, self.is_own, share)
        rest, reason = self._gap_after(balance)
        yield self._row("case_mix", gap - rest, reason, balance.overlap)
        yield self._row("rest", rest, reason, balance.overlap)
        if ages is None:
            return
        balance = Balance.fit(terms_of(ages, 4, share), self.is_own, share)
        rest, reason = self._gap_after(balance)
        yield self._row("age_mix", gap - rest, reason, balance.overlap)
        if np.isnan(ages).any():
            yield self._row("age_as_model", gap * np.nan, "some ages are missing")
        else:
            yield self._row("age_as_model", self._gap(None, [rank(ages[side.part]) for side in self.sides]))

    def _row(self, part: str, draws: np.ndarray, reason: str = "", overlap: float = np.nan) -> tuple[Any, ...]:
        test, _ = wald_family(draws[None], np.array([min(cell.df for cell in self.cells)]))
        note = reason or "; ".join(["no comparable pairs"] if np.isnan(draws[0]) else cautions(*self.cells))
        return (
            part,
            test.estimate[0],
            test.lower[0],
            test.upper[0],
            test.p[0],
            overlap,
            *statuses(draws[:1], *self.cells),
            note,
        )

    def _gap(self, model: str | None, rankings: list[Ranking]) -> np.ndarray:
        """The estimate, then its replicates. A `model` of None is age."""
        keys = [(model, digest(side.rows)) for side in self.sides]
        for key, side, ranking in zip(keys, self.sides, rankings, strict=True):
            if key not in self.known:
                self.known[key] = self._replicated(side, ranking)
        return self.known[keys[0]] - self.known[keys[1]]

    def _gap_after(self, balance: Balance) -> tuple[np.ndarray, str]:
        """The gap at a common case mix, or why there is none. A replicate's weights are one Newton step away."""
        nothing = np.full(self.spec.replicates + 1, np.nan)
        if balance.overlap < LEAST_OVERLAP:
            return nothing, BARELY_OVERLAP
        if min(_effective_events(side, balance) for side in self.sides) < FEW_EVENTS / 2:
            return nothing, FEW_IN_COMMON
        influence = balance.influence(np.sum([side.sign * _gradient(side, balance) for side in self.sides], axis=0))
        own, other = (
            self._replicated(side, side.scored.ranking, balance.tilt[side.part], side.sign * influence[side.part])
            for side in self.sides
        )
        return own - other, ""

    def _replicated(
        self, side: _Side, ranking: Ranking, tilt: np.ndarray | float = 1.0, influence: np.ndarray | None = None
    ) -> np.ndarray:
        """One group's C, with its part in the noise of the weights if `influence` is given."""
        followup = side.scored.followup
        total = followup.weight.sum()

        def measure(block: Block) -> dict[str, np.ndarray]:
            own = concordances(Block(followup, block.counts, block.weight * tilt), ranking)[0]
            return {"draws": own if influence is None else own + block.sums(influence)[0] / total}

        return replicate(measure, followup, side.rows, self.data, self.spec)["draws"]


def _gradient(side: _Side, balance: Balance) -> np.ndarray:
    """How the group's reweighted C moves with each coefficient of the weights."""
    followup = side.scored.followup
    nudged = np.column_stack([np.ones(followup.size), np.exp(_STEP * balance.tilt_slopes(side.part))])
    values = concordances(Block(followup, nudged, followup.weight * balance.tilt[side.part]), side.scored.ranking)[0]
    return (values[1:] - values[0]) / _STEP


def _effective_events(side: _Side, balance: Balance) -> float:
    """Kish's effective number, given the tilts."""
    tilts = balance.tilt[side.part][side.scored.followup.is_event]
    return float(tilts.sum() ** 2 / (tilts @ tilts))
