"""What must a reader know before trusting the other answers?"""

from math import isnan

from cohortrisk.answers.answer import Answer, texts_of
from cohortrisk.answers.readout import Readout
from cohortrisk.answers.wording import percent
from cohortrisk.phrases import plural

ORDER = 90
NEEDS_OUTCOME = False
_LONG = 35
_GRAVE = ("inverted", "unassessed", "short_follow_up", "heavy_weights", "population")
_SAID_ELSEWHERE = ("thin_groups", "too_few_periods", "awaited", "shift_untested")
_FOR_EACH_MODEL = {
    "unscored": "{models} gave no risk for {share} of records, which the results leave out.",
    "rule_unknown": "A missing value leaves the rule open for {share} of records, which count as not treated.",
    "imputed": "Inputs were imputed for {share} of records.",
    "coefficient_withheld": "Coefficients of {models} are withheld, as they rest on too few people.",
    "model_withheld": "Part of {models} rests on too few people to be saved.",
    "other_outcome": "{models} predicted another outcome in development than this study's.",
}
"""Cautions that come by the dozen, as one sentence each."""


def answer(results: Readout) -> Answer:
    is_main = results.horizon == results.context.horizons[0]
    rows = [row for row in results.rows("findings", kind="caution") if is_main or not isnan(row.horizon)]
    rows = [row for row in rows if row.reason != "population" or row.model in results.context.models]
    grave = texts_of(row for row in rows if row.reason in _GRAVE)
    merged = []
    for reason, words in _FOR_EACH_MODEL.items():
        if len(alike := [row for row in rows if row.reason == reason]) < 2:
            merged += texts_of(alike)
            continue
        shares = [row.estimate for row in alike if not isnan(row.estimate)]
        share = f"up to {percent(max(shares))}" if shares else "a few"
        merged.append(words.format(models=plural(len({row.model for row in alike}), "model"), share=share))
    others = texts_of(row for row in rows if row.reason not in (*_GRAVE, *_SAID_ELSEWHERE, *_FOR_EACH_MODEL))
    if is_main and (count := results.context.departures):
        merged.append(f"The methods list {plural(count, 'departure')} from the sound defaults.")
    return Answer(
        "Read with care",
        [*grave, *sorted([*others, *merged], key=_is_long)],
        texts_of(rows),
        essential=min(len(grave), 2),
    )


def _is_long(text: str) -> bool:
    """A long note would crowd the answers off the screen, so it comes last."""
    return len(text.split()) > _LONG
