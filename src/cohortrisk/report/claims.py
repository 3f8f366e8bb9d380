"""What the intervals and adjusted p-values allow the report to say."""

from math import isfinite
from typing import Any

from cohortrisk.report.estimates import is_unreliable
from cohortrisk.report.wording import LEVEL, excludes


def is_sound(row: Any) -> bool:
    """Whether it has an interval, from enough events to be trusted."""
    return isfinite(row.estimate + row.lower + row.upper) and not is_unreliable(row)


def differs(row: Any, value: float = 0) -> bool:
    return is_sound(row) and excludes(row, value)


def is_gap(row: Any) -> bool:
    """For a contrast between groups, which is one of many."""
    return differs(row) and row.p_adjusted < LEVEL
