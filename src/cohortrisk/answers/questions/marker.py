"""What does a test's result mean for a person?"""

from itertools import groupby
from math import isfinite

from cohortrisk.answers.answer import Answer
from cohortrisk.answers.readout import Readout
from cohortrisk.answers.wording import model_name, percent
from cohortrisk.phrases import in_sentence, listed

ORDER = 5


def answer(results: Readout) -> Answer | None:
    if not (marker := results.context.marker):
        return None
    rows = [row for row in results.rows("marker_examples") if isfinite(row.pretest_risk + row.post_test_risk)]
    rows.sort(key=lambda row: (row.source != "published", row.model != results.context.main_model))
    people = [list(person) for _, person in groupby(rows, lambda row: (row.source, row.model, row.example))]
    sentences = []
    for lowest, *higher in (person for person in people if person[0].source == people[0][0].source):
        text = f"A made-up person ({lowest.text}) has a risk of {percent(lowest.pretest_risk)} before the test. "
        text += f"A result of {lowest.label} means {percent(lowest.post_test_risk)}; "
        text += f"{listed(f'{row.label} means {percent(row.post_test_risk)}' for row in higher)}. "
        text += f"The chance of {lowest.label} is {percent(lowest.category_probability)} "
        sentences.append(f"{text}({model_name(results, lowest.model)}, as {lowest.source}).")
    name = in_sentence(results.context.variables.get(marker, marker))
    return Answer(f"What does a person's {name} mean?", sentences[:1], sentences[1:])
