"""The one way from exact tables to those that may be shared. Each table's schema names its rule."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
import pandas as pd

from cohortrisk.disclosure import curves, estimates, numbers
from cohortrisk.disclosure.findings import shared_findings
from cohortrisk.disclosure.groups import Auditor
from cohortrisk.disclosure.identifiers import Identifiers
from cohortrisk.disclosure.pooled import shared_pooled
from cohortrisk.evaluate.description import SUMMARIES
from cohortrisk.evaluate.pooling import pool_cohorts
from cohortrisk.files.schemas import (
    CELL,
    CHART_AXES,
    COLUMNS,
    DESCRIPTIONS,
    EVENT_COUNTS,
    FITS,
    LIMITS,
    TABLES,
    TEXT,
    Rule,
    Status,
    counts_in,
)
from cohortrisk.files.tables import Tables, conformed, looked_up, stacked, without_outcomes
from cohortrisk.models.folds import SavedModel

_CURVES = ("threshold_curves", "incidence", "incidence_by_risk", "calibration_curve", "risk_distribution")
_ROW_NAMES = (
    "cohort",
    "outcome",
    "step",
    "variable",
    "level",
    "type",
    "stratum",
    "term",
    "grouping",
    "label",
    "versus_label",
)


def _share(part: str, whole: str, rows: pd.DataFrame) -> None:
    """Variables' counts lie within each other in too many ways to check, so no description's share is exact."""
    numbers.bound_small_share(rows, ["share"], rows[part], rows[whole])
    numbers.limit_rate(rows, ["share"], numbers.step_for(rows, rows[whole]))


def _characteristics(rows: pd.DataFrame) -> None:
    """A quantile needs people on each side. A mean's last digit stands for two people, each an SD from it."""
    _share("count", "known", rows)
    step = numbers.step_for(rows, rows["known"]) * rows["sd"]
    for name, times in zip(SUMMARIES, [1, 1, 4, 2, 4], strict=True):
        is_hidden = rows[name].notna() & (rows["known"] < times * (rows["few"] + 1))
        shown = rows[name].mask(is_hidden)
        rows[name] = numbers.to_mean_digits(shown, step) if name in ("mean", "sd") else numbers.to_digits(shown)
        rows.loc[is_hidden, "hidden"] += f" {name}"


def _follow_up(rows: pd.DataFrame) -> None:
    """The median is somebody's own time."""
    numbers.bound_small_share(rows, ["lost"], rows["censored"], rows["n"])
    numbers.limit_rate(rows, ["lost"], numbers.step_for(rows, rows["n"]).clip(lower=numbers.COARSEST_STEP))
    rows["median"] = numbers.to_digits(rows["median"], 2)


def _stability(rows: pd.DataFrame) -> None:
    """These are means of risks and use no outcome, but a fifth of a group may be few people."""
    values = ["mean_risk", "mape", "switched"]
    numbers.withhold(rows, numbers.is_few(rows, rows["n"]), values, rule=2)
    step = numbers.step_for(rows, rows["size"]) * rows["is_guarded"]
    for name in values:
        rows[name] = numbers.to_mean_digits(rows[name], step)


def _detectable_gaps(rows: pd.DataFrame, contrasts: pd.DataFrame) -> None:
    """They repeat the contrasts' values."""
    gaps = contrasts[contrasts["contrast"] == "gap"]
    rows[LIMITS] = looked_up(rows, gaps, [*CELL, "versus_subgroup", "metric", "horizon"])[LIMITS]
    _few_digits("detectable", rows, digits=2)


def _flow(rows: pd.DataFrame) -> None:
    rows.loc[rows["people"].between(1, rows["few"]), ["count", "hidden"]] = np.nan, " count"


def _few_digits(names: str, rows: pd.DataFrame, digits: int = 3) -> None:
    """For values that are no ratio of counts, but could be solved for them if they were exact."""
    for name in names.split():
        rows[name] = rows[name].mask(rows["cuts_are_guarded"], numbers.to_digits(rows[name], digits))


_RULES: dict[Rule, Callable[[pd.DataFrame], None] | None] = {
    Rule.COUNTS: None,
    Rule.THRESHOLD_CURVES: curves.threshold_curves,
    Rule.INCIDENCE: curves.incidence,
    Rule.INCIDENCE_BY_RISK: curves.incidence_by_risk,
    Rule.CALIBRATION_CURVE: curves.calibration_curve,
    Rule.RISK_DISTRIBUTION: curves.risk_distribution,
    Rule.RISK_GROUPS: curves.risk_groups,
    Rule.METRICS: estimates.limit_metrics,
    Rule.FLOW: _flow,
    Rule.STABILITY: _stability,
    Rule.CHARACTERISTICS: _characteristics,
    Rule.MISSINGNESS: partial(_share, "missing", "n"),
    Rule.FOLLOW_UP: _follow_up,
    Rule.EVENT_TYPES: partial(_share, "events", "of"),
    Rule.MARKER_DISTRIBUTION: partial(_share, "count", "n"),
    Rule.CALIBRATION_TESTS: partial(_few_digits, "statistic p"),
    Rule.CASE_MIX: partial(_few_digits, "estimate lower upper p overlap"),
    Rule.EVENTS_NEEDED: partial(_few_digits, "margin", digits=2),
}


def disclose(
    exact: Mapping[str, pd.DataFrame], auditor: Auditor, identifiers: Identifiers, by_site: pd.DataFrame | None = None
) -> Tables:
    """Each table as it may be shared, and `disclosure`, which lists what was held back.

    `by_site` has the rows of `metrics` that were pooled.
    """
    done: Tables = {}
    later = {
        "contrasts": lambda rows: estimates.limit_contrasts(rows, done["metrics"]),
        "detectable_gaps": lambda rows: _detectable_gaps(rows, done["contrasts"]),
    }
    first = [name for name in exact if name not in later and TABLES[name].rule != Rule.DERIVED]
    for name in [*first, *(name for name in later if name in exact)]:
        rule = later.get(name) or _RULES[TABLES[name].rule]
        done[name] = rows = exact[name].assign(rule="", hidden="", was_ok=exact[name]["status"] == Status.OK)
        if auditor.min_cell == 1 or not len(rows):
            continue
        values = [
            one for one in exact[name].columns if one not in TEXT | numbers.KEYS and not one.startswith(CHART_AXES)
        ]
        rows = _with_counts(name, rows.join(_exposures(name, rows, auditor)), exact)
        rows = rows[~rows["is_part_of_withheld"]].copy()
        lacks_outcomes = rows["events"].isna() if "events" in rows else pd.Series(False, rows.index)
        for count in EVENT_COUNTS & set(rows):
            rows[count] = rows[count].mask(lacks_outcomes, 0)
        rests_on_few = rows["people"].between(1, auditor.min_cell - 1) if name in FITS and "people" in rows else False
        numbers.withhold(rows, rows["is_small"] | rests_on_few, values, rule=2)
        if rule and len(rows):
            rule(rows)
        numbers.round_counts(rows, counts_in(name), auditor.min_cell)
        rows = without_outcomes(rows, lacks_outcomes) if lacks_outcomes.any() else rows
        # Even a zero would tell where the few are not. What is left of several such rows is one.
        is_rare = identifiers.rename_rare_levels(rows) & (name != "model_notes")
        numbers.withhold(rows, is_rare, values, rule=2)
        done[name] = rows[~(is_rare & rows[list(exact[name])].duplicated())] if is_rare.any() else rows
    if by_site is not None:
        done["pooled"] = shared_pooled(exact, by_site, done["metrics"], auditor, identifiers)
    shared = {name: rows[list(exact[name])] for name, rows in done.items()}
    shared |= {name: shared[name][shared[name]["status"] != Status.WITHHELD] for name in shared.keys() & _CURVES}
    if "heterogeneity" in exact:  # From what is shown, so that it gives no withheld cohort's value away.
        cohorts = [name for name, parts in auditor.people.populations.items() if parts == [name]]
        shared["heterogeneity"] = pool_cohorts(shared["metrics"], cohorts)
    if "findings" in exact:
        shared["findings"] = shared_findings(exact["findings"], shared, auditor)
    return shared | {"disclosure": _list_of_actions(done)}


def disclose_models(
    saved: list[SavedModel], tables: Tables, auditor: Auditor, identifiers: Identifiers
) -> list[SavedModel]:
    """Those that hold no coefficient of a few people and name no rare level. The others are added to the `tables`."""
    kept, text = [], "The model is not in the results, because it, or a coefficient of it, rests on too few people."
    for one in saved:
        for name in (name for name in one.equation.inputs if identifiers.rare.get(name)):
            one.equation.inputs[name] = one.equation.inputs[name].model_copy(update={"levels": None})
        formulas = one.equation.model_dump(include={"formula", "other_horizons"})
        if one.support >= auditor.min_cell and not identifiers.names_a_rare_level(formulas):
            kept.append(one)
            continue
        listed = {"table": "models", "row": one.file, "action": Status.WITHHELD.value, "rule": "2"}
        caution = {"kind": "caution", "reason": "model_withheld", "subgroup": "all"}
        for name, row in {"model_notes": {"text": text}, "disclosure": listed, "findings": caution}.items():
            tables |= stacked(
                [{name: tables[name]}, {name: conformed(name, pd.DataFrame([row | {"model": one.model}]))}]
            )
    coefficients = tables["coefficients"]
    with_withheld = coefficients.loc[coefficients["status"] == Status.WITHHELD, ["model"]].drop_duplicates()
    cautions = with_withheld.assign(kind="caution", reason="coefficient_withheld", subgroup="all")
    findings = stacked([{"all": tables["findings"]}, {"all": conformed("findings", cautions)}])["all"]
    tables["findings"] = findings[~(findings.duplicated() & (findings["reason"] == "model_withheld"))]
    return kept


def _exposures(name: str, rows: pd.DataFrame, auditor: Auditor) -> pd.DataFrame:
    if name in FITS:  # These are not about one group.
        return auditor.exposures(rows[[]], is_description=True).assign(is_small=False)
    if name == "flow":
        own = rows["cohort"].where(rows["cohort"].isin(list(auditor.people.populations)), "all")
        return auditor.exposures(own.to_frame("population"), is_description=True).assign(is_small=False)
    exposures = auditor.exposures(rows, is_description=name in DESCRIPTIONS)
    if "versus_subgroup" in rows:
        other = rows["versus_subgroup"].where(rows["versus_subgroup"] != "", rows["subgroup"])
        either = ["is_small", "is_part_of_withheld"]
        exposures[either] |= auditor.exposures(rows.assign(subgroup=other))[either]
    return exposures


def _with_counts(name: str, rows: pd.DataFrame, exact: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """With the counts at a metric's threshold."""
    if name not in ("metrics", "contrasts"):
        return rows
    cell = [*CELL, "horizon"]
    flagged = looked_up(rows, exact["classification"], [*cell, "threshold"])[["n_flagged", "events_flagged"]]
    return rows.join(flagged.astype(float)).join(looked_up(rows, exact["subgroups"], cell)["subgrouping"])


def _list_of_actions(done: Tables) -> pd.DataFrame:
    listed = []
    for name, rows in done.items():
        whole = rows.assign(action=rows["status"], columns="")[rows["rule"] != ""]
        if name in _CURVES:
            whole = whole.assign(threshold=np.nan, action="points left out")
        in_part = rows.assign(action="withheld", rule="3", columns=rows["hidden"].map(str.strip))[rows["hidden"] != ""]
        for part in (part for part in (whole, in_part) if len(part)):
            names = part[[column for column in _ROW_NAMES if column in COLUMNS[name]]].astype(str).to_numpy().tolist()
            part = part.assign(table=name, row=[", ".join(filter(None, row)) for row in names], note="")
            listed.append(part[[column for column in COLUMNS["disclosure"] if column in part]].drop_duplicates())
    return conformed("disclosure", pd.concat(listed) if listed else pd.DataFrame())
