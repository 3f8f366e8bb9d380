"""Draw the characters that a figure's font lacks, such as Chinese ones, with any installed font that has them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from unicodedata import category

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

# These have a box, or nothing, for every character.
_PLACEHOLDERS = re.compile(r"^\.|last ?resort|blank|notdef", re.IGNORECASE)
_numbered: ContextVar[tuple[set[str], dict[str, str]] | None] = ContextVar("numbered", default=None)


def add_fallback_fonts(figure: Figure) -> set[str]:
    """Returns the characters that no installed font has."""
    undrawable = set[str]()
    for text in figure.findobj(Text):
        if text.get_text().isascii():
            continue
        families = list(text.get_fontfamily())
        # Joiners and marks of direction are not drawn.
        lacking = {letter for letter in text.get_text() if category(letter) not in ("Cc", "Cf")}
        for family in families:
            lacking -= _characters_of(family, lacking)
        while lacking and (fallback := _best_family(frozenset(lacking))):
            families.append(fallback)
            lacking -= _characters_of(fallback, lacking)
        text.set_fontfamily(families)
        undrawable |= lacking
    return undrawable


@contextmanager
def numbers_in_place_of(undrawable: set[str]) -> Iterator[dict[str, str]]:
    """Figures made within it have [1], [2] and so on for runs of these characters. Gives each run's number."""
    key: dict[str, str] = {}
    token = _numbered.set((undrawable, key))
    try:
        yield key
    finally:
        _numbered.reset(token)


def with_numbers(text: str) -> str:
    undrawable, key = _numbered.get() or (set(), {})
    if undrawable.isdisjoint(text):
        return text
    word = f"[{re.escape(''.join(undrawable))}]+"
    return re.sub(f"{word}( {word})*", lambda name: key.setdefault(name[0], f"[{len(key) + 1}]"), text)


@cache
def _best_family(letters: frozenset[str]) -> str | None:
    best = max(_installed_families(), key=lambda family: len(_characters_of(family, letters)))
    return best if _characters_of(best, letters) else None


def _characters_of(family: str, letters: set[str] | frozenset[str]) -> set[str]:
    return {letter for letter in letters if ord(letter) in _code_points(family)}


@cache
def _code_points(family: str) -> frozenset[int]:
    # At a weight that it has, or matplotlib would complain of every font that is merely looked at.
    weight = next((font.weight for font in font_manager.fontManager.ttflist if font.name == family), None)
    file = font_manager.findfont(font_manager.FontProperties(family=[family], weight=weight))
    return frozenset(font_manager.get_font(file).get_charmap())


@cache
def _installed_families() -> list[str]:
    """Sans-serif ones first, and of a font's regional forms that for simplified Chinese."""
    # Matplotlib's own list lacks the fonts that were installed after its first use.
    manager = font_manager.fontManager
    for file in sorted({*font_manager.findSystemFonts()} - {font.fname for font in manager.ttflist}):
        with suppress(OSError, RuntimeError, NotImplementedError):  # It is damaged, or holds only bitmaps.
            manager.addfont(file)
    names = {font.name for font in manager.ttflist if not _PLACEHOLDERS.search(font.name)}
    return sorted(names, key=lambda name: ("Sans" not in name, "Mono" in name, not name.endswith(" SC"), name))
