"""What a reader must know about the records before trusting any finding."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from cohortrisk.columns import EVERYONE
from cohortrisk.evaluate.cells import OUTCOMES, Layout
from cohortrisk.evaluate.options import Options
from cohortrisk.evaluate.records import Records
from cohortrisk.evaluate.subgroups import Subgrouping
from cohortrisk.groups import subgroup_key
from cohortrisk.metrics.support import Weakness, horizon_that_would_do, weakness

_Row = dict[str, Any]


def caution_rows(data: Records, layouts: list[tuple[Subgrouping, Layout]], options: Options) -> Iterator[_Row]:
    """`layouts` are those of one population, the whole of it first."""
    whole, layout = layouts[0]
    members, assessed = whole.rows[0], layout[OUTCOMES][0].rows

    def counted(reason: str, rows: np.ndarray, among: np.ndarray, **names: str) -> Iterator[_Row]:
        if rows.size:
            people = np.unique(data.resampler.person[rows]).size
            counts = {"n": rows.size, "records": among.size, "people": people, "estimate": rows.size / among.size}
            yield {"reason": reason, "subgroup": EVERYONE, **counts, **names}

    for short in data.short_groups:
        rows = np.intersect1d(short.rows, members, assume_unique=True)
        yield from counted("unassessed", rows, members, subgroup=subgroup_key(short.levels))
    if data.weight[assessed].any():
        followup = data.followup(assessed)
        if not followup.reaches_horizon or weakness(followup) == Weakness.FEW_AT_HORIZON:
            yield {"reason": "short_follow_up", "subgroup": EVERYONE, "estimate": horizon_that_would_do(followup.time)}
    yield from _heavy_weights(layouts)
    for model in (model for model in options.models if model not in options.compared_with):
        is_unscored = np.isnan(data.risks[model][assessed])
        if not is_unscored.all():
            yield from counted("unscored", assessed[is_unscored], assessed, model=model)
        if model in data.imputed:
            scored = assessed[~is_unscored]
            yield from counted("imputed", scored[data.imputed[model][scored]], scored, model=model)


def _heavy_weights(layouts: list[tuple[Subgrouping, Layout]]) -> Iterator[_Row]:
    for subgrouping, layout in layouts:
        for key, cell in zip(subgrouping.keys, layout[OUTCOMES], strict=True):
            if cell.weakness == Weakness.HEAVY_WEIGHTS and len(subgrouping.variables) < 2 and subgrouping.is_detailed:
                yield {"reason": "heavy_weights", "subgroup": key}
                if key == EVERYONE:
                    return
