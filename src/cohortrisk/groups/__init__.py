"""Groups of people, on axes with declared roles. This module has the names that results give them."""

from collections.abc import Iterable, Mapping

from cohortrisk.columns import EVERYONE

UNKNOWN = "unknown"
"""The level of those whose value is missing."""

MOST_DETAILED_GROUPS = 60
"""A subgrouping with more, such as by clinic, gets no curves or descriptions, which would bury the results."""


def subgroup_key(levels: Mapping[str, str]) -> str:
    return ",".join(f"{variable}={level}" for variable, level in levels.items()) or EVERYONE


def subgrouping_key(variables: Iterable[str]) -> str:
    return ",".join(variables) or EVERYONE


def range_key(subgrouping: str) -> str:
    """The `subgroup` of a contrast that is the range over a subgrouping."""
    return f"range({subgrouping})"
