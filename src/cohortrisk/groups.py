"""How results name groups of people."""

from collections.abc import Iterable, Mapping, Sequence

from cohortrisk.columns import EVERYONE

UNKNOWN = "unknown"
"""The level of those whose value is missing."""

MOST_DETAILED_GROUPS = 60
"""A subgrouping with more, such as by clinic, gets no curves or descriptions, which would bury the results."""


def subgroup_key(levels: Mapping[str, str]) -> str:
    return ",".join(f"{variable}={level}" for variable, level in levels.items()) or EVERYONE


def subgrouping_key(variables: Iterable[str]) -> str:
    return ",".join(variables) or EVERYONE


def breakdowns(variables: Iterable[str | None], subgroups: Sequence[Sequence[str]]) -> list[tuple[str, ...]]:
    """The subgroupings that sites and periods add: each variable alone, and then before each of the study's own."""
    return [(one, *names) for one in filter(None, variables) for names in [(), *subgroups] if one not in names]


def range_key(subgrouping: str) -> str:
    """The `subgroup` of a contrast that is the range over a subgrouping."""
    return f"range({subgrouping})"
