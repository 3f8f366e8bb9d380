"""The tables that explain results. Each is made from suppressed estimates, or is withheld along with them."""

from typing import Any

import numpy as np
import pandas as pd

from cohortrisk.explain.precision import detectable_gaps, events_needed
from cohortrisk.job import JobSettings
from cohortrisk.publish import notes
from cohortrisk.publish.fits import Fit
from cohortrisk.publish.rounding import significant
from cohortrisk.publish.rows import CELL, ESTIMATE, LIMITS, Tables, looked_up, noted

_KEYS = [*ESTIMATE, "versus_model", "versus_subgroup", "contrast"]
_OF_LADDER = ("metrics", "contrasts", "classification")


def with_ladder(tables: Tables, ladder: Tables, settings: JobSettings) -> Tables:
    """The repairs' rows after the study's own, to be suppressed as one: their counts differ by a few people."""
    joined = {}
    for name in _OF_LADDER if ladder else ():
        own, more = tables[name], ladder[name]
        if name == "contrasts":
            more = _from_first_step(more, settings)
        both = pd.concat([part for part in (own, more) if len(part)] or [own], ignore_index=True)
        joined[name] = both[~both.duplicated([key for key in _KEYS if key in both])]
    return tables | joined


def _from_first_step(contrasts: pd.DataFrame, settings: JobSettings) -> pd.DataFrame:
    return contrasts[(contrasts["contrast"] == "model") & (contrasts["versus_model"] == settings["steps"][0]["model"])]


def explained(published: Tables, own: Tables, ladder: Tables, fits: list[Fit], settings: JobSettings) -> Tables:
    """The suppressed tables without the repairs' rows, and those that explain them.

    `own` holds the study's tables as they were before `with_ladder`.
    """
    tables = published | {name: published[name][published[name].index < len(own[name])] for name in _OF_LADDER}
    metrics, contrasts, margins = tables["metrics"], tables["contrasts"], settings["precision"]
    blank = pd.DataFrame(columns=[*CELL, "note"])
    return tables | {
        "detectable_gaps": detectable_gaps(contrasts, list(margins)),
        "events_needed": events_needed(metrics, margins),
        "heterogeneity": _heterogeneity(metrics, settings["cohorts"]) if settings["cohorts"] else blank,
        "case_mix": _case_mix(own["case_mix"], contrasts) if "case_mix" in own else blank,
        "repairs": _repairs(published, ladder["metrics"], settings) if ladder else blank,
        "repair_notes": _repair_notes(fits, settings["steps"]),
    }


def _heterogeneity(metrics: pd.DataFrame, cohorts: list[str]) -> pd.DataFrame:
    # SciPy takes time to import, and other designs do not need it.
    from cohortrisk.explain.heterogeneity import summarize_cohorts

    return summarize_cohorts(metrics, cohorts)


def _case_mix(table: pd.DataFrame, contrasts: pd.DataFrame) -> pd.DataFrame:
    """A gap's parts are shown no more exactly than the gap."""
    gaps = contrasts[(contrasts["contrast"] == "gap") & (contrasts["metric"] == "uno_c")]
    verdict = looked_up(table, gaps, ["population", "subgroup", "versus_subgroup", "model"])["note"].astype(str)
    is_withheld, is_rounded = (verdict.str.contains(text, regex=False) for text in (notes.WITHHELD, notes.APPROXIMATE))
    coarse = table[[*LIMITS, "overlap"]].round(3).assign(p=significant(table["p"], 2))
    shown = table.assign(**{name: table[name].mask(is_rounded, coarse[name]).mask(is_withheld) for name in coarse})
    shown["note"] = shown["note"].mask(is_withheld, notes.WITHHELD)
    return noted(shown, is_rounded & shown["estimate"].notna(), notes.APPROXIMATE)


def _repairs(published: Tables, asked: pd.DataFrame, settings: JobSettings) -> pd.DataFrame:
    """Each step's estimates, and their paired changes from the first step."""
    steps = pd.DataFrame(settings["steps"])
    rows = asked[["population", "subgroup"]].drop_duplicates().merge(steps, how="cross").merge(asked[ESTIMATE])
    values = looked_up(rows, published["metrics"], ESTIMATE)
    changes = looked_up(rows, _from_first_step(published["contrasts"], settings), ESTIMATE)
    rows = rows.assign(
        model=settings["repaired"],
        **values[LIMITS],
        **changes[[*LIMITS, "p"]].set_axis(["change", "change_lower", "change_upper", "p"], axis=1),
        note=values["note"],
    )
    for text in (notes.APPROXIMATE, notes.WITHHELD):
        in_change, in_value = (part["note"].astype(str).str.contains(text, regex=False) for part in (changes, values))
        rows = noted(rows, np.array(in_change & ~in_value), text)
    return rows


def _repair_notes(fits: list[Fit], steps: list[dict[str, Any]]) -> pd.DataFrame:
    rows = (
        (step["step"], step["label"], text)
        for step in steps
        for fit in fits
        if fit["model"] == step["model"]
        for text in fit["notes"]
    )
    return pd.DataFrame(list(dict.fromkeys(rows)), columns=["step", "label", "text"]).assign(note="")
