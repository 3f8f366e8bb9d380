"""Take paths, IDs and rare values out of the words that results repeat."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from cohortrisk import sql
from cohortrisk.errors import InputError

WITHHELD = "(withheld)"


def texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list | tuple):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from texts_in(inner)
    elif isinstance(value, str):
        yield value


def about_ids(settings: Any, id_columns: Iterable[str]) -> list[str]:
    """The expressions that may name a person, such as `id <> '007'`."""
    ids, found = {name.lower() for name in id_columns}, set()
    for text in set(texts_in(settings)):
        if text.lower() not in ids and any(name in text.lower() for name in ids):
            with suppress(InputError):  # Most texts are no expression.
                if any(name.lower() in ids or name.lower().partition(".")[2] in ids for name in sql.parse(text).names):
                    found.add(text)
    return sorted(found)


def withholding(patterns: Iterable[str]) -> Callable[[str], str]:
    either = re.compile("|".join(sorted(patterns, key=len, reverse=True)) or "(?!)")
    return lambda text: either.sub(WITHHELD, text)


def redacted(value: Any, expressions: Iterable[str]) -> Any:
    """Settings with each path cut to its base name, and without these expressions."""
    without = withholding(map(re.escape, expressions))

    def cut(item: Any) -> Any:
        if isinstance(item, dict):
            return {key: cut(inner) for key, inner in item.items()}
        if isinstance(item, list | tuple):
            return list(map(cut, item))
        return item.name if isinstance(item, Path) else without(item) if isinstance(item, str) else item

    return cut(value)


def mentions_of(variable: str, level: str) -> list[str]:
    """Patterns for a level in a model's terms, labels, notes and formulas."""
    text = re.escape(level)
    if re.fullmatch(r"[-\d.]+|.{1,2}", level):  # By itself, it could be any number or word.
        before = (re.escape(variable + link) for link in ("=", " = ", '" = ', ": "))
        return [*(rf"(?<={start}){text}(?!\w|\.\d)" for start in before), rf"(?<='){text}(?=')"]
    return [rf"(?<!\w){text}(?!\w)"]
