"""The one error that users are meant to read."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from io import TextIOWrapper

PROBLEM_PREFIX = "error: "
_MOST_NAMES_LISTED = 12


class InputError(ValueError):
    """Problems in a user's files or settings, each saying where it is and how to fix it.

    Commands and jobs print it without a traceback.
    """

    def __init__(self, *problems: str) -> None:
        self.problems = problems
        super().__init__("\n".join(problems))


@contextmanager
def problems_as_messages() -> Iterator[None]:
    """End the program with a message, not a traceback, where the fault is not in our code."""
    try:
        yield
    except InputError as error:
        sys.exit("\n".join(PROBLEM_PREFIX + problem for problem in error.problems))
    except OSError as error:
        sys.exit(f"{PROBLEM_PREFIX}{error}")
    except MemoryError:
        sys.exit(f"{PROBLEM_PREFIX}Memory ran out. Give the run more, or use fewer cores.")


def print_in_utf8() -> None:
    """Windows gives a file or a pipe its local code page, which lacks most of the world's letters."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=stream.errors)


def suggest(name: object, known: Iterable[str]) -> str:
    """A sentence that offers the known name nearest to a mistyped one, or else lists some."""
    by_lower_case = {candidate.lower(): candidate for candidate in known}
    names = sorted(by_lower_case.values())
    if not names:
        return "None is defined."
    is_short_list = len(names) <= _MOST_NAMES_LISTED
    nearest = get_close_matches(str(name).lower(), by_lower_case, cutoff=0.5 if is_short_list else 0)
    if nearest:
        nearest.sort(key=lambda near: sorted(near) != sorted(str(name).lower()))  # Swapped letters are likeliest.
        return f"Did you mean '{by_lower_case[nearest[0]]}'?"
    return f"Choose from: {', '.join(names)}."
