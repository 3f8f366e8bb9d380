"""Variables and their values in a reader's words.

A fit knows nothing of a study's `labels`, so that new words refit no model. Its texts hold `mention`s instead, which
are kept beside each row as a list of parts, and put into the study's words when results are published.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from cohortrisk.config.vocabulary import vocabulary
from cohortrisk.files.schemas import WORDING
from cohortrisk.phrases import capitalized, in_sentence, listed

if TYPE_CHECKING:
    import pandas as pd

_MARK = "\ufdd0"  # Unicode keeps this character for a program's own use.


def label_of(term: str) -> str:
    name = term.strip('"')
    variable = vocabulary().get(name)
    return variable.label if variable else capitalized(name.replace("_", " ")) if name.isidentifier() else term


def label_of_value(term: str, value: float | str) -> str:
    variable = vocabulary().get(term)
    if isinstance(value, str):
        return variable.levels.get(value, value) if variable else value
    return ("no", "yes")[int(value)] if variable and variable.type == "yes_no" else f"{value:g}"


def listed_labels(terms: Iterable[str]) -> str:
    """Terms listed by their labels, in lower case but for abbreviations."""
    return listed((in_sentence(label_of(term)) for term in terms), most=None)


class Mention(NamedTuple):
    usual: str
    term: str
    level: str | None = None


def mention(term: str, value: float | str | None = None) -> str:
    """A placeholder for a variable, or one of its values, in a text that a fit writes."""
    usual = label_of(term) if value is None else label_of_value(term, value)
    level = None if value is None else value if isinstance(value, str) else usual
    return _MARK + json.dumps(Mention(usual, term, level)) + _MARK


def _parts(text: str) -> list[Any]:
    return [json.loads(part) if position % 2 else part for position, part in enumerate(text.split(_MARK))]


def _joined(parts: list[Any], words: Callable[[Mention], str]) -> str:
    return "".join(part if isinstance(part, str) else words(Mention(*part)) for part in parts)


def in_usual_words(text: str) -> str:
    return _joined(_parts(text), lambda named: named.usual)


def with_wording(table: pd.DataFrame) -> pd.DataFrame:
    """With the usual words in its texts, and their parts in `WORDING`."""
    wording: list[dict[str, list[Any]]] = [{} for _ in range(len(table))]
    for name in table.select_dtypes(object).columns:
        texts = table[name].tolist()
        for row, text in enumerate(texts):
            if isinstance(text, str) and _MARK in text:
                wording[row][name], texts[row] = _parts(text), in_usual_words(text)
        table = table.assign(**{name: texts})
    return table.assign(**{WORDING: [json.dumps(parts, sort_keys=True) if parts else "" for parts in wording]})


def reworded(table: pd.DataFrame, words: Callable[[Mention], str]) -> pd.DataFrame:
    table = table.copy()
    for row, wording in table[WORDING][table[WORDING] != ""].items():
        for name, parts in json.loads(wording).items():
            table.loc[row, name] = _joined(parts, words)
    return table


def levels_in(wording: str) -> list[tuple[str, str]]:
    """Each with its term."""
    named = (Mention(*part) for parts in json.loads(wording or "{}").values() for part in parts[1::2])
    return [(term, level) for _, term, level in named if level is not None]
