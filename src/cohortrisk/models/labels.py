"""Variables and their values in a reader's words."""

from collections.abc import Iterable

from cohortrisk.config.vocabulary import vocabulary
from cohortrisk.phrases import capitalized, in_sentence, listed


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
