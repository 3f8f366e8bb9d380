"""Curves and bins: fewer points, wider bins and rounded counts, so that no step is a few people."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from cohortrisk.publish import notes, rounding
from cohortrisk.publish.census import Census
from cohortrisk.publish.estimates import CELL, SHARES, has_small_corner, in_sample
from cohortrisk.publish.rounding import Move, ratio, significant
from cohortrisk.publish.tsv import noted


def with_group_counts(rows: pd.DataFrame, census: Census, *running_counts: str) -> pd.DataFrame:
    """With the group's `n` and `events` where they are exact, and without the counts named."""
    exact = census.is_exact(rows)
    shown = {"n": rows["n"].where(census.has_exact_size(rows)), "events": rows["events"].where(exact)}
    return rows.assign(**shown, **dict.fromkeys(running_counts, np.nan))


def _runs(rows: pd.DataFrame, keys: list[str]) -> Iterator[slice]:
    """Each curve's rows, which are next to each other."""
    starts = np.flatnonzero(rows[keys].ne(rows[keys].shift()).any(axis=1)).tolist()
    return map(slice, starts, [*starts[1:], len(rows)])


def _spaced(rows: pd.DataFrame, keys: list[str], counts: list[tuple], min_cell: int) -> np.ndarray:
    """The points to keep, so that no running count takes a small step or ends a small step short.

    Each of `counts` is a running count and its total.
    """
    running, totals = (np.column_stack(values) for values in zip(*counts, strict=True))
    left = totals - running
    keep = ~((left != 0) & (left < min_cell)).any(axis=1)
    points = running.tolist()
    for run in _runs(rows, keys):
        last = [0] * len(counts)
        for at in range(run.start, run.stop):
            if keep[at] and any(0 < abs(now - then) < min_cell for now, then in zip(points[at], last, strict=True)):
                keep[at] = False
            elif keep[at]:
                last = points[at]
    return keep


def _both_rounded(counts: list[tuple], census: Census) -> list[tuple]:
    return [(census.rounder.part(part, total), census.rounder.count(total)) for part, total in counts]


def threshold_curves(table: pd.DataFrame, metrics: pd.DataFrame, census: Census) -> pd.DataFrame:
    rows = table[~census.is_withheld(table) & ~has_small_corner(table, census)]
    missed, others = rows["events"] - rows["events_flagged"], rows["n"] - rows["events"]
    below = [(missed, rows["events"]), (rows["n"] - rows["n_flagged"] - missed, others)]
    rows = rows[_spaced(rows, CELL, _both_rounded(below, census), census.min_cell)]
    observed = in_sample(rows, metrics, "observed")
    moves = rounding.threshold_moves(rows.assign(observed=observed), census.is_exact(rows), census.rounder)
    unknown = Move(*np.full((3, len(rows)), np.nan))
    moved: dict[str, np.ndarray] = {}
    for metric in (name.removesuffix("_lower") for name in rows if name.endswith("_lower")):
        names = [metric, f"{metric}_lower", f"{metric}_upper"]
        values = rounding.moved_interval(rows[names], moves.get(metric, unknown))
        least, most = 0 if metric in SHARES else -np.inf, 1
        moved |= {name: significant(np.clip(value, least, most)) for name, value in zip(names, values, strict=True)}
    return noted(
        with_group_counts(rows.assign(**moved), census, "n_flagged", "events_flagged"), True, notes.APPROXIMATE
    )


def incidence(table: pd.DataFrame, census: Census) -> pd.DataFrame:
    keys = CELL[:2]
    so_far, events = table["events_so_far"], table["events"]
    rows = table.assign(at_horizon=table.groupby(keys)["observed"].transform("max"))
    rows = rows[~census.is_withheld(table) & ~census.is_small(so_far, events - so_far)]
    rows = rows[_spaced(rows, keys, _both_rounded([(rows["events_so_far"], rows["events"])], census), census.min_cell)]
    end = census.rounder.observed(rows.assign(observed=rows["at_horizon"]), census.is_exact(rows))
    reached = census.rounder.share(
        ratio(rows["observed"], rows["at_horizon"], 0), rows["events_so_far"], rows["events"]
    )
    moved = _moved_observed(
        rows, end * reached, ratio(rounding.STEP * end, census.rounder.count(rows["events"]), 0) / 2
    )
    return noted(with_group_counts(moved, census, "at_risk", "events_so_far"), True, notes.APPROXIMATE)


def _moved_observed(rows: pd.DataFrame, observed: np.ndarray, slack: np.ndarray) -> pd.DataFrame:
    names = ["observed", "lower", "upper"]
    values = rounding.moved_interval(
        rows[names], Move(observed - rows["observed"].to_numpy(), slack, np.zeros(len(rows)))
    )
    return rows.assign(**{name: significant(np.clip(value, 0, 1)) for name, value in zip(names, values, strict=True)})


def calibration_curve(table: pd.DataFrame, census: Census) -> pd.DataFrame:
    """The curve is a smooth model's, so it is only cut where few people's risks lie beyond it."""
    beyond = np.minimum(table["n_below"], table["n"] - table["n_below"])
    rows = table[~census.is_withheld(table) & (beyond >= census.min_cell)]
    return to_few_digits(rows.assign(n_below=np.nan), census, "observed", "lower", "upper")


def to_few_digits(rows: pd.DataFrame, census: Census, *estimates: str) -> pd.DataFrame:
    """For estimates about a whole group that are no ratio of counts."""
    exact, withheld = census.is_exact(rows), census.is_withheld(rows)
    shown = {name: rows[name].where(exact, significant(rows[name])).mask(withheld) for name in estimates}
    rows = noted(with_group_counts(rows.assign(**shown), census), ~exact & ~withheld, notes.COUNTS_WITHHELD)
    return rows.assign(note=rows["note"].mask(withheld, notes.WITHHELD))


def _in_wider_bins(table: pd.DataFrame, keys: list[str], census: Census) -> pd.DataFrame:
    """Bins of risk with running counts, and with the number of the wider `bin` that each is merged into."""
    grouped = table.groupby(keys, sort=False)[["n", "events"]]
    totals, running = grouped.transform("sum"), grouped.cumsum()
    rows = table.assign(
        n_below=running["n"], events_below=running["events"], all=totals["n"], all_events=totals["events"]
    )
    rows = rows[~census.is_withheld(totals)]
    below = _below(rows)
    ends = _spaced(rows, keys, [*below, *_both_rounded(below, census)], census.min_cell)
    return rows.assign(bin=np.cumsum(ends) - ends)


def _below(rows: pd.DataFrame) -> list[tuple]:
    others = (rows["n_below"] - rows["events_below"], rows["all"] - rows["all_events"])
    return [(rows["events_below"], rows["all_events"]), others]


def _whole_group(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(n=rows["all"], events=rows["all_events"])


def _steps(running: np.ndarray, rows: pd.DataFrame, keys: list[str]) -> np.ndarray:
    before = pd.Series(running, rows.index).groupby([rows[key] for key in keys], sort=False).shift(fill_value=0)
    return np.round(running - before.to_numpy(), 12)


def risk_distribution(table: pd.DataFrame, metrics: pd.DataFrame, census: Census) -> pd.DataFrame:
    """The shares below each edge are rounded as they are on the threshold curves."""
    shares = ["share", "share_of_events", "share_of_nonevents"]
    rows = _in_wider_bins(table.assign(**table.groupby(CELL, sort=False)[shares].cumsum()), CELL, census)
    rows = rows.assign(risk_from=rows.groupby("bin")["risk_from"].transform("min")).drop_duplicates("bin", keep="last")
    at_edge = _whole_group(rows).assign(
        threshold=rows["risk_to"],
        n_flagged=rows["all"] - rows["n_below"],
        events_flagged=rows["all_events"] - rows["events_below"],
        observed=in_sample(rows, metrics, "observed"),
        fnr=rows["share_of_events"],
        fpr=1 - rows["share_of_nonevents"],
    )
    moves = rounding.threshold_moves(at_edge, census.is_exact(at_edge), census.rounder)
    shifts = [-moves["flagged"].shift, moves["fnr"].shift, -moves["fpr"].shift]
    moved = {
        name: significant(np.maximum(_steps(rows[name].to_numpy(float) + shift, rows, CELL), 0))
        for name, shift in zip(shares, shifts, strict=True)
    }
    return noted(rows.assign(**moved, n=np.nan, events=np.nan), True, notes.APPROXIMATE)


def calibration_groups(table: pd.DataFrame, census: Census) -> pd.DataFrame:
    keys = [*CELL, "grouping"]
    rows = _merged(_in_wider_bins(table, keys, census), census)
    is_category = rows["grouping"] == "category"
    cuts = dict(enumerate(census.categories, start=1))
    ends_exactly = (rows["n_below"] == rows["all"]) | census.has_exact_cut(
        _whole_group(rows).assign(threshold=rows["last"].map(cuts))
    )
    starts_exactly = ends_exactly.groupby([rows[key] for key in keys]).shift(fill_value=True)
    is_exact = is_category & starts_exactly & ends_exactly & census.is_exact(_whole_group(rows))

    # A category's limits may be thresholds too, and one count must not be rounded in two ways.
    events, others = (_steps(census.rounder.part(*below), rows, keys) for below in _below(rows))
    by_limits = rows["observed"] * ratio(ratio(events, events + others), rows["events"] / rows["n"], 0)
    by_itself = census.rounder.share(rows["observed"], rows["events"], rows["n"])
    slack = ratio(np.where(is_category, rounding.STEP, rounding.STEP / 2), census.rounder.count(rows["n"]))
    moved = _moved_observed(rows, np.where(is_category, by_limits, by_itself), slack)
    moved = moved.assign(n=np.nan, events=np.nan, expected=significant(rows["expected"]))
    return noted(rows.where(is_exact, moved, axis=0), ~is_exact, notes.APPROXIMATE)


def _merged(rows: pd.DataFrame, census: Census) -> pd.DataFrame:
    """One row for each wider bin: its parts' weighted mean, with an interval that takes them as independent."""
    by_bin = rows.groupby("bin")
    weight = _weights(rows, census)
    share = weight / weight.groupby(rows["bin"]).transform("sum")

    def summed(values: pd.Series) -> pd.Series:
        return values.groupby(rows["bin"]).transform("sum").mask(values.isna().groupby(rows["bin"]).transform("any"))

    observed = summed(share * rows["observed"])
    below, above = (summed((share * (rows[limit] - rows["observed"])) ** 2) ** 0.5 for limit in ("lower", "upper"))
    merged = rows.assign(
        **by_bin[["n", "events"]].transform("sum"),
        expected=summed(share * rows["expected"]),
        observed=observed,
        lower=observed - below,
        upper=observed + above,
        last=rows["group"],
        group=by_bin["group"].transform("first"),
        label=list(map(_label, by_bin["label"].transform("first"), rows["label"])),
    )
    return merged.drop_duplicates("bin", keep="last")


def _weights(rows: pd.DataFrame, census: Census) -> pd.Series:
    """The sum of sampling weights in each bin."""
    people, weights = census.people, rows["n"].to_numpy(float).copy()
    if people.weight is None:
        return rows["n"]
    for run in _runs(rows, [*CELL, "grouping"]):
        population, subgroup, model = rows[CELL].iloc[run.start]
        members = people.rows(census.groups[population, subgroup].where)
        by_risk = members[np.argsort(people.models[model].risk[members], kind="stable")]
        weights[run] = np.diff(np.cumsum(people.weight[by_risk])[rows["n_below"].iloc[run] - 1], prepend=0)
    return pd.Series(weights, rows.index)


def _label(first: str, last: str) -> str:
    """From those of the first and last parts: "1" and "3", or "5% to <7.5%" and "20% or more"."""
    if first == last or first.isdigit():
        return first if first == last else f"{first}-{last}"
    low, high = first.partition(" ")[0] if " " in first else "", last.partition("<")[2]
    if low and high:
        return f"{low} to <{high}"
    return f"<{high}" if high else f"{low} or more" if low else "Any risk"


def classification(table: pd.DataFrame, census: Census) -> pd.DataFrame:
    exact = census.has_exact_cut(table)
    rows = with_group_counts(table, census).assign(
        **table[["n_flagged", "events_flagged"]].where(pd.Series(exact), axis=0)
    )
    return noted(rows, ~exact, notes.COUNTS_WITHHELD)
