"""Tables by decile or category of risk: calibration, its tests, and reclassification."""

from itertools import pairwise

import numpy as np

from cohortrisk.evaluate.curves import ReplicatedTable, bin_counts, observed_band
from cohortrisk.evaluate.table_builder import Rows
from cohortrisk.files.schemas import Status
from cohortrisk.metrics.calibration_tests import greenwood_covariance, merge_thin_groups, wald_test
from cohortrisk.metrics.catalog import FEW_EVENTS
from cohortrisk.metrics.followup import Block, Followup, NotEstimable
from cohortrisk.metrics.incidence import risk_by_group
from cohortrisk.metrics.inference import deviations
from cohortrisk.metrics.measures.reclassification import DOWN, UP, movement
from cohortrisk.metrics.scored import Scored
from cohortrisk.metrics.states import CENSORED

_TESTS = ["greenwood_nam_dagostino", "nam_dagostino"]


def groupings(scored: Scored) -> dict[str, tuple[np.ndarray, list[str]]]:
    """Each record's group, and the groups' labels. Deciles are not labelled by limits: those are people's."""
    deciles = scored.bins(np.nextafter(scored.quantiles(np.arange(1, 10) / 10), np.inf))
    found = {"decile": (deciles, [str(number) for number in range(1, 11)])}
    if scored.categories.size:
        found["category"] = (scored.category, category_labels(scored.categories))
    return found


def category_labels(cuts: np.ndarray) -> list[str]:
    percents = [f"{100 * cut:.10g}%" for cut in cuts]
    return [f"<{percents[0]}", *(f"{low} to <{high}" for low, high in pairwise(percents)), f"{percents[-1]} or more"]


def reaches_horizon(followup: Followup, group: np.ndarray, groups: int) -> np.ndarray:
    has_censored = np.bincount(group[followup.state == CENSORED], minlength=groups) > 0
    was_followed = np.bincount(group[followup.time == followup.horizon], minlength=groups) > 0
    return ~has_censored | (was_followed & followup.reaches_horizon)


def _risk_by_group(block: Block, scored: Scored, grouping: str) -> tuple[np.ndarray, np.ndarray]:
    group, labels = scored.once(groupings)[grouping]
    return risk_by_group(block, group, len(labels))


def calibration_groups(scored: Scored, grouping: str, df: float) -> ReplicatedTable:
    followup, (group, labels) = scored.followup, scored.once(groupings)[grouping]
    size = len(labels)
    counts = bin_counts(followup, group, size)
    expected = np.bincount(group, followup.weight * scored.risk, size) / np.bincount(group, followup.weight, size)

    def measure(block: Block) -> np.ndarray:
        weights, risks = block.once(_risk_by_group, scored, grouping)
        # The expected risks go along so that they too are pooled over imputed copies.
        return np.array(np.broadcast_arrays(np.where(weights > 0, risks, np.nan), expected[:, None]))

    def tabulate(both: np.ndarray) -> dict[str, Rows]:
        draws = np.clip(both[0], 0, 1)
        draws[~reaches_horizon(followup, group, size)] = np.nan
        rows = {"group": np.arange(1, size + 1), "label": np.array(labels), "expected": both[1, :, 0].copy(), **counts}
        rows |= observed_band(draws, counts["n"], df)
        shown = {name: column[counts["n"] > 0] for name, column in rows.items()}
        return {"calibration_groups": {"grouping": grouping, **shown}}

    return ReplicatedTable(measure, tabulate)


def calibration_tests(scored: Scored, grouping: str, df: float, *, is_simple: bool, is_fitted: bool) -> ReplicatedTable:
    """Variances are Greenwood's and the binomial's for simple samples, and else the replicates'."""
    followup = scored.followup
    unmerged = scored.once(groupings)[grouping][0]
    group = merge_thin_groups(followup, unmerged)
    is_merged = bool((group != unmerged).any())
    size = int(group.max()) + 1
    test_df = size - is_fitted

    def measure(block: Block) -> np.ndarray:
        totals, risk_sums = block.sums_by(group, size, scored.risk)
        _, risks = risk_by_group(block, group, size) if is_merged else block.once(_risk_by_group, scored, grouping)
        return np.array([risks[:size], risk_sums / totals])

    def results(draws: np.ndarray) -> list[tuple[float, float]]:
        followup.require_both_outcomes()
        if size < 2:
            raise NotEstimable("too few events, or too few distinct risks, for two risk groups")
        observed, expected = draws[..., 0]
        binomial = expected * (1 - expected)
        if is_simple:
            covariances = [greenwood_covariance(followup, group), np.diag(binomial / np.bincount(group))]
            return [wald_test(observed - expected, covariance, test_df) for covariance in covariances]
        centred = deviations(draws[0] - draws[1])[0]
        replicates = centred.shape[1]
        covariance = centred @ centred.T / max(replicates - 1, 1)
        to_expected = np.sqrt(binomial / (observed * (1 - observed)))
        covariances = [covariance, covariance * np.outer(to_expected, to_expected)]
        return [wald_test(observed - expected, one, test_df, min(df, replicates - 1)) for one in covariances]

    def tabulate(draws: np.ndarray) -> dict[str, Rows]:
        rows: Rows = {"grouping": grouping, "test": _TESTS, "n": followup.size, "events": followup.events}
        try:
            statistic, p = np.transpose(results(draws))
            rows |= {"statistic": statistic, "df": test_df, "p": p, "groups": size}
            rows["note"] = _test_notes(followup, group, is_simple=is_simple)
        except NotEstimable as reason:
            rows |= {"note": str(reason), "status": Status.NOT_ESTIMABLE.value}
        return {"calibration_tests": rows}

    return ReplicatedTable(measure, tabulate)


def _test_notes(followup: Followup, group: np.ndarray, *, is_simple: bool) -> list[str]:
    is_thin = np.bincount(group, followup.is_event).min() < FEW_EVENTS
    greenwood = ["rejects too often with so few events in a risk group"] if is_thin else []
    if not is_simple:
        return ["; ".join(["variance from the replicates", *notes]) for notes in (greenwood, [])]
    is_censored = (followup.state == CENSORED).mean() > 0.1
    return ["".join(greenwood), "ignores censoring, so it rejects too often" if is_censored else ""]


def reclassification(scored: Scored, versus: Scored) -> Rows:
    followup, labels = scored.followup, np.array(category_labels(scored.categories))
    size = labels.size**2
    pair = (versus.category * labels.size + scored.category).astype(np.int32)
    versus_group, group = np.divmod(np.arange(size), labels.size)
    weights, risks = (values[:, 0] for values in risk_by_group(followup.as_observed(), pair, size))
    return {
        "group": group + 1,
        "label": labels[group],
        "versus_group": versus_group + 1,
        "versus_label": labels[versus_group],
        **bin_counts(followup, pair, size),
        "share": weights / weights.sum(),
        "observed": np.where((weights > 0) & reaches_horizon(followup, pair, size), risks, np.nan),
    }


def paired_counts(scored: Scored, versus: Scored) -> Rows:
    """The unweighted counts behind the NRIs."""
    movements = {"": movement(scored.risk, versus.risk), "_category": movement(scored.category, versus.category)}
    rows = {"n": scored.followup.size, "events": scored.followup.events}
    for suffix, moved in movements.items():
        for name, counted in (("n", moved), ("events", moved[scored.followup.is_event])):
            rows |= {f"{name}_up{suffix}": (counted == UP).sum(), f"{name}_down{suffix}": (counted == DOWN).sum()}
    return rows
