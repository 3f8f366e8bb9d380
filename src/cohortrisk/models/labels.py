"""Variables and their values in a reader's words."""

from collections.abc import Iterable

from cohortrisk.config.vocabulary import vocabulary


def label_of(term: str) -> str:
    name = term.strip('"')
    variable = vocabulary().get(name)
    return variable.label if variable else name if name.isidentifier() else term


def label_of_value(term: str, value: float | str) -> str:
    variable = vocabulary().get(term)
    if isinstance(value, str):
        return variable.levels.get(value, value) if variable else value
    return ("no", "yes")[int(value)] if variable and variable.type == "yes_no" else f"{value:g}"


def listed(words: Iterable[str]) -> str:
    *first, last = list(words) or [""]
    return f"{', '.join(first)} and {last}" if first else last


def in_sentence(terms: Iterable[str]) -> str:
    """Terms listed by their labels, in lower case but for abbreviations."""
    labels = [label_of(term) for term in terms]
    return listed(label[0].lower() + label[1:] if label[1:2].islower() else label for label in labels)
