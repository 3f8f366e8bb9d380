"""The TRIPOD+AI checklist, filled in as far as a run can."""

from collections.abc import Collection, Mapping
from typing import Any

import pandas as pd

from cohortrisk.files.schemas import file_of
from cohortrisk.phrases import threshold_label
from cohortrisk.report.overview import Overview
from cohortrisk.report.tripod_items import ITEMS

ANSWERED, IN_PART, FOR_AUTHOR = "answered", "answered in part", "for the author"
_OTHER_FILES = {"5a": "provenance.json", "18f": "provenance.json"}


def checklist(study: Overview, tables: Mapping[str, pd.DataFrame], saved: Collection[str]) -> pd.DataFrame:
    """`saved` names the models that have a file."""
    made = {name for name, table in tables.items() if len(table)}
    answers = _about_data(study) | _about_models(study, made, saved) | _about_results(study, made)
    other_files = _OTHER_FILES | ({"22": "models/"} if saved else {})
    left_to_author = {item.number: item.left_to_author for item in ITEMS}
    if unsaved := _labels({key: one for key, one in study.models.items() if key not in saved}, is_fitted=True):
        left_to_author["22"] = f"how to obtain the models that have no file: {unsaved}"
    rows = []
    for item in ITEMS:
        answer = answers.get(item.number, "")
        files = [file_of(name) for name in item.tables.split() if name in made]
        where = ", ".join(filter(None, [*files, other_files.get(item.number)])) if answer else ""
        author_adds = left_to_author[item.number] if answer else ""
        status = FOR_AUTHOR if not answer else IN_PART if author_adds else ANSWERED
        rows.append((item.number, item.asks, status, answer, where, author_adds))
    return pd.DataFrame(rows, columns=["item", "asks", "status", "answer", "files", "author_adds"])


def _labels(described: Mapping[str, Any], **having: object) -> str:
    return "; ".join(one.label for one in described.values() if having.items() <= dict(one).items())


def _about_data(study: Overview) -> dict[str, str]:
    populations, target = study.populations, study.target
    training, held_out = (_labels(populations, role=role) for role in ("training", "held_out"))
    if not _labels(study.models, learns=True):
        difference = ""  # The run knows nothing of the data that a published model came from.
    elif training:
        difference = f"Models were trained in {training} and evaluated in {held_out}. Each is described."
    elif held_out:
        difference = "Each population was evaluated with models trained in the others. Each is described."
    elif study.design == "leave_one_site_out":
        difference = "Each site was evaluated with models trained at the others."
    elif study.design == "split":
        difference = "They are random parts of one sample, which is described as a whole."
    else:
        difference = "The same people served for both, by resampling."
    competing = " Competing events were treated as such." if study.has_competing else ""
    return {
        "5a": f"{'Simulated data for' if study.simulated else 'Data from'} {'; '.join(study.cohorts.values())}.",
        "5b": "The length of follow-up is tabulated." if target.is_timed else "",
        "6b": "; ".join(study.criteria or ["Every record with a known outcome"]) + ".",
        "7": "Each cohort was mapped to common variables, and checked for units, codes, ranges and repeated IDs by "
        "the same rules in every group. Whatever was dropped or set to missing is counted.",
        "8a": f"The outcome is {target.within_each}.{competing}",
        "9b": "Each variable is listed with its unit or levels.",
        "11": study.imputation,
        "12a": study.design_description,
        "16": difference,
        "20a": "Records are counted at each step, with their outcomes by subgroup.",
        "20b": "They are given by population and subgroup, with missing values.",
        "20c": difference,
        "21": "Records and events are counted for every population, subgroup and model.",
        "27a": "Records that went unscored, were imputed, or lay outside an equation's range are counted.",
    }


def _about_models(study: Overview, made: set[str], saved: Collection[str]) -> dict[str, str]:
    models, variables = study.models, study.variables
    inputs = dict.fromkeys(name for model in models.values() for name in model.inputs)
    fitted, fixed = _labels(models, is_fitted=True), _labels(models, is_fitted=False)
    updated = "; ".join(model.label for model in models.values() if model.kind in ("recalibrated", "boosted"))
    updates = [
        updated and f"Updated: {updated}.",
        "A ladder of repairs was compared on held-out people." if "repairs" in made else "",
    ]
    specified = [
        "Fitted models are saved as files that the workflow can apply to new people." if saved else "",
        f"Used as published or supplied: {fixed}." if fixed else "",
    ]
    thresholds = ", ".join(map(threshold_label, study.thresholds))
    scores = _labels(models, is_risk=False)
    outputs = [
        f"{study.target.within(study.target.main_horizon, 'The absolute risk')}."
        if _labels(models, is_risk=True)
        else "",
        f"A score on its own scale: {scores}." if scores else "",
        f"People are flagged at or above {thresholds}." if thresholds else "No threshold was set.",
    ]
    return {
        "9a": "; ".join(variables[name].label if name in variables else name for name in inputs) + ".",
        "12b": "As each model's description under 12c says." if fitted else "As published or supplied.",
        "12c": " ".join(f"{model.label}: {model.description}" for model in models.values()),
        "12f": " ".join(filter(None, updates)) or "No model was updated.",
        "12g": "Each model under 12c was applied to each record's inputs, with missing ones handled as under 11.",
        "13": _about_sampling(study),
        "15": " ".join(filter(None, outputs)),
        "18f": "The open-source workflow cohortrisk made every result. Its version and the study file are recorded.",
        "22": " ".join(filter(None, specified)),
        "24": "Updated models are reported beside the originals." if any(updates) else "No model was updated.",
    }


def _about_sampling(study: Overview) -> str:
    forests, learners = _labels(study.models, kind="forest"), _labels(study.models, kind="estimator")
    sentences = [
        forests
        and f"{forests}: where events are rare, splits were chosen from all events and a weighted sample of the other "
        "records; each leaf's risk is from all records.",
        learners and f"{learners}: the run does not know whether the learner resamples or reweights.",
        "The records carry sampling weights, which the estimates use." if study.weighted else "",
        f"The workflow did {'nothing else' if forests else 'nothing'} to balance the outcome.",
    ]
    return " ".join(filter(None, sentences))


def _about_results(study: Overview, made: set[str]) -> dict[str, str]:
    has_intervals = bool(study.replicates)
    groups = "; ".join(one.label for one in study.subgroupings.values() if one.variables)
    if "pooled" in made:
        between = "Performance is given at each site, and was pooled by random effects, with prediction intervals."
    elif "heterogeneity" in made:
        between = "C, O/E and the slope were combined over populations by random effects, with prediction intervals."
    elif sum(one.role not in ("pooled", "untreated") for one in study.populations.values()) > 1:
        between = "Performance is given in each population, with no random-effects summary."
    else:
        between = ""
    intervals = f"95% intervals from {study.replicates:,} bootstrap replicates" if has_intervals else "no intervals"
    kinds = ["discrimination", *(["calibration", "accuracy"] if _labels(study.models, is_risk=True) else [])]
    kinds += ["net benefit"] if _labels(study.models, is_risk=True) else []
    kinds += ["classification at the thresholds"] if study.thresholds else []
    split = " Gaps in C were split into case mix and the rest." if "case_mix" in made else ""
    return {
        "10": "The precision reached, and the events that a stated one needs, are tabulated." if has_intervals else "",
        "12d": between,
        "12e": f"Measures of {', '.join(kinds)}, with {intervals}.",
        "14": groups and f"Performance was compared between groups by: {groups}.{split}",
        "23a": f"Every measure is given for everyone{' and by subgroup' if groups else ''}." if has_intervals else "",
        "23b": between,
    }
