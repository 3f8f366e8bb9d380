"""The one error that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches

_MOST_NAMES_LISTED = 12


class InputError(ValueError):
    """Problems in a user's files or settings, each saying where it is and how to fix it.

    Commands and jobs print it without a traceback.
    """

    def __init__(self, *problems: str) -> None:
        self.problems = problems
        super().__init__("\n".join(problems))


def suggest(name: object, known: Iterable[str]) -> str:
    """A sentence that offers the known name nearest to a mistyped one, or else lists some."""
    by_lower_case = {candidate.lower(): candidate for candidate in known}
    names = sorted(by_lower_case.values())
    if not names:
        return "None is defined."
    is_short_list = len(names) <= _MOST_NAMES_LISTED
    nearest = get_close_matches(str(name).lower(), by_lower_case, n=1, cutoff=0.5 if is_short_list else 0)
    if nearest:
        return f"Did you mean '{by_lower_case[nearest[0]]}'?"
    return f"Choose from: {', '.join(names)}."
