"""What a study takes from its cohorts' mappings."""

from collections.abc import Iterator
from typing import Any

from cohortrisk.cohorts.narrowing import Use
from cohortrisk.study.schema import Study

# Their words are for readers, or are the settings of mappings and models, which are asked directly.
_NAME_NO_VARIABLE = {
    "cohorts",
    "models",
    "variables",
    "labels",
    "notes",
    "title",
    "extends",
    "published",
    "outcome",
}


def use_of(study: Study) -> Use:
    variables = {
        *(name for model in study.all_models.values() for name in [*model.inputs(), *model.outcome_variables()]),
        *(name for derived in study.variables.values() for name in derived.inputs),
        *study.selection_variables,
        *study.rule_variables,
        *study.treatment_variables,
        *(study.treatment.baseline_variables if study.treatment else []),
        *study.imputation.inputs(),
        *(study.censoring_variables or []),
        *(study.age_variables if study.case_mix else []),
        # Subgroups and every other key that names a variable outright, so that no list of such keys can go stale.
        *_texts_in(study.model_dump(exclude=_NAME_NO_VARIABLE)),
    }
    return Use(variables, study.outcome, study.departures.competing_as_censoring)


def _texts_in(content: Any) -> Iterator[str]:
    if isinstance(content, str):
        yield content
    elif isinstance(content, dict | list | tuple):
        for part in content.values() if isinstance(content, dict) else content:
            yield from _texts_in(part)
