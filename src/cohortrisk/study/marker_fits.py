"""Both stages of a study's `marker` for each logistic model, fitted to everyone who may train."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from cohortrisk import columns
from cohortrisk.errors import InputError
from cohortrisk.groups import subgroup_key
from cohortrisk.models.calculate import by_category
from cohortrisk.models.categories import category_labels
from cohortrisk.models.equations import Equation, load_equation
from cohortrisk.models.fitting.two_stage import MEASURES, fit_two_stage
from cohortrisk.models.formulas import PRETEST, Updated
from cohortrisk.models.impute import impute
from cohortrisk.models.kinds.logistic import LogisticModel
from cohortrisk.models.labels import label_of, label_of_value
from cohortrisk.models.pretest import update_of, with_pretest
from cohortrisk.models.run import model_file
from cohortrisk.models.task import CannotFit
from cohortrisk.study.designs import MAIN_FOLD, Role, having
from cohortrisk.study.fitting import Fitting
from cohortrisk.study.marker import Examples, Marker


@dataclass(frozen=True)
class MarkerFit:
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    update: Equation | None = None


def fit_marker(marker: Marker, fitting: Fitting, records: Path, folds: pd.DataFrame) -> MarkerFit:
    model = fitting.model
    assert isinstance(model, LogisticModel)
    rows = fitting.read(records).join(pd.read_parquet(records, columns=[marker.variable]))
    check_outcome(rows, marker.variable)
    rows = rows[having(folds[MAIN_FOLD], Role.TRAIN)].reset_index(drop=True)
    task, _, _ = impute(fitting.task(rows, rows), rows.head(0), model.inputs())
    try:
        fit = fit_two_stage(model, marker.variable, task)
    except CannotFit as reason:
        fitted = MarkerFit(
            {"fit": pd.DataFrame([dict.fromkeys(MEASURES, np.nan) | {"note": f"Not fitted, because {reason}"}])}
        )
    else:
        fitted = MarkerFit(fit.tables)
        if marker.update:
            parts = {"marker": marker.variable, "presence": fit.presence, "extent": fit.extent, **dict(marker.update)}
            saved_as = replace(task, horizon=marker.update.years, outcome=marker.risk_of)
            saved = model_file(model, Updated(form="updated", **parts), saved_as, rows.assign(**{PRETEST: 0.5}))
            fitted = replace(fitted, update=Equation.model_validate(saved))
    if examples := marker.examples.get(fitting.name):
        sources = {"published": examples.published, "fitted": fitted.update}
        if worked := [_worked(examples, one).assign(source=source) for source, one in sources.items() if one]:
            fitted.tables["examples"] = pd.concat(worked, ignore_index=True)
    return fitted


def check_outcome(rows: pd.DataFrame, variable: str) -> None:
    result = rows[variable] if pd.api.types.is_numeric_dtype(rows[variable]) else np.full(len(rows), np.nan)
    if wrong := np.where(rows[columns.STATUS] == columns.EVENT, ~(result > 0), result != 0).sum():
        raise InputError(
            f"marker: '{variable}' must be above zero for everyone with the outcome and zero for the others, but is "
            f"not in {wrong:,} rows. Define the outcome from the same column, as in `status: {{sql: COLUMN > 0}}`."
        )


def _worked(examples: Examples, equation: Equation) -> pd.DataFrame:
    """A row for each person and category. Risks are empty where the examples give no way to a pretest risk."""
    people = pd.DataFrame(examples.people, columns=examples.columns)
    update = update_of(equation)
    if PRETEST not in people and update.usual_pretest:
        usual = load_equation(update.usual_pretest)
        if {name for name, given in usual.inputs.items() if not given.optional} <= set(people):
            update = update_of(with_pretest(equation, usual))
    lacking = [name for name in [*update.reads(), PRETEST] if name not in people]
    pretest, probabilities, risks = by_category(update, people.assign(**dict.fromkeys(lacking, np.nan)))
    rows = []
    for number, person in enumerate(people.to_dict("records")):
        keys = subgroup_key({name: v if isinstance(v, str) else label_of_value(name, v) for name, v in person.items()})
        rows += [
            (number + 1, keys, _in_words(person), level, label, pretest[number], probability, risk)
            for (level, label), probability, risk in zip(
                category_labels(update.cut_points).items(), probabilities[number], risks[number], strict=True
            )
        ]
    names = ["example", "subgroup", "text", "level", "label", PRETEST, "category_probability", "post_test_risk"]
    return pd.DataFrame(rows, columns=names)


def _in_words(person: dict[str, float | str]) -> str:
    """Such as "Age 45, Men, Current smoker". What a person does not have goes unsaid."""
    words = []
    for name, value in person.items():
        shown = f"{value:.1%}" if name == PRETEST else label_of_value(name, value)
        if isinstance(value, str):
            words.append(shown)
        elif shown != "no":
            words.append(label_of(name) if shown == "yes" else f"{label_of(name)} {shown}")
    return ", ".join(words)
