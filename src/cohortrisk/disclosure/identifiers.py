"""Words that could name a person: levels that few people have, values in expressions, and paths."""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from cohortrisk import sql
from cohortrisk.columns import EVENT_TYPE, EXAM
from cohortrisk.config.vocabulary import vocabulary
from cohortrisk.errors import InputError
from cohortrisk.evaluate.people import People
from cohortrisk.files.schemas import WORDING
from cohortrisk.files.tsv import on_one_line
from cohortrisk.groups import UNKNOWN, subgroup_key
from cohortrisk.models.labels import levels_in

WITHHELD = "(withheld)"
# Any column may be an identifier. So this finds quoted text, numbers that something must equal, and long numbers
# that are not round.
_VALUES = re.compile(
    r"'(?:[^']|'')*'|(?:<>|!=|(?<![<>])=|\bin\b|\bfrom\b)[\s(\[]*[\d\s,.]*\d|(?<![\w.])(?!\d{1,3}0+\b)\d{5,}", re.I
)
_VALUE = re.compile(r"(?<=').*\w.*(?=')|\d[\d.]+")


class Identifiers:
    def __init__(self, people: People, min_cell: int, inputs: Iterable[str]) -> None:
        """`inputs` are the variables that fitted models may name."""
        public = {level for known in vocabulary().values() for level in known.levels} | {"yes", "no", UNKNOWN}
        self.rare, self._common = dict[str, set[str]](), set(public)
        for name, (codes, levels) in people.coded.items():
            sizes = pd.Series(people.person).groupby(codes).agg("nunique" if people.has_repeats else "size")
            self.rare[name] = {levels[code] for code in range(len(levels)) if sizes.get(code, 0) < min_cell} - public
            self._common |= {levels[code] for code in sizes.index[sizes >= max(min_cell, 2)]}
        self._subgroups = {group.subgroup: subgroup_key(self.levels(group.levels)) for group in people.groups.values()}
        patterns = (one for name in inputs for level in self.rare.get(name, ()) for one in _mentions(name, level))
        self._mention = re.compile("|".join(sorted(patterns, key=len, reverse=True)) or "(?!)")

    def _level(self, variable: str, level: str) -> str:
        return WITHHELD if level in self.rare.get(variable, ()) else level

    def levels(self, levels: Mapping[str, str]) -> dict[str, str]:
        return {name: on_one_line(self._level(name, level)) for name, level in levels.items()}

    def names_a_rare_level(self, content: Any) -> bool:
        return any(map(self._mention.search, _texts_in(content)))

    def is_rare(self, term: str, level: str) -> bool:
        return any(level in self.rare.get(name, ()) for name in sql.parse(term).names)

    def rename_rare_levels(self, rows: pd.DataFrame) -> pd.Series:
        """In place. Gives the rows that were about one."""
        renames: dict[str, Any] = {"exam": partial(self._level, EXAM), "type": partial(self._level, EVENT_TYPE)}
        renames |= dict.fromkeys(["subgroup", "versus_subgroup"], lambda key: self._subgroups.get(key, key))
        if WORDING in rows:  # A fit's terms are SQL.
            renames |= dict.fromkeys(["term", "variable"], partial(self._mention.sub, WITHHELD))
        renamed = {n: rows[n].map({text: renames[n](text) for text in rows[n].unique()}) for n in renames if n in rows}
        if {"variable", "level"} <= set(rows):
            renamed["level"] = pd.Series(map(self._level, rows["variable"], rows["level"]), rows.index)
        is_rare = pd.Series(False, rows.index)
        for name, column in renamed.items():
            is_rare |= (column != rows[name]) & (column != rows[name].map(on_one_line))
            rows[name] = column
        if WORDING in rows:
            is_rare |= [
                any(self.is_rare(term, level) for term, level in levels_in(wording)) for wording in rows[WORDING]
            ]
        return is_rare

    def redactor(self, settings: Any, id_columns: Iterable[str]) -> Callable[[Any], Any]:
        """Takes out of any content the folders of paths, and what these settings' expressions say of single people."""
        ids, shown = {name.lower() for name in id_columns}, {}

        def kept_if_common(match: re.Match) -> str:
            return _VALUE.sub(lambda value: value[0] if value[0] in self._common else WITHHELD, match[0])

        for text in filter(_VALUES.search, set(_texts_in(settings))):
            with suppress(InputError):  # Most texts are no expression.
                names = {part for name in sql.parse(text).names for part in name.lower().split(".")}
                shown[text] = WITHHELD if names & ids else _VALUES.sub(kept_if_common, text) if names else text
        pattern = re.compile("|".join(map(re.escape, sorted(shown, key=len, reverse=True))) or "(?!)")

        def redacted(item: Any) -> Any:
            if isinstance(item, dict):
                return {redacted(key): redacted(inner) for key, inner in item.items()}
            if isinstance(item, list | tuple):
                return list(map(redacted, item))
            if isinstance(item, str):
                return pattern.sub(lambda match: shown[match[0]], item)
            return item.name if isinstance(item, Path) else item

        return redacted


def check_code(definition: Any) -> str:
    """Tells definitions apart whose values may be withheld. Those give it 12 bits, too few to search for an ID by."""
    text = json.dumps(definition, sort_keys=True, default=str)
    shape, whole = (hashlib.sha256(one.encode()).hexdigest() for one in (_VALUES.sub("", text), text))
    return shape[:12] + whole[:3]


def _texts_in(value: Any) -> Iterator[str]:
    """Keys and values at any depth, but not those of published equations."""
    if isinstance(value, dict):
        value = [item for item in value.items() if item[0] not in ("equation", "published")]
    if isinstance(value, list | tuple):
        yield from (text for inner in value for text in _texts_in(inner))
    elif isinstance(value, str):
        yield value


def _mentions(variable: str, level: str) -> list[str]:
    """Patterns for a level in SQL: as text in quotation marks, or as a number that the variable equals."""
    as_text, before = re.escape(sql.literal(level)[1:-1]), (re.escape(variable + link) for link in ("=", " = ", '" = '))
    return [rf"(?<='){as_text}(?=')", *(rf"(?<={start}){re.escape(level)}(?!\w|\.\d)" for start in before)]
