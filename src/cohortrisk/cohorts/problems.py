"""Collect what is wrong with a cohort's files, and what was dropped or changed on the way."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import SupportsInt

from cohortrisk.errors import InputError

PassedOver = dict[str, Counter[int]]
"""By table, the rows of each concept that no search wanted. A rare one may tell of a person, so none is published."""


@dataclass
class ProblemList:
    problems: list[str] = field(default_factory=list)
    counts: list[tuple[str | None, str, str, int]] = field(default_factory=list)
    """Exam (None for a table's rows), variable or table, step and count."""
    passed_over: PassedOver | None = None

    def count(self, exam: str | None, subject: str, step: str, count: SupportsInt) -> None:
        if int(count):
            self.counts.append((exam, subject, step, int(count)))

    @contextmanager
    def collecting(self) -> Iterator[None]:
        """Note a problem and go on, so that the user learns of all of them at once."""
        try:
            yield
        except InputError as error:
            self.problems += error.problems

    def stop_if_any(self) -> None:
        if self.problems:
            raise InputError(*dict.fromkeys(self.problems))
