"""What the intervals and adjusted p-values allow the report to say."""

from collections.abc import Iterable
from math import isfinite, log
from statistics import NormalDist
from typing import Any, Literal

from cohortrisk.report.estimates import is_unreliable
from cohortrisk.report.wording import LEVEL, excludes

_NORMAL = NormalDist()


def is_sound(row: Any) -> bool:
    """Whether it has an interval, from enough events to be trusted."""
    return isfinite(row.estimate + row.lower + row.upper) and not is_unreliable(row)


def differs(row: Any, value: float = 0) -> bool:
    return is_sound(row) and excludes(row, value)


def is_gap(row: Any) -> bool:
    """For a contrast between groups, which is one of many."""
    return differs(row) and row.p_adjusted < LEVEL


def misestimation(ratio: Any, among: int = 1) -> Literal["over", "under"] | None:
    """How a ratio of observed to expected risk shows risk to be off, with Bonferroni's allowance for `among` groups."""
    if not differs(ratio, 1) or not ratio.estimate > 0:
        return None
    nearer = ratio.upper if ratio.upper < 1 else ratio.lower
    widening = _NORMAL.inv_cdf(1 - LEVEL / 2 / among) / _NORMAL.inv_cdf(1 - LEVEL / 2)
    if abs(log(ratio.estimate)) <= abs(log(nearer / ratio.estimate)) * widening:
        return None
    return "over" if ratio.upper < 1 else "under"


def widest(rows: Iterable[Any]) -> Any:
    """The difference whose interval reaches furthest from zero, if any has one."""
    return max(filter(is_sound, rows), key=lambda row: max(-row.lower, row.upper), default=None)
