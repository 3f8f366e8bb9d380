"""A study's `labels` in the tables of its fits. A fit knows nothing of them, so that new words refit no model."""

import re
from collections.abc import Iterable, Mapping

import pandas as pd

from cohortrisk.files.schemas import FITS
from cohortrisk.files.tables import Tables
from cohortrisk.models.labels import label_of, label_of_value
from cohortrisk.report.overview import VariableWords

# What may stand around a variable, as in "Age (spline 1)", "Sex: Men (against Women)", "Age (Sex: Men; Smoker: no)",
# "Sex: Men, Race: Black" and products of terms. Any other text is a label that the user gave to a predictor.
_BEFORE = r"(?:^|(?<=\u00d7 )|(?<=[,;] )|(?<=\())"
_AFTER_NAME = r"(?=$| \u00d7 |: | \((?:spline \d|others at |[^()]+: ))"
_AFTER_LEVEL = r"(?=$| \u00d7 |[,;)]| \(against )"


def with_study_labels(
    tables: Mapping[str, pd.DataFrame], given: Mapping[str, str], variables: Mapping[str, VariableWords]
) -> Tables:
    """Those of the tables that are about fits."""
    labelled = {key.partition("=")[0] for key in given}
    words = TermLabels(given, {name: one.levels for name, one in variables.items() if name in labelled})
    relabelled = {}
    for name in tables.keys() & FITS.keys():
        texts = [column for column in ("label", "stratum", "group") if column in tables[name]]
        relabelled[name] = tables[name].assign(**{column: tables[name][column].map(words.of) for column in texts})
    return relabelled


class TermLabels:
    def __init__(self, given: Mapping[str, str], levels: Mapping[str, Iterable[str]]) -> None:
        """`levels` has those of each variable to reword. All are needed, since one may start like another."""
        self._words: dict[str, str] = {}
        self._levels: dict[str, dict[str, str]] = {}
        patterns: dict[str, str] = {}
        for name, own in levels.items():
            usual, words = label_of(name), given.get(name, label_of(name))
            named = {(text := label_of_value(name, level)): given.get(f"{name}={level}", text) for level in own}
            phrases = {usual: words} | {f"{usual}: {old}": f"{words}: {new}" for old, new in named.items()}
            self._words |= phrases
            self._levels |= dict.fromkeys(phrases, named)
            patterns |= {one: re.escape(one) + (_AFTER_NAME if one == usual else _AFTER_LEVEL) for one in phrases}
        longest_first = "|".join(patterns[one] for one in sorted(patterns, key=len, reverse=True)) or "(?!)"
        self._mention = re.compile(rf"{_BEFORE}({longest_first})(?: \(against (.+)\)$)?")

    def of(self, label: str) -> str:
        return self._mention.sub(self._reworded, label)

    def _reworded(self, mention: re.Match) -> str:
        phrase, reference = mention.groups()
        against = f" (against {self._levels[phrase].get(reference, reference)})" if reference else ""
        return self._words[phrase] + against
