"""An answer, and what answers share. Each module of `questions/` gives one."""

import pkgutil
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NamedTuple

from cohortrisk.answers import questions
from cohortrisk.answers.readout import Readout
from cohortrisk.columns import EVERYONE
from cohortrisk.metrics.catalog import CALIBRATION
from cohortrisk.phrases import listed, quoted, sentence

_MOST_FOLDED = 200
VERDICTS = {
    "fit": ("Fit to use", "good"),
    "outranked": ("Calibrated, but another ranks better", "unclear"),
    "circular": ("Recalibrated on these people, so not tested", "unclear"),
    "cannot_tell": ("These data cannot tell", "unclear"),
    "ranks_only": ("Ranks well, calibration not assessed", "unclear"),
    "miscalibrated": ("Miscalibrated", "poor"),
    "no_ranking": ("Ranks people too poorly", "poor"),
    "unscored": ("Not scored", "unclear"),
}
"""Each one's words and tone, the most favourable first."""


class Answer(NamedTuple):
    question: str
    sentences: Sequence[str]
    further: Sequence[str] = ()
    """Folded away until a reader asks."""


def answers_of(results: Readout) -> list[Answer]:
    """Each module has an `ORDER` and `answer(results)`, which is empty where the study does not raise its question.

    Only those with `NEEDS_OUTCOME = False` are asked about a study that has none.
    """
    modules = [import_module(f"{questions.__name__}.{one.name}") for one in pkgutil.iter_modules(questions.__path__)]
    modules = [one for one in modules if results.context.has_outcome or not getattr(one, "NEEDS_OUTCOME", True)]
    answers = (module.answer(results) for module in sorted(modules, key=lambda module: module.ORDER))
    return [answer for answer in answers if answer.sentences]


def verdicts(results: Readout) -> dict[str, Any]:
    """Each model's row."""
    rows = results.rows("findings", kind="verdict", metric="")
    return {row.model: row for row in rows if row.reason in VERDICTS and row.model in results.context.models}


def texts_of(rows: Sequence[Any]) -> list[str]:
    return list(dict.fromkeys(sentence(row.text) for row in rows))


def folded(question: str, shown: list[str], further: list[str]) -> Answer:
    rest = len(further) - _MOST_FOLDED
    return Answer(question, shown, further[:_MOST_FOLDED] + [f"findings.tsv has {rest:,} more."] * (rest > 0))


def faulty_groups(results: Readout, model: str) -> list[str]:
    rows = sorted(results.rows("findings", kind="miscalibration", model=model), key=least_size, reverse=True)
    return list(dict.fromkeys(row.subgroup for row in rows if row.subgroup != EVERYONE))


def but(results: Readout, model: str) -> str:
    """The end of a sentence on where a model that is calibrated overall is not; empty if nowhere."""
    groups = [quoted(results.subgroup_label(key)) for key in faulty_groups(results, model)]
    return f" is miscalibrated in {listed(groups, 3)}." if groups else ""


def least_size(row: Any) -> float:
    """How large a fault is at the least, by its interval. A gap of 0.05 in C counts like one of 0.25 in a ratio."""
    if row.kind == "miscalibration":
        return max(0.0, 1 - row.upper, 1 - 1 / row.lower if row.lower > 1 else 0.0)
    return max(0.0, row.lower, -row.upper) * (1 if row.metric in CALIBRATION else 5)
