"""Published knots and cuts rest on people, however many records each has."""

import numpy as np
import pytest

from cohortrisk.models.fitting.cut_points import bin_of, cut_points, tail_share


@pytest.mark.parametrize("seed", range(5))
def test_every_bin_and_tail_holds_enough_people(seed):
    random = np.random.default_rng(seed)
    person = np.repeat(np.arange(90), random.integers(1, 9, 90))
    values = random.normal(size=90)[person]
    bins = bin_of(values, cut_points(values, 30, 11, person))
    assert bins.max() >= 3
    assert min(np.unique(person[bins == number]).size for number in np.unique(bins)) >= 11
    in_order, count = person[np.argsort(values)], round(tail_share(values, person) * len(values))
    assert min(np.unique(end).size for end in (in_order[:count], in_order[-count:])) == 11
