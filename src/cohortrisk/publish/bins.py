"""Tables by bin of risk: neighbouring bins are merged until none holds a small count."""

import numpy as np
import pandas as pd

from cohortrisk.publish import notes, rounding
from cohortrisk.publish.census import Census
from cohortrisk.publish.curves import both_rounded, moved_observed, runs, spaced, to_few_digits
from cohortrisk.publish.estimates import in_sample
from cohortrisk.publish.rounding import ratio, significant
from cohortrisk.publish.rows import CELL, noted


def _in_wider_bins(table: pd.DataFrame, keys: list[str], census: Census) -> pd.DataFrame:
    """Bins of risk with running counts, and with the number of the wider `bin` that each is merged into."""
    grouped = table.groupby(keys, sort=False)[["n", "events"]]
    totals, running = grouped.transform("sum"), grouped.cumsum()
    rows = table.assign(
        n_below=running["n"], events_below=running["events"], all=totals["n"], all_events=totals["events"]
    )
    rows = rows[~census.is_withheld(totals)]
    below = _below(rows)
    ends = spaced(rows, keys, [*below, *both_rounded(below, census)], census.min_cell)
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
    moved = moved_observed(rows, np.where(is_category, by_limits, by_itself), slack)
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
    for run in runs(rows, [*CELL, "grouping"]):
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


def calibration_tests(table: pd.DataFrame, census: Census) -> pd.DataFrame:
    """Over categories, a statistic is an equation in their counts. With two, it could be solved."""
    exact_cuts = [census.has_exact_cut(table.assign(threshold=cut)) for cut in census.categories]
    tells = (table["grouping"] == "category") & ~np.all(exact_cuts, axis=0) & table["statistic"].notna()
    is_solvable = tells & (table["groups"] == 2)
    coarse = {
        name: table[name].mask(tells, significant(table[name], 2)).mask(is_solvable) for name in ("statistic", "p")
    }
    rows = noted(table.assign(**coarse), is_solvable, notes.WITHHELD)
    return to_few_digits(rows, census, "statistic", "p", "df", "groups")
