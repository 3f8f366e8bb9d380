"""How far the replicates bear out a model's calibration. Verdicts need this, and the tables do not keep replicates."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cohortrisk.evaluate.faults import Side
from cohortrisk.evaluate.question import Evidence
from cohortrisk.metrics.catalog import CALIBRATION
from cohortrisk.metrics.inference import percentile_interval

PROBABLY = 0.75


class Support(NamedTuple):
    share: float = np.nan
    """Of the replicates in which the level and the slope both lie within the margin."""
    probably_off: tuple[str, ...] = ()
    """The metrics whose interval excludes 1, and whose replicates mostly lie beyond one limit."""
    complete_records_disagree: bool = False
    """Whether the records whose inputs were all known show a fault that imputation hides."""


def supports(evidence: Evidence) -> Iterator[tuple[str, Support]]:
    spec, whole = evidence.spec, evidence.of_headline[0]
    for model in spec.models:
        sides = [Side.of(whole, 0, model, name) for name in spec.headline_metrics(model) if name in CALIBRATION]
        if not (sides and sides[0].cell and spec.replicates):
            continue
        off = tuple(side.metric for side in sides if _is_probably_off(side, spec.margin))
        share, complete = _share_within(sides, spec.margin), [side.among_complete for side in sides]
        disagree = any(map(_excludes_one, complete)) and share - _share_within(complete, spec.margin) > 1 - PROBABLY
        yield model, Support(share, off, disagree)


def _share_within(sides: list[Side], margin: float) -> float:
    replicates = np.array([side.draws[1:] for side in sides])
    is_within = ((replicates >= 1 / margin) & (replicates <= margin)).all(axis=0)
    return float(is_within.sum() / (np.isfinite(replicates).all(axis=0).sum() or np.nan))


def _excludes_one(side: Side) -> bool:
    if not (side.cell and side.is_steady):
        return False
    lower, upper = percentile_interval(side.draws, side.cell.df)
    return bool(lower > 1 or upper < 1)


def _is_probably_off(side: Side, margin: float) -> bool:
    replicates = side.draws[1:][np.isfinite(side.draws[1:])]
    return _excludes_one(side) and max(np.mean(replicates > margin), np.mean(replicates < 1 / margin)) >= PROBABLY
