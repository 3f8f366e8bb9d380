"""The tables of counts as published: a count is exact or empty, and a share may be approximate."""

import numpy as np
import pandas as pd

from cohortrisk.publish import notes
from cohortrisk.publish.census import Census
from cohortrisk.publish.describe import SUMMARIES
from cohortrisk.publish.rounding import ratio, significant
from cohortrisk.publish.rows import CELL, looked_up, noted


def exact_or_empty(table: pd.DataFrame) -> pd.DataFrame:
    """Empty each count where its `shows_` column says so."""
    shows = table.filter(regex="^shows_").rename(columns=lambda name: name.removeprefix("shows_")).eq(True)
    rows = table.assign(**{name: table[name].where(shown) for name, shown in shows.items()})
    return noted(rows.drop(columns=[f"shows_{name}" for name in shows]), ~shows.all(axis=1), notes.COUNTS_WITHHELD)


def _with_share(
    table: pd.DataFrame, part: str, total: str, census: Census, vague: pd.Series | None = None
) -> pd.DataFrame:
    """`vague` stands in for the total where that is hidden."""
    exact = table[f"shows_{part}"].eq(True) & table[f"shows_{total}"].eq(True)
    count, whole = table[part].astype(float), (table[total] if vague is None else vague).astype(float)
    approximate = significant(census.rounder.share(ratio(count, whole), count, np.maximum(whole, count)))
    is_small = census.is_small(count, table[total] - count, table[total])
    share = np.where(exact, ratio(count, table[total]), np.where(is_small, np.nan, approximate))
    return noted(exact_or_empty(table.assign(share=share)), ~exact & ~np.isnan(share), notes.APPROXIMATE)


def missingness(table: pd.DataFrame, census: Census) -> pd.DataFrame:
    return _with_share(table, "missing", "n", census)


def event_types(table: pd.DataFrame, census: Census) -> pd.DataFrame:
    return _with_share(table, "events", "of", census).drop(columns="of")


def characteristics(table: pd.DataFrame, census: Census) -> pd.DataFrame:
    """Summaries keep few digits: times `known`, they are sums, and two sums could differ by one person's value."""
    rows = _with_share(
        table, "count", "known", census, table["size"] - census.rounder.count(table["size"] - table["known"])
    )
    # At least `min_cell` people lie on each side of a quantile.
    least = dict(zip(SUMMARIES, np.array([1, 1, 4, 2, 4]) * census.min_cell, strict=True))
    if census.min_cell > 1:
        rows = rows.assign(**{name: significant(table[name].where(table["known"] >= least[name])) for name in least})
    return rows.drop(columns="size")


def scoring(table: pd.DataFrame) -> pd.DataFrame:
    return exact_or_empty(table.drop(columns=table.filter(regex="competing|censored").columns))


def subgroups(table: pd.DataFrame, scored: pd.DataFrame, census: Census) -> pd.DataFrame:
    """`scored` is the scoring table as described, which has the verdicts on how follow-up ended."""
    endings = looked_up(table, scored, CELL)[["shows_competing", "shows_censored"]]
    return exact_or_empty(
        table.assign(
            shows_records=census.has_exact_size(table, "records"),
            shows_n=census.has_exact_size(table),
            shows_events=census.is_exact(table),
            **endings,
        )
    )


def classification(table: pd.DataFrame, census: Census) -> pd.DataFrame:
    exact = census.has_exact_cut(table)
    shows = {
        "n": census.has_exact_size(table),
        "events": census.is_exact(table),
        "n_flagged": exact,
        "events_flagged": exact,
    }
    return exact_or_empty(table.assign(**{f"shows_{name}": shown for name, shown in shows.items()}))
