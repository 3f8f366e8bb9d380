"""Cautions among the findings that come from the study and its fits, and not from the evaluation."""

import re
from collections.abc import Iterator, Mapping

import pandas as pd

from cohortrisk.columns import EVERYONE
from cohortrisk.files.tables import conformed
from cohortrisk.models.hazards import clear_breaches
from cohortrisk.models.kinds.equation import EquationModel
from cohortrisk.models.task import Remedy
from cohortrisk.phrases import in_sentence, listed
from cohortrisk.study.schema import Study
from cohortrisk.target import duration

_ABBREVIATIONS = {
    "ascvd": ["myocardial infarction, coronary death or stroke"],
    "cvd": ["myocardial infarction, coronary death, stroke or heart failure"],
    "chd": ["coronary heart disease", "myocardial infarction or coronary death"],
}


def study_cautions(
    study: Study, model_notes: pd.DataFrame, hazard_tests: pd.DataFrame, labels: Mapping[str, str]
) -> pd.DataFrame:
    """`labels` are the models'."""
    remedies = model_notes[model_notes["remedy"] != ""][["model", "remedy"]].drop_duplicates()
    rows = [
        *(_other_outcomes(study, study.outcome, labels) if study.outcome else _unlike_outcomes(study, labels)),
        *(("remedy", model, f"{labels[model]}: {Remedy(remedy).note}") for model, remedy in remedies.to_numpy()),
        *_breaches(hazard_tests, labels),
        *(("note", "", text) for text in study.cautions),
    ]
    table = pd.DataFrame(rows, columns=["reason", "model", "text"])
    return conformed("findings", table.assign(kind="caution", population=study.headline_population, subgroup=EVERYONE))


def _breaches(tests: pd.DataFrame, labels: Mapping[str, str]) -> Iterator[tuple[str, str, str]]:
    for model, terms in clear_breaches(tests).items():
        yield (
            "non_proportional",
            model,
            f"In {labels[model]}, the effect of {listed(map(in_sentence, terms))} changes over follow-up, so a hazard "
            "ratio is an average over time. Judge its risks by their calibration, or fit with `max_follow_up`.",
        )


def _other_outcomes(study: Study, outcome: str, labels: Mapping[str, str]) -> Iterator[tuple[str, str, str]]:
    ours = {_plain(outcome), _plain(study.target.label), *_ABBREVIATIONS.get(outcome.lower(), [])}
    for name, model in study.models.items():
        if isinstance(model, EquationModel) and _plain(own := model.equation.outcome) not in ours:
            yield (
                "other_outcome",
                name,
                f"{labels[name]} was made to predict {in_sentence(own)}, and this study's outcome is "
                f"{study.target.label}. Where those differ, it cannot be expected to be calibrated.",
            )


def _unlike_outcomes(study: Study, labels: Mapping[str, str]) -> Iterator[tuple[str, str, str]]:
    """Where equations are compared with each other alone."""
    predicted = {}
    for name, model in study.models.items():
        if isinstance(model, EquationModel):
            years = next(iter(study.target.years), model.equation.horizon)
            predicted[name] = _plain(model.equation.outcome) + (f" within {duration(years)}" if years else "")
    first = study.first_model if study.first_model in predicted else next(iter(predicted), "")
    for name in (name for name in predicted if predicted[name] != predicted[first]):
        text = f"{labels[name]} predicts {predicted[name]}, unlike {labels[first]} ({predicted[first]})."
        yield "other_outcome", name, text


def _plain(outcome: str) -> str:
    return re.sub(r"^first | of any type$", "", outcome.lower().replace("_", " "))
