"""Names of the columns that stages add beside a cohort's variables.

A variable's name cannot start with an underscore, so `time`, `weight` and `risk` stay free for users.
"""

from enum import IntFlag
from typing import Any

# Text columns that identify a record. Expressions and subgroups may use them like variables.
COHORT = "cohort"
ID = "id"
EXAM = "exam"
IDENTIFIERS = (COHORT, ID, EXAM)

# Harmonized tables have these only where the mapping names them.
WEIGHT = "_weight"
CLUSTER = "_cluster"
CASES, NON_CASES = "event", "no_event"
"""The values of `outcome` in the table `by_outcome`, beside everyone."""
DRAW = "_draw"
"""In a bootstrap sample, which of its record's repeats a row is."""
STRATUM = "_stratum"
SURVEY_DESIGN = (WEIGHT, CLUSTER, STRATUM)

# Assembly adds these. Records are sorted by cohort, ID and exam, and people are numbered in that order.
PERSON = "_person"
POPULATION = "_population"
TIME = "_time"
STATUS = "_status"
EVENT_TYPE = "_event_type"
FOLD = "_fold"
ENTRY_YEAR = "_entry_year"
"""Only where follow-up starts at a date."""
OUTCOME_IS = "_outcome_is"
"""Only where `monitor` keeps records that have no outcome. See `evaluate.awaited.OutcomeIs`."""
TREATED_AT = "_treated_at"
"""Years from baseline to the first treatment: 0 or less if by baseline, and missing if never."""

COPIES = "_copies:"
"""Before a variable's name: the column with an array of imputed values for each row that lacks it."""

PERIOD = "period"
"""The variable that `monitor` adds: each record's month, quarter or year."""

# Keys in results: the population or subgroup of everyone, and several held-out or training populations together.
EVERYONE = "all"
HELD_OUT = "held_out"
DEVELOPMENT = "development"
UNTREATED = "untreated"
"""The main population as if nobody had started treatment."""

# What descriptions add to a cohort's variables.
RECORDS, YEARS_FOLLOWED, WITH_EVENT, WITH_COMPETING = "_records", "_follow_up", "_events", "_competing"
TREATED, TREATED_ALREADY, TREATED_LATER = "_treated", "by baseline", "during follow-up"

MAIN_FOLD = "main"
"""The fit whose coefficients are reported and saved. Where several folds score, it is a further fit to everyone."""
DAYS_PER_YEAR = 365.25


class Role(IntFlag):
    """What a record does in a fold."""

    TRAIN = 1
    TUNE = 2
    SCORED = 4
    REPORTED = 8
    """Scored only by models that learn nothing, for which no one needs to be held out."""

    def among(self, roles: Any) -> Any:
        """For an array of roles, whether each holds this one."""
        return roles & int(self) != 0


def of_outcome(column: str, outcome: str) -> str:
    """A harmonized table's TIME (years), STATUS or EVENT_TYPE column for one of its outcomes."""
    return f"{column}:{outcome}"


def is_added(column: str) -> bool:
    """Whether a stage added it, and it is not about one variable."""
    return column.startswith("_") and not column.startswith(COPIES)


def imputed_by(model: str) -> str:
    return f"_imputed:{model}"


def copies_of(variable: str) -> str:
    return COPIES + variable


def packed(values: Any, at: Any, size: int) -> Any:
    """A column of copies, from values by copy and row for the rows `at` these places."""
    import numpy as np

    column = np.full(size, None)
    column[at] = np.fromiter(values.T, object, len(at))
    return column


def after_baseline(variable: str) -> str:
    """Where a harmonized table keeps values measured after baseline, away from the predictor."""
    return f"_after_baseline:{variable}"


def in_any_case(word: str, names: Any) -> list[str]:
    """The first of these names that spells a word of the vocabulary, if any does."""
    return sorted((name for name in names if str(name).lower() == word), key=lambda name: name != word)[:1]
