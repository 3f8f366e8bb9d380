"""An answer, and the first screen that the answers share. Each module of `questions/` gives one."""

import pkgutil
from collections.abc import Iterable, Sequence
from importlib import import_module
from math import isnan
from textwrap import fill
from typing import Any, NamedTuple

from cohortrisk.answers import questions
from cohortrisk.answers.readout import Readout
from cohortrisk.metrics.catalog import LEVEL
from cohortrisk.phrases import sentence

_MOST_FOLDED = 200
_MOST_WORDS = 190
"""On the first screen, which a committee should read in a minute. What does not fit is folded away."""
VERDICTS = {
    "fit": ("Fit to use", "good"),
    "probably_fit": ("Probably fit to use", "good"),
    "outranked": ("Calibrated, but another ranks better", "unclear"),
    "circular": ("Recalibrated on these people", "unclear"),
    "cannot_tell": ("These data cannot tell", "unclear"),
    "ranks_only": ("Ranks well, calibration not assessed", "unclear"),
    "uneven": ("Unevenly calibrated", "poor"),
    "probably_miscalibrated": ("Probably miscalibrated", "poor"),
    "drifted": ("Has drifted", "poor"),
    "harmful": ("Harmful at the threshold", "poor"),
    "miscalibrated": ("Miscalibrated", "poor"),
    "no_ranking": ("Ranks people too poorly", "poor"),
    "unscored": ("Not scored", "unclear"),
}
"""Each one's words and tone, the most favourable first."""


class Answer(NamedTuple):
    question: str
    sentences: Sequence[str]
    """The most important first."""
    further: Sequence[str] = ()
    """Folded away until a reader asks."""
    essential: int = 1
    """How many of the sentences show, however full the screen is."""


def answers_of(results: Readout) -> list[Answer]:
    """Each module has an `ORDER` and `answer(results)`, which is None where the study does not raise its question.

    Only those with `NEEDS_OUTCOME = False` are asked about a study that has none.
    """
    modules = [import_module(f"{questions.__name__}.{one.name}") for one in pkgutil.iter_modules(questions.__path__)]
    modules = [one for one in modules if results.context.has_outcome or not getattr(one, "NEEDS_OUTCOME", True)]
    answers = (module.answer(results) for module in sorted(modules, key=lambda module: module.ORDER))
    return _fitted_to_the_screen([answer for answer in answers if answer and answer.sentences])


def _fitted_to_the_screen(answers: list[Answer]) -> list[Answer]:
    """After the essential sentences, the answers take turns to add one more."""
    shown = [answer.essential for answer in answers]
    room = _MOST_WORDS - sum(_words([answer.question, *answer.sentences[: answer.essential]]) for answer in answers)
    for turn in range(max((len(answer.sentences) for answer in answers), default=0)):
        for place, answer in enumerate(answers):
            if shown[place] == turn and (words := _words(answer.sentences[turn : turn + 1])) <= room:
                shown[place], room = turn + 1, room - words
    fitted = []
    for answer, count in zip(answers, shown, strict=True):
        sentences = list(answer.sentences[:count])
        further = [text for text in dict.fromkeys([*answer.sentences, *answer.further]) if text not in sentences]
        rest = len(further) - _MOST_FOLDED
        further = further[:_MOST_FOLDED] + [f"findings.tsv has {rest:,} more."] * (rest > 0)
        fitted.append(answer._replace(sentences=sentences, further=further))
    return fitted


def _words(texts: Iterable[str]) -> int:
    return sum(len(text.split()) for text in texts)


def as_text(answers: Iterable[Answer], banner: str = "") -> str:
    paragraphs = [banner] if banner else []
    for answer in (answer for answer in answers if answer.sentences):
        lines = (fill(text, 100, initial_indent="- ", subsequent_indent="  ") for text in answer.sentences)
        paragraphs.append("\n".join([answer.question, *lines]))
    return "\n\n".join(paragraphs) + "\n"


def verdicts(results: Readout, *, with_steps: bool = False) -> dict[str, Any]:
    """Each model's row."""
    rows = results.rows("findings", kind="verdict", metric="")
    return {
        row.model: row for row in rows if row.reason in VERDICTS and (with_steps or row.model in results.context.models)
    }


def best_first(results: Readout, models: Iterable[str]) -> list[str]:
    """By verdict, then by how nearly calibrated, then by ranking."""
    rows = verdicts(results, with_steps=True)

    def standing(model: str) -> tuple[float, ...]:
        if model not in rows:
            return (len(VERDICTS),)
        support, ranking = rows[model].support, results.value(model, results.context.ranking).estimate
        ratio = results.value(model, LEVEL.name).estimate
        level = round(min(ratio, 1 / ratio), 1) if ratio > 0 else 0
        merits = (0 if isnan(merit) else -merit for merit in (round(support, 1), level, ranking))
        return list(VERDICTS).index(rows[model].reason), *merits

    return sorted(models, key=standing)


def leading_model(results: Readout) -> str:
    """The one that the answers speak of first: the study's main model, or else the one that did best."""
    return results.context.main_model or best_first(results, results.context.models)[0]


def texts_of(rows: Iterable[Any]) -> list[str]:
    return list(dict.fromkeys(sentence(row.text) for row in rows))
