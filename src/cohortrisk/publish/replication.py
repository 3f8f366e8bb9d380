"""Each of a paper's values beside ours. Ours come from the published tables, so they are suppressed already."""

import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from functools import cache
from itertools import chain
from math import isnan, nan
from typing import Any, NamedTuple

import pandas as pd

from cohortrisk import columns
from cohortrisk.columns import EVERYONE
from cohortrisk.job import JobSettings
from cohortrisk.metrics.catalog import METRICS
from cohortrisk.phrases import capitalized
from cohortrisk.publish import labels, notes
from cohortrisk.publish.describe import SUMMARIES
from cohortrisk.publish.labels import Labels
from cohortrisk.publish.paper import AGREES, DIFFERS, KEYS, TOLERATED
from cohortrisk.publish.rows import PAIR

PROVES_NOTHING = f"{notes.SIMULATED}; agreement proves nothing"
COLUMNS = [
    *("source", "population", "exam", "subgroup", "model", "variable", "level", "quantity", "threshold"),
    *("versus_model", "versus_subgroup", "label", "published", "published_lower", "published_upper"),
    *("ours", "lower", "upper", "difference", "within_interval", "check", "mapped_from", "note"),
]
_VARIABLES = {"follow_up": labels.FOLLOW_UP, "event_type": columns.EVENT_TYPE}
_COEFFICIENTS = ("coefficient", "hazard_ratio", "uncentred", "uncentred_hazard_ratio")
_TESTS = {"nam_dagostino": "decile", "greenwood_nam_dagostino": "category"}
_WORDS = {"n": "Records", "sd": "SD", "q1": "lower quartile", "q3": "upper quartile", "known": "records with a value"}
# Deliveries of one cohort differ by a few consents, so a description agrees within this share.
_DELIVERIES_DIFFER_BY = 0.02


class Ours(NamedTuple):
    value: float = nan
    lower: float = nan
    upper: float = nan
    note: str = ""
    needs_data: bool = True
    """False for a value that follows from published coefficients alone, and so replicates in a simulated run too."""
    label: str = ""


Key = tuple[Any, ...]


def key(**given: Any) -> Key:
    """The paper's keys for a value. Interactions may be written in either order, and thresholds in any digits."""
    threshold = float(given.get("threshold") or "nan")
    given["threshold"] = "" if isnan(threshold) else threshold
    given["variable"] = _bare_term(given.get("variable", ""))
    given["exam"] = "" if given.get("exam") == EVERYONE else given.get("exam", "")
    return tuple([given.get(name, "") for name in KEYS])


@cache
def _bare_term(term: str) -> str:
    """A model writes the paper's `age:sex=male` as `age * (sex = 'male')::double`."""
    bare = re.sub(r"::double|[\s()'\"]", "", term)
    return ":".join(sorted(re.split("[:*]", bare)))


def replication(
    paper: list[dict[str, str]],
    tables: Mapping[str, pd.DataFrame],
    settings: JobSettings,
    marker_values: Mapping[Key, Ours],
) -> pd.DataFrame:
    study, words = settings["study"], Labels(settings["labels"])
    cuts = study["risk_categories"] or sorted(study["thresholds"])
    ours = dict(_our_values(tables, paper, cuts)) | dict(marker_values) if paper else {}
    rows = []
    for row in paper:
        found = next(
            (ours[one] for one in _keys_for(row, settings) if one in ours), Ours(note="This run has no such value")
        )
        compared = _compared(row, found)
        simulated = PROVES_NOTHING if study["simulated"] and found.needs_data else ""
        rows.append(
            {name: row[name] for name in KEYS}
            | {"source": row["table"], "quantity": row["metric"], "threshold": float(row["threshold"] or "nan")}
            | {"versus_subgroup": "", "label": found.label or _label(row, words)}
            | compared
            | {"mapped_from": _mapped_from(row, settings) if compared["check"] == DIFFERS else ""}
            | {"note": notes.SEPARATOR.join(filter(None, [simulated, found.note, row["note"]]))}
        )
    return pd.DataFrame(rows, columns=COLUMNS)


def _keys_for(row: dict[str, str], settings: JobSettings) -> Iterator[Key]:
    """Where to look for our value, best first."""
    yield key(**row | {"metric": f"{row['metric']}_debray"})  # A study asks for it because its paper used it.
    yield key(**row | {"level": "" if row["level"] == "yes" else row["level"]})
    if row["metric"] in _COEFFICIENTS:
        yield key(model=row["model"], metric=row["metric"], variable=row["variable"])
    if len(settings["exams"].get(row["population"], ())) == 1:
        yield key(**row | {"exam": ""})


def _our_values(
    tables: Mapping[str, pd.DataFrame], paper: list[dict[str, str]], cuts: list[float]
) -> Iterator[tuple[Key, Ours]]:
    wanted = {name: {row[name] for row in paper} for name in ("population", "subgroup", "metric")}
    wanted["metric"] |= {f"{name}_debray" for name in wanted["metric"]}
    pairs = [(row["model"], row["versus_model"]) for row in paper if row["versus_model"]]
    wanted |= {"versus_model": {"", *chain(*pairs)}, "versus_subgroup": {""}}

    def relevant(name: str) -> pd.DataFrame:
        """Only the rows that the paper could mean, since there are far more."""
        table = tables.get(name, pd.DataFrame())
        for column in (column for column in wanted if column in table):
            table = table[table[column].isin(wanted[column])]
        return table

    def records(name: str) -> list[dict[Any, Any]]:
        return relevant(name).to_dict("records")

    for row in [*records("metrics"), *records("contrasts")]:
        estimate = Ours(row["estimate"], row["lower"], row["upper"], row["note"])
        yield key(**row), estimate
        yield (
            key(**row, level="apparent"),
            estimate if isnan(row["apparent"]) else Ours(row["apparent"], note=row["note"]),
        )
        if row.get("versus_model") and not METRICS[row["metric"]].needs_two_models:
            swapped = row | {"model": row["versus_model"], "versus_model": row["model"]}
            yield key(**swapped), Ours(-row["estimate"], -row["upper"], -row["lower"], row["note"])
            yield key(**swapped, level="apparent"), Ours(-row["apparent"], note=row["note"])
    for row in records("calibration_tests"):
        for level in ("", "apparent") if _TESTS[row["test"]] == row["grouping"] else ():
            yield key(**row, metric=row["test"], level=level), Ours(row["statistic"], note=row["note"])
    for row in records("coefficients"):
        for metric in row.keys() & set(_COEFFICIENTS) if row.get("cause") == "event" else ():
            yield key(model=row["model"], metric=metric, variable=row["term"]), Ours(row[metric])
    for row in records("event_types"):
        yield key(**row, metric="events", variable="event_type", level=row["type"]), _count(row["events"])
    yield from _descriptions(records("characteristics"))
    if wanted["metric"] & {"n_up", "n_down"}:
        yield from _crossings(relevant("reclassification"), cuts)


def _count(count: float) -> Ours:
    return Ours(count, note=notes.COUNTS_WITHHELD if isnan(count) else "")


def _descriptions(rows: list[dict[str, Any]]) -> Iterator[tuple[Key, Ours]]:
    whole_group = {labels.RECORDS: "n", labels.EVENTS: "events"}
    for row in rows:
        group = {name: row[name] for name in ("population", "exam", "subgroup")}
        variable = "follow_up" if row["variable"] == labels.FOLLOW_UP else row["variable"]
        for metric in ("known", *(("count", "share") if row["level"] or variable in whole_group else SUMMARIES)):
            is_approximate = metric == "share" and notes.APPROXIMATE in row["note"]
            note = notes.COUNTS_WITHHELD if isnan(row[metric]) else notes.APPROXIMATE * is_approximate
            level = row["level"] if metric != "known" and row["level"] != "yes" else ""
            names = {"metric": metric, "variable": variable, "level": level}
            if metric == "count" and variable in whole_group:
                names = {"metric": whole_group[variable]}
            yield key(**group, **names), Ours(row[metric], note=note)


def _crossings(cells: pd.DataFrame, cuts: list[float]) -> Iterator[tuple[Key, Ours]]:
    """How many people a second model moves across each limit between categories."""
    for below, cut in enumerate(cuts, start=1):
        is_above, was_above = cells["group"] > below, cells["versus_group"] > below
        for metric, moved in {"n_up": is_above & ~was_above, "n_down": was_above & ~is_above}.items():
            counts = cells[PAIR].assign(n=cells["n"].where(moved, 0), is_hidden=cells["n"].isna() & moved)
            for pair in counts.groupby(PAIR, as_index=False).sum().to_dict("records"):
                yield key(**pair, metric=metric, threshold=cut), _count(nan if pair["is_hidden"] else pair["n"])


def _compared(row: dict[str, str], ours: Ours) -> dict[str, Any]:
    published, lower, upper = (float(row[name] or "nan") for name in ("estimate", "lower", "upper"))
    difference = ours.value - published
    rounding = 0.5 * 10.0 ** int(Decimal(row["estimate"] or 0).as_tuple().exponent) + 1e-12
    is_within = lower - rounding <= ours.value <= upper + rounding
    if row["model"]:
        agrees = is_within or ours.lower - rounding <= published <= ours.upper + rounding
    else:
        agrees = abs(difference) <= rounding + _DELIVERIES_DIFFER_BY * abs(published)
    if agrees or abs(difference) <= rounding:
        check = AGREES
    else:
        check = TOLERATED if abs(difference) <= rounding + float(row["tolerance"] or 0) else DIFFERS
    return {
        "published": published,
        "published_lower": lower,
        "published_upper": upper,
        "ours": ours.value,
        "lower": ours.lower,
        "upper": ours.upper,
        "difference": difference,
        "within_interval": "" if isnan(lower + upper + ours.value) else "yes" if is_within else "no",
        "check": "" if isnan(difference) else check,
    }


def _label(row: dict[str, str], words: Labels) -> str:
    metric, variable = row["metric"], _VARIABLES.get(row["variable"], row["variable"])
    quantity = METRICS[metric].label if metric in METRICS else _WORDS.get(metric, metric.replace("_", " "))
    if not variable:
        return capitalized(quantity) + (f", {row['level']}" if row["level"] else "")
    level = f" ({words.level(variable, row['level'])})" if row["level"] else ""
    return f"{words.variable(variable.lstrip('_') if variable == columns.EVENT_TYPE else variable)}{level}: {quantity}"


def _mapped_from(row: dict[str, str], settings: JobSettings) -> str:
    """The files and columns to look at."""
    is_outcome = row["metric"] == "events" or row["variable"] in _VARIABLES
    by_cohort = settings["sources"]
    cohort = row["population"] if len(by_cohort) > 1 else next(iter(by_cohort))
    sources = {} if row["model"] else by_cohort.get(cohort, {})
    return sources.get(columns.STATUS if is_outcome else row["variable"], "")
