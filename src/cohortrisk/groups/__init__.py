"""Groups of people, on axes with declared roles. This module has the names that results give them."""

import re
from collections.abc import Iterable, Mapping, Sequence

from cohortrisk.columns import EVERYONE
from cohortrisk.errors import InputError

UNKNOWN = "unknown"
"""The level of those whose value is missing."""

MOST_DETAILED_GROUPS = 60
"""A subgrouping with more, such as by clinic, gets no curves or descriptions, which would bury the results."""
_YEAR = re.compile(r"\W*(19|20)\d\d(?!\d)")


def subgroup_key(levels: Mapping[str, str]) -> str:
    return ",".join(f"{variable}={level}" for variable, level in levels.items()) or EVERYONE


def subgrouping_key(variables: Iterable[str]) -> str:
    return ",".join(variables) or EVERYONE


def calendar_periods(levels: Sequence[str], variable: str) -> Sequence[str]:
    """A variable's levels but for the last, which is for those without one."""
    known = levels[:-1]
    if not (known and all(map(_YEAR.match, known)) and list(known) == sorted(known)):
        raise InputError(
            f"Column '{variable}' must hold calendar periods that sort by time, such as 2019-Q1 or 2019-03."
        )
    return known


def range_key(subgrouping: str) -> str:
    """The `subgroup` of a contrast that is the range over a subgrouping."""
    return f"range({subgrouping})"
