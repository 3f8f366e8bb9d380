"""Users' text as SVG, Word and Excel files can hold it."""

import re

from cohortrisk.files.tsv import on_one_line

_NOT_CHARACTERS = re.compile(r"[\ud800-\udfff\ufffe\uffff]+")


def for_xml(text: str) -> str:
    """XML refuses these and most control characters, even as entities."""
    return _NOT_CHARACTERS.sub(" ", on_one_line(text))
