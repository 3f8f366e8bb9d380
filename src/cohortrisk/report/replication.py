"""Each of a paper's values beside ours. It is compared with our exact value, and printed beside the disclosed one."""

import re
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from functools import cache
from itertools import chain
from math import exp, floor, inf, isnan, nan
from typing import Any, NamedTuple

import pandas as pd

from cohortrisk import columns
from cohortrisk.answers.flagging import the_other_way_round
from cohortrisk.columns import EVERYONE
from cohortrisk.disclosure.numbers import ROUNDED_TO
from cohortrisk.evaluate.description import SUMMARIES
from cohortrisk.files.mirror import other_way_round
from cohortrisk.files.schemas import AGREES, CELL, DIFFERS, TOLERATED, Status
from cohortrisk.files.tables import dicts_of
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
_WORDS |= {"nam_dagostino": "Nam-D'Agostino statistic", "greenwood_nam_dagostino": "Greenwood-Nam-D'Agostino statistic"}
_CROSSINGS = {"n_up": "Records moved up", "n_down": "Records moved down", "n_reclassified": "Records moved either way"}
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
    is_rounded: bool = False


Key = tuple[Any, ...]


def key(**given: Any) -> Key:
    """The paper's keys for a value. Interactions may be written in either order, and thresholds in any digits."""
    threshold = float("nan" if given.get("threshold", "") == "" else given["threshold"])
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
    if any(row["metric"] in _CROSSINGS for row in paper):
        for crossing, count, rounded in _crossings(exact, disclosed, study):
            true_values[crossing], shown_values[crossing] = count, rounded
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
                "label": true.label or _label(row, words, has_outcome=bool(study.outcome)),
                "headline": row.get("headline", ""),
                "ours": shown.value,
                "lower": shown.lower,
                "upper": shown.upper,
                "rounded": "ours" if shown.is_rounded else "",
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
    wanted["metric"] |= {other for name in wanted["metric"] for other in (f"{name}_debray", the_other_way_round(name))}
    pairs = [(row["model"], row["versus_model"]) for row in paper if row["versus_model"]]
    wanted |= {"versus_model": {"", *chain(*pairs)}, "versus_subgroup": {""}}

    def relevant(name: str) -> pd.DataFrame:
        """Only the rows that the paper could mean, since there are far more."""
        table = _at_main_horizon(tables.get(name, pd.DataFrame()), study)
        for column in (column for column in wanted if column in table):
            table = table[table[column].isin(wanted[column])]
        return table

    def records(name: str) -> list[dict[Any, Any]]:
        return relevant(name).to_dict("records")

    contrasts = records("contrasts")
    switches = [row for row in contrasts if METRICS[row["metric"]].question == "switching"]
    swapped = [
        row | {"model": row["versus_model"], "versus_model": row["model"], "metric": the_other_way_round(row["metric"])}
        for row in switches
    ]
    differences = (row for row in contrasts if row["versus_model"] and not METRICS[row["metric"]].needs_two_models)
    for row in [*records("metrics"), *contrasts, *swapped, *(row | other_way_round(row) for row in differences)]:
        estimate = Ours(row["estimate"], row["lower"], row["upper"], row["note"])
        estimate = estimate._replace(is_rounded="estimate" in row["rounded"].split())
        apparent = estimate if isnan(row["apparent"]) else Ours(row["apparent"], note=row["note"])
        yield key(**row), estimate
        yield key(**row, level="apparent"), apparent
    for row in records("calibration_tests"):
        for level in ("", "apparent") if _TESTS[row["test"]] == row["grouping"] else ():
            yield key(**row, metric=row["test"], level=level), Ours(row["statistic"], note=row["note"])
    for row in records("coefficients"):
        for metric in row.keys() & set(_COEFFICIENTS) if row.get("cause") == "event" else ():
            yield key(model=row["model"], metric=metric, variable=row["term"]), Ours(row[metric])
    for row in records("event_types"):
        yield key(**row, metric="events", variable="event_type", level=row["type"]), _value(row, "events")
    for row in (row for row in dicts_of(tables["flow"]) if row["stage"] == "eligibility"):
        for population in [row["cohort"], *[EVERYONE] * (len(study.cohorts) == 1)]:
            place = key(population=population, subgroup=EVERYONE, metric="remaining", level=row["step"])
            yield place, _value(row, "remaining")._replace(label=f"Records left: {row['step']}")
    yield from _descriptions(records("characteristics"))
    yield from _marker_values(lambda name: dicts_of(tables[name]))


def _value(row: dict[str, Any], name: str) -> Ours:
    return Ours(row[name], is_rounded=name in row["rounded"].split())


def _at_main_horizon(table: pd.DataFrame, study: Study) -> pd.DataFrame:
    if "horizon" not in table:
        return table
    return table[table["horizon"].isna() | (table["horizon"] == study.target.main_horizon)]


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
            yield key(**group, **names), _value(row, metric)


def _crossings(
    exact: Mapping[str, pd.DataFrame], disclosed: Mapping[str, pd.DataFrame], study: Study
) -> Iterator[tuple[Key, Ours, Ours]]:
    """How many records a second model moves across each limit between categories: exactly, and as it may be shown."""
    cells, released = (_at_main_horizon(one["reclassification"], study) for one in (exact, disclosed))
    cell = [*_PAIR, "group", "versus_group"]
    cells = cells.merge(released[[*cell, "n"]].rename(columns={"n": "shown"}), on=cell, how="left")
    step = ROUNDED_TO if study.min_cell > 1 else 1
    for below, cut in enumerate(study.category_cuts, start=1):
        is_above, was_above = cells["group"] > below, cells["versus_group"] > below
        up, down = is_above & ~was_above, was_above & ~is_above
        for metric, swapped, moved in zip(
            _CROSSINGS, ("n_down", "n_up", "n_reclassified"), (up, down, up | down), strict=True
        ):
            counts = cells[moved].assign(hidden=cells["shown"].isna()).groupby(_PAIR, as_index=False)
            for pair in dicts_of(counts[["n", "shown", "hidden"]].sum()):
                # A sum that holds a cell which may be shown is not small, whatever its other cells are.
                may_be_shown = pair["shown"] > 0 or not pair["hidden"]
                label = _CROSSINGS[metric]
                true = Ours(pair["n"], label=label)
                shown = Ours(step * floor(pair["n"] / step + 0.5) if may_be_shown else nan, is_rounded=step > 1)
                yield key(**pair, metric=metric, threshold=cut), true, shown
                other_way = pair | other_way_round(pair)
                yield key(**other_way, metric=swapped, threshold=cut), true._replace(label=_CROSSINGS[swapped]), shown


def _compared(row: dict[str, str], ours: Ours) -> dict[str, Any]:
    """A row with limits and no estimate is a range that the paper's value lies in, which may be open at one end."""
    published, lower, upper = (float(row[name] or "nan") for name in ("estimate", "lower", "upper"))
    printed = row["estimate"] or row["lower"] or row["upper"]
    rounding = 0.5 * 10.0 ** int(Decimal(printed or 0).as_tuple().exponent) + 1e-12
    least, most = (float(row["estimate"] or row[name] or end) for name, end in (("lower", -inf), ("upper", inf)))
    can_compare = bool(printed) and not isnan(ours.value)
    off_by = max(least - ours.value, ours.value - most, 0)
    is_within = lower - rounding <= ours.value <= upper + rounding
    if row["model"]:
        agrees = is_within or (ours.lower - rounding <= most and least <= ours.upper + rounding)
    else:
        agrees = off_by <= rounding + _DELIVERIES_DIFFER_BY * abs(float(printed or 0))
    if agrees or off_by <= rounding:
        check = AGREES
    else:
        check = TOLERATED if off_by <= rounding + float(row["tolerance"] or 0) else DIFFERS
    return {
        "published": published,
        "published_lower": lower,
        "published_upper": upper,
        "matches": "" if not can_compare else "yes" if off_by <= rounding else "no",
        "within_interval": "" if isnan(published + lower + upper + ours.value) else "yes" if is_within else "no",
        "check": check if can_compare else "",
    }


def _label(row: dict[str, str], words: Labels, *, has_outcome: bool) -> str:
    metric, variable = row["metric"], _VARIABLES.get(row["variable"], row["variable"])
    quantity = METRICS[metric].label if metric in METRICS else _WORDS.get(metric, metric.replace("_", " "))
    quantity = "mean risk" if metric == "expected" and not has_outcome else quantity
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
    if is_outcome and study.outcome:
        return mapping.source_of(study.outcome, outcome=True)
    return mapping.source_of(row["variable"]) if row["variable"] in mapping.variable_names else ""
