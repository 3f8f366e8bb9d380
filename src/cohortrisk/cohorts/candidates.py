"""Which of a table's columns may play which role in a study, by their names and else by their values."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cohortrisk.cohorts.usual_names import has_its_window, roles_of
from cohortrisk.config.vocabulary import TRUTH
from cohortrisk.files.column import Column
from cohortrisk.files.options import ReadingOptions
from cohortrisk.files.readers import read_file
from cohortrisk.files.sheet import Sheet, Wanted, name_key
from cohortrisk.files.spelling import key

_MOST_VALUES_LISTED = 20  # More may be names or free text, which do not belong in a file that is shared.
_MOST_SEARCHED = 200  # Of the columns whose names say nothing.

Candidates = dict[str, Column]
"""The columns that may play one role, by name."""


class Survey(NamedTuple):
    header: list[str]
    by_role: dict[str, Candidates]
    scores: Candidates
    doubtful_scores: Candidates
    flags: Candidates
    """Where no column is named like an outcome, those that hold a yes or no."""


def survey(file: Path, options: ReadingOptions) -> Survey:
    sheet = read_file(file, options, Wanted(lambda name: bool(roles_of(name))))
    by_role: dict[str, Candidates] = {}
    for title, column in _columns(sheet, file).items():
        for role in roles_of(title):
            by_role.setdefault(role, {})[title] = column
    scores = {title: column for title, column in by_role.get("risk", {}).items() if column.guess_type() == "number"}
    doubtful = {title: column for title, column in by_role.get("maybe_risk", {}).items() if _is_graded(column)}
    unnamed: Candidates = {}
    if (keys := _unnamed_keys(sheet)) and not ("status" in by_role and (scores or doubtful)):
        # The names that were sought before are what tells the header from other rows.
        wider = read_file(file, options, Wanted(lambda name: name in keys or bool(roles_of(name))))
        unnamed = {title: column for title, column in _columns(wider, file).items() if title not in sheet.columns}
    if not (scores or doubtful):
        doubtful = {title: column for title, column in unnamed.items() if _is_graded(column) and is_fraction(column)}
    flags = {title: column for title, column in unnamed.items() if "status" not in by_role and _is_yes_no(column)}
    return Survey(sheet.header, by_role, scores, doubtful, flags)


def few_values(column: Column) -> list[str] | None:
    """Its different values as a reader knows them, unless they are many."""
    if np.count_nonzero(column.counts) > _MOST_VALUES_LISTED:
        return None
    labels = sorted(map(column.label, column.used_texts().values()), reverse=True)
    return sorted({key(label): label for label in labels}.values())


def _columns(sheet: Sheet, file: Path) -> Candidates:
    """Without those that cannot be read and have no role, since they may never be needed."""
    titles = [title for title in sheet.columns if roles_of(title) or title not in sheet.problems]
    return {title: sheet.column(title, file).without_blanks(dashes=True) for title in titles}


def _unnamed_keys(sheet: Sheet) -> set[str]:
    """Of the columns whose values may tell what their names do not. Two of one name cannot be read."""
    keys = Counter(name_key(title) for title in sheet.header if title.strip() and title not in sheet.columns)
    distinct = [name for name, count in keys.items() if count == 1]
    return set(distinct[:_MOST_SEARCHED])


def _is_yes_no(column: Column) -> bool:
    values = few_values(column) or []
    return len(values) > 1 and all(key(value) in TRUTH for value in values)


def _is_graded(column: Column) -> bool:
    return column.guess_type() == "number" and int(np.count_nonzero(column.counts)) > 2 and not _is_yes_no(column)


def is_fraction(column: Column) -> bool:
    numbers = column.values.numbers[0][column.counts > 0]
    return not ((numbers < 0) | (numbers > 1)).any()


def is_plain_yes_no(statuses: Candidates, found: dict[str, Candidates]) -> bool:
    """Whether nothing in the file could be the outcome's follow-up. A length of stay is not that of `died_30d`."""
    if not statuses or not all(map(_is_yes_no, statuses.values())) or found.keys() & {"time", "end"}:
        return False
    may_be_timed = "maybe_time" in found or {"start", "maybe_end"} <= found.keys()
    return not may_be_timed or all(map(has_its_window, statuses))
