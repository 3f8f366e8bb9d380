"""How many people a population has, where that is not its number of records."""

from typing import NamedTuple

import numpy as np

from cohortrisk.columns import EVERYONE
from cohortrisk.disclosure.numbers import ROUNDED_TO
from cohortrisk.evaluate.people import People


class HeadCount(NamedTuple):
    people: int | None
    has_repeats: bool


def head_count(people: People, population: str, min_cell: int) -> HeadCount:
    """Of those whom models were asked to score. It is rounded or withheld as the tables' counts are."""
    group = people.groups.get((population, EVERYONE, EVERYONE))
    each = people.records_each(group.rows[people.was_asked[group.rows]]) if group else np.empty(0)
    count = each.size if min_cell == 1 else ROUNDED_TO * round(each.size / ROUNDED_TO)
    has_repeats = bool((each > 1).any())
    return HeadCount(count if has_repeats and min(count, each.size) >= min_cell else None, has_repeats)
