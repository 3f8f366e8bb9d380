"""Whom two models flag alike and differently: a row for each cut-off, and a last one if both have a rule."""

import numpy as np

from cohortrisk.metrics.followup import Block
from cohortrisk.metrics.measures.flagging import as_totals
from cohortrisk.metrics.scored import Measure, Scored

_CORNERS = ("flagged_by_neither", "no_longer_flagged", "newly_flagged", "flagged_by_both")


def _corners(scored: Scored, versus: Scored) -> list[np.ndarray]:
    """For each row, every record's place in `_CORNERS`."""
    flags = [(scored.risk >= cutoff, versus.risk >= cutoff) for cutoff in scored.cutoffs]
    if scored.by_rule is not None and versus.by_rule is not None:
        flags.append((scored.by_rule, versus.by_rule))
    return [(2 * now + before).astype(np.int32) for now, before in flags]


def _with_totals(shares: np.ndarray, totals: np.ndarray) -> dict[str, np.ndarray]:
    named = dict(zip(_CORNERS, shares, strict=True))
    return named | {f"{name}_total": total for name, total in zip(_CORNERS, totals, strict=True)}


def counted(scored: Scored, versus: Scored) -> dict[str, np.ndarray]:
    counts = np.transpose([np.bincount(corner, minlength=4) for corner in scored.once(_corners, versus)])
    return _with_totals(counts, counts)


def prepare(scored: Scored, versus: Scored) -> Measure:
    corners = scored.once(_corners, versus)

    def measure(block: Block) -> dict[str, np.ndarray]:
        weights = np.stack([block.sums_by(corner, 4, scored.risk)[0] for corner in corners], axis=1)
        return _with_totals(weights / weights.sum(axis=0), as_totals(block, scored, weights))

    return measure
