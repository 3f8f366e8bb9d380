"""Each of a paper's values beside ours. It is compared with our exact value, and printed beside the disclosed one."""

import re
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from functools import cache
from itertools import chain
from math import exp, isnan, nan
from typing import Any, NamedTuple

import pandas as pd

from cohortrisk import columns
from cohortrisk.columns import EVERYONE
from cohortrisk.evaluate.description import SUMMARIES
from cohortrisk.files.schemas import AGREES, CELL, DIFFERS, TOLERATED, Status
from cohortrisk.metrics.catalog import METRICS
from cohortrisk.phrases import NOTE_SEPARATOR, SIMULATED_NOTE, capitalized
from cohortrisk.report.labels import Labels
from cohortrisk.study.paper import KEYS
from cohortrisk.study.schema import Study

PROVES_NOTHING = f"{SIMULATED_NOTE}; agreement proves nothing"
FROM_PUBLISHED = "From the published coefficients alone, so it holds whatever the run's data"
_PAIR = [*CELL, "versus_model"]
_MARKER_MEASURES = {
    "cross_validated_c": ("presence", "Cross-validated C"),
    "cross_validated_r2": ("extent", "Cross-validated R²"),
    "residual_sd": ("extent", "Residual SD"),
}
_VARIABLES = {"follow_up": columns.YEARS_FOLLOWED, "event_type": columns.EVENT_TYPE}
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
    exact: Mapping[str, pd.DataFrame],
    disclosed: Mapping[str, pd.DataFrame],
    study: Study,
    *,
    is_simulated: bool,
) -> pd.DataFrame:
    if not paper:
        return pd.DataFrame()
    true_values, shown_values = (dict(_our_values(tables, paper, study)) for tables in (exact, disclosed))
    rows, words = [], Labels(study.labels)
    for row in paper:
        place = next((one for one in _keys_for(row, study) if one in true_values), None)
        true = true_values[place] if place else Ours(note="This run has no such value")
        shown = shown_values.get(place, Ours()) if place else true
        compared = _compared(row, true)
        status = Status.NOT_ESTIMABLE if isnan(true.value) else Status.OK if not isnan(shown.value) else Status.WITHHELD
        notes = [PROVES_NOTHING if is_simulated and true.needs_data else "", shown.note, row["note"]]
        rows.append(
            {name: row[name] for name in KEYS if name != "metric"}
            | {"source": row["table"], "quantity": row["metric"], "threshold": float(row["threshold"] or "nan")}
            | {
                "label": true.label or _label(row, words),
                "ours": shown.value,
                "lower": shown.lower,
                "upper": shown.upper,
            }
            | compared
            | {"difference": shown.value - compared["published"]}
            | {"mapped_from": _mapped_from(row, study) if compared["check"] == DIFFERS else ""}
            | {"status": status.value, "note": NOTE_SEPARATOR.join(filter(None, notes))}
        )
    return pd.DataFrame(rows)


def _keys_for(row: dict[str, str], study: Study) -> Iterator[Key]:
    """Where to look for our value, best first."""
    yield key(**row | {"metric": f"{row['metric']}_debray"})  # A study asks for it because its paper used it.
    yield key(**row | {"level": "" if row["level"] == "yes" else row["level"]})
    if row["metric"] in _COEFFICIENTS:
        yield key(model=row["model"], metric=row["metric"], variable=row["variable"])
    if row["population"] in study.cohorts and len(study.cohorts[row["population"]].exam_names) == 1:
        yield key(**row | {"exam": ""})


def _our_values(
    tables: Mapping[str, pd.DataFrame], paper: list[dict[str, str]], study: Study
) -> Iterator[tuple[Key, Ours]]:
    wanted = {name: {row[name] for row in paper} for name in ("population", "subgroup", "metric")}
    wanted["metric"] |= {f"{name}_debray" for name in wanted["metric"]}
    pairs = [(row["model"], row["versus_model"]) for row in paper if row["versus_model"]]
    wanted |= {"versus_model": {"", *chain(*pairs)}, "versus_subgroup": {""}}

    def relevant(name: str) -> pd.DataFrame:
        """Only the rows that the paper could mean, since there are far more."""
        table = tables.get(name, pd.DataFrame())
        if "horizon" in table:
            table = table[table["horizon"].isna() | (table["horizon"] == study.target.main_horizon)]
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
        yield key(**row, metric="events", variable="event_type", level=row["type"]), Ours(row["events"])
    yield from _descriptions(records("characteristics"))
    if wanted["metric"] & {"n_up", "n_down"}:
        yield from _crossings(relevant("reclassification"), study.category_cuts)
    yield from _marker_values(lambda name: tables[name].to_dict("records"))


def _marker_values(rows: Callable[[str], list[Any]]) -> Iterator[tuple[Key, Ours]]:
    """A worked example comes from the published coefficients, if the study names them, so those are given last."""

    def place(row: dict[str, Any], metric: str, **keys: str) -> Key:
        return key(
            population=EVERYONE, subgroup=row.get("subgroup", EVERYONE), model=row["model"], metric=metric, **keys
        )

    for row in rows("marker_coefficients"):
        limits = [row[name] for name in ("coefficient", "lower", "upper")]
        for metric, values in {"coefficient": limits, "odds_ratio": [exp(min(one, 700)) for one in limits]}.items():
            label = f"{row['label']}: {metric.replace('_', ' ')} for {row['stage']}"
            yield place(row, metric, variable=row["term"], level=row["stage"]), Ours(*values)._replace(label=label)
    for row in rows("marker_fit"):
        for metric, (stage, label) in _MARKER_MEASURES.items():
            yield place(row, metric, level=stage), Ours(row[metric], note=row["note"], label=label)
    for row in sorted(rows("marker_examples"), key=lambda row: row["source"] == "published"):
        ours = Ours(note=FROM_PUBLISHED, needs_data=False) if row["source"] == "published" else Ours()
        yield place(row, "pretest_risk"), ours._replace(value=row["pretest_risk"], label="Pretest risk")
        for metric, words in {"category_probability": "Probability of", "post_test_risk": "Risk after"}.items():
            yield (
                place(row, metric, level=row["level"]),
                ours._replace(value=row[metric], label=f"{words} {row['label']}"),
            )


def _descriptions(rows: list[dict[str, Any]]) -> Iterator[tuple[Key, Ours]]:
    whole_group = {columns.RECORDS: "n", columns.WITH_EVENT: "events"}
    for row in rows:
        group = {name: row[name] for name in ("population", "exam", "subgroup")}
        variable = "follow_up" if row["variable"] == columns.YEARS_FOLLOWED else row["variable"]
        for metric in ("known", *(("count", "share") if row["level"] or variable in whole_group else SUMMARIES)):
            level = row["level"] if metric != "known" and row["level"] != "yes" else ""
            names = {"metric": metric, "variable": variable, "level": level}
            if metric == "count" and variable in whole_group:
                names = {"metric": whole_group[variable]}
            yield key(**group, **names), Ours(row[metric])


def _crossings(cells: pd.DataFrame, cuts: list[float]) -> Iterator[tuple[Key, Ours]]:
    """How many people a second model moves across each limit between categories."""
    for below, cut in enumerate(cuts, start=1):
        is_above, was_above = cells["group"] > below, cells["versus_group"] > below
        for metric, moved in {"n_up": is_above & ~was_above, "n_down": was_above & ~is_above}.items():
            counts = cells[_PAIR].assign(n=cells["n"].where(moved, 0), is_hidden=cells["n"].isna() & moved)
            for pair in counts.groupby(_PAIR, as_index=False).sum().to_dict("records"):
                yield key(**pair, metric=metric, threshold=cut), Ours(nan if pair["is_hidden"] else pair["n"])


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
        "matches": "" if isnan(difference) else "yes" if abs(difference) <= rounding else "no",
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


def _mapped_from(row: dict[str, str], study: Study) -> str:
    """The files and columns to look at."""
    is_outcome = row["metric"] == "events" or row["variable"] in _VARIABLES
    cohorts = study.cohorts
    mapping = cohorts.get(row["population"]) if len(cohorts) > 1 else next(iter(cohorts.values()))
    if row["model"] or not mapping:
        return ""
    if is_outcome:
        return mapping.source_of(study.outcome, outcome=True)
    return mapping.source_of(row["variable"]) if row["variable"] in mapping.variable_names else ""
