"""Runs of calendar periods, as findings name them."""

from collections.abc import Sequence
from typing import NamedTuple

_LINK = " to "


class Span(NamedTuple):
    """Its ends sort by time, as 2019-Q1 does."""

    first: str
    last: str

    @classmethod
    def of(cls, text: str) -> "Span":
        """From a cell of `findings`, in which it passes between steps."""
        first, _, last = text.partition(_LINK)
        return cls(first, last or first)

    def __str__(self) -> str:
        return self.first if self.first == self.last else self.first + _LINK + self.last

    def within(self, periods: Sequence[str]) -> str:
        """In words that name none but these periods, and take in none that it lacks."""
        if not periods:
            return "some periods"
        if self.first > periods[-1]:
            return f"the periods after {periods[-1]}"
        if self.last < periods[0]:
            return f"the periods before {periods[0]}"
        return str(Span(max(self.first, periods[0]), min(self.last, periods[-1])))
