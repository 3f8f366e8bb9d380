"""Made-up people, to show what a model expects of a test and what each result would mean."""

from __future__ import annotations

from math import nan
from typing import TYPE_CHECKING, Self

from pydantic import Field, model_validator

from cohortrisk.config.settings import Name, Settings
from cohortrisk.errors import InputError
from cohortrisk.groups import subgroup_key
from cohortrisk.models.equations.categories import category_labels
from cohortrisk.models.equations.format import Equation, NamedEquation, load_equation
from cohortrisk.models.equations.formulas import PRETEST
from cohortrisk.models.equations.pretest import update_of, with_pretest
from cohortrisk.models.imputation import checked_value
from cohortrisk.models.labels import label_of, label_of_value

if TYPE_CHECKING:
    import pandas as pd


class Examples(Settings):
    """Made-up people, to show what one model expects of the test and what each result would mean."""

    columns: list[Name] = Field(min_length=1)
    """The model's variables, and for post-test risks either `pretest_risk` or the usual pretest equation's."""
    people: list[list[float | str]] = Field(min_length=1, max_length=200)
    """Each person's values, in the order of `columns`; 1 or 0 for yes or no."""
    published: NamedEquation | None = None
    """A published update to show beside the fitted one: a shipped equation's name or a file's path."""

    @model_validator(mode="after")
    def _check_people(self) -> Self:
        if {len(person) for person in self.people} != {len(set(self.columns))}:
            raise InputError("Give each of the `people` one value for each of the `columns`, and each column once.")
        for person in self.people:
            person[:] = map(checked_value, self.columns, person)
        if self.published:
            update_of(self.published)
        return self


def worked_out(examples: Examples, equation: Equation) -> pd.DataFrame:
    """A row for each person and category. Risks are empty where the examples give no way to a pretest risk."""
    import pandas as pd

    from cohortrisk.files.tables import dicts_of
    from cohortrisk.models.equations.risks import by_category

    people = pd.DataFrame(examples.people, columns=examples.columns)
    update = update_of(equation)
    if PRETEST not in people and update.usual_pretest:
        usual = load_equation(update.usual_pretest)
        if {name for name, given in usual.inputs.items() if not given.optional} <= set(people):
            update = update_of(with_pretest(equation, usual))
    lacking = [name for name in [*update.reads(), PRETEST] if name not in people]
    pretest, probabilities, risks = by_category(update, people.assign(**dict.fromkeys(lacking, nan)))
    rows = []
    for number, person in enumerate(dicts_of(people)):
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
