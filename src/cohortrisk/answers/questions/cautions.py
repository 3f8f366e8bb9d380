"""What must a reader know before trusting the other answers?"""

from math import isnan

from cohortrisk.answers.answer import Answer, folded, texts_of
from cohortrisk.answers.readout import Readout
from cohortrisk.phrases import plural

ORDER = 90
NEEDS_OUTCOME = False
_USUAL_CAUTIONS, _MOST_CAUTIONS = 2, 8
_FOR_EACH_MODEL = {"other_outcome": 1, "rule_unknown": 2, "unscored": 3, "imputed": 4}
"""Cautions that come by the dozen, in the order in which they follow the others."""


def answer(results: Readout) -> Answer:
    is_main = results.horizon == results.context.horizons[0]
    rows = [row for row in results.rows("findings", kind="caution") if is_main or not isnan(row.horizon)]
    rows = [row for row in rows if row.reason != "population" or row.model in results.context.models]
    texts = texts_of(sorted(rows, key=lambda row: _FOR_EACH_MODEL.get(row.reason, 0)))
    always = sum(row.reason not in _FOR_EACH_MODEL for row in rows)
    if is_main and (count := results.context.departures):
        departures = f"The analysis has {plural(count, 'departure')} from the sound defaults, listed with the methods."
        texts.insert(always, departures)
    shown = min(max(always, _USUAL_CAUTIONS), _MOST_CAUTIONS)
    return folded("Read with care", texts[:shown], texts[shown:])
