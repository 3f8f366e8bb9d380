"""Proper imputation that agrees with the models' terms: Bartlett and others' (2015) SMC-FCS.

The chain proposes values from the other inputs, and the outcome's likelihood accepts them or not. Before each sweep
both are fitted to the rows as they then stand, under a Bayesian bootstrap of people.
"""

from collections.abc import Callable, Sequence
from math import ceil, log

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from cohortrisk.columns import PERSON, STATUS
from cohortrisk.metrics.states import CENSORED
from cohortrisk.models.base import Model
from cohortrisk.models.missing.chained import Chain, State
from cohortrisk.models.missing.conditionals import Amount
from cohortrisk.models.missing.derived import sources_of
from cohortrisk.models.missing.outcome_model import OutcomeModel
from cohortrisk.models.missing.outcome_terms import OutcomeTerms
from cohortrisk.models.task import Task

_OF_THE_START, _OF_THE_LAST_COPY = 0.01, 1 / 3
"""What a copy may still owe to each."""
_FIRST_SWEEPS, _LARGEST_SHARE = 2, 0.9
# An event says much about a person's inputs and its absence little, so more values must be tried to find a likely one.
_TRIES_AFTER_AN_EVENT = 6
# Where a share f is missing, uncertain parameters add f times the variance that the draws themselves add.
_RARELY_MISSING, _SWEEPS_PER_RARE_FIT = 0.05, 4


def compatible_draws(
    chain: Chain, models: Sequence[Model], task: Task, groups: Sequence[str], copies: int
) -> tuple[np.ndarray, np.ndarray]:
    """The places of the incomplete rows among those that made the chain, and their draws, for `attached`.

    Effects may differ between `groups`, and by whatever a model stratifies by.
    """
    state, random = chain.state, chain.random
    at = np.flatnonzero(chain.rows[chain.names].isna().any(axis=1))
    has_event, person = chain.rows[STATUS].to_numpy() != CENSORED, pd.factorize(chain.rows[PERSON])[0]
    tries = np.where(has_event[at], _TRIES_AFTER_AN_EVENT, 1)
    modifiers = [*groups, *sources_of((name for model in models for name in model.modifiers()), task.derived)]
    is_missing = np.isnan(state.known[chain.relations.free])
    share = max(chain.missing_share.max(), is_missing[:, has_event].sum(axis=1).max() / (has_event.sum() or 1))
    burn_in = _FIRST_SWEEPS + _sweeps_to_forget(share, _OF_THE_START)
    spacing, drawn = _sweeps_to_forget(share, _OF_THE_LAST_COPY), []
    with threadpool_limits(1):  # The sums in BLAS depend on its threads.
        chain.learn_from_measured(_FIRST_SWEEPS)
        terms, groups_of = OutcomeTerms(chain, models, task), _grouping(chain, modifiers)
        markers = sorted({name for model in models for name in model.outcome_variables()})
        outcome = OutcomeModel(chain.rows, task.target, markers)
        for sweep in range(burn_in + (copies - 1) * spacing + 1):
            weight = chain.weight * random.exponential(size=person.max() + 1)[person]
            refits_all = sweep < _FIRST_SWEEPS or not sweep % _SWEEPS_PER_RARE_FIT
            for one in chain.incomplete:
                if refits_all or chain.missing_share[one] > _RARELY_MISSING:
                    chain.fit(one, weight, with_draws=True)
            if refits_all or share > _RARELY_MISSING:
                outcome.fit(terms.x, groups_of(state), weight, terms.penalty)
            _move(chain, outcome, terms, groups_of, at, tries)
            if sweep >= burn_in and not (sweep - burn_in) % spacing:
                drawn.append(chain.completed(state.take(at))[chain.is_wanted])
    return chain.order[at], np.stack(drawn, axis=1)


def _sweeps_to_forget(missing_share: float, left: float) -> int:
    """Each sweep's parameters owe about the missing share to the last sweep's draws."""
    return ceil(log(left) / log(np.clip(missing_share, left, _LARGEST_SHARE)))


def _grouping(chain: Chain, modifiers: Sequence[str]) -> Callable[[State], np.ndarray]:
    """Each row's group by each modifier: its level, or its third of a number."""
    cuts = {}
    for one, variable in enumerate(chain.variables):
        if chain.names[chain.relations.free[one]] in modifiers and len(variable.levels) > 1:
            thirds = variable.levels[variable.draw_blindly(np.array([1 / 3, 2 / 3]))]
            cuts[one] = thirds if isinstance(variable, Amount) else variable.levels[:-1]
    return lambda state: np.array([(state.values[one] > own[:, None]).sum(axis=0) for one, own in cuts.items()])


def _move(
    chain: Chain,
    outcome: OutcomeModel,
    terms: OutcomeTerms,
    groups_of: Callable[[State], np.ndarray],
    at: np.ndarray,
    tries: np.ndarray,
) -> None:
    """One step of multiple-try Metropolis for each of these rows, with all of its missing values at once."""
    random, current = chain.random, chain.state.take(at)
    before = outcome.log_likelihood(terms.x.take(at, axis=1), groups_of(current), at)
    # A sweep backwards and then one forwards is reversible, so only the outcome's likelihood is left in the ratio.
    chain.sweep_where_several_are_missing(current, chain.incomplete[:0:-1], random.random)
    owner, first = np.repeat(np.arange(len(at)), tries), tries.cumsum() - tries
    tried = current.take(owner)
    chain.sweep(tried, chain.incomplete, random.random)
    x = terms.of(tried, at[owner])
    ratio = np.exp(np.clip(outcome.log_likelihood(x, groups_of(tried), at[owner]) - before[owner], -50, 50))
    # The least of exponential waits, each at its ratio's rate, picks a try in proportion to its likelihood.
    wait = random.exponential(size=len(owner)) / ratio
    chosen = np.flatnonzero(wait == np.minimum.reduceat(wait, first)[owner])
    total = np.add.reduceat(ratio, first)[owner[chosen]]
    chosen = chosen[random.random(len(chosen)) * (total - ratio[chosen] + 1) < total]
    chain.state.put(at[owner[chosen]], tried.take(chosen))
    terms.x[:, at[owner[chosen]]] = x[:, chosen]
