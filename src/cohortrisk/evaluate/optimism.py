"""Correct for optimism, from models that were fitted again in bootstrap samples."""

from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from cohortrisk.errors import InputError, suggest
from cohortrisk.evaluate.cells import Cell
from cohortrisk.evaluate.harrell import Harrell
from cohortrisk.evaluate.options import Options
from cohortrisk.evaluate.out_of_bag import OutOfBag
from cohortrisk.evaluate.records import Records

Refits = Iterable[tuple[int, Mapping[str, ArrayLike]]]
Performance = OutOfBag | Harrell

_METHODS: dict[str, type[Performance]] = {"out_of_bag": OutOfBag, "harrell": Harrell}


def measure_refits(refits: Refits, cells: list[Cell], records: Records, options: Options) -> Performance | None:
    """Read the refits, one at a time; None if no model changes in them.

    This leaves in `records.risks` the risks to evaluate, so that every curve and table is of those.
    """
    if options.optimism not in _METHODS:
        raise InputError(f"There is no `optimism` method '{options.optimism}'. {suggest(options.optimism, _METHODS)}")
    performance, seen = _METHODS[options.optimism](cells, records, options), []
    for replicate, given in refits:
        seen.append(replicate)
        if refitted := _changed_risks(given, records):
            if not performance.count:
                records.form_strata(model for model in records.risks if model not in refitted)
            performance.add(replicate, refitted)
    if sorted(seen) != list(range(1, len(seen) + 1)):
        raise InputError("`refits` must hold each replicate once, numbered from 1.")
    if not performance.count:
        return None
    records.risks = performance.risks_to_evaluate()
    if isinstance(performance, OutOfBag):
        records.form_strata(records.risks)
    return performance


def _changed_risks(given: Mapping[str, ArrayLike], records: Records) -> dict[str, np.ndarray]:
    """In the records' order. A model with nothing to fit has no optimism, and must not get the replicates' noise."""
    changed = {}
    for model, risk in given.items():
        if model not in records.risks or np.shape(risk) != (records.size,):
            raise InputError(f"`refits` must give one risk per record for models being evaluated; '{model}' does not.")
        ordered = np.where(records.is_assessed, np.asarray(risk, dtype=float)[records.order], np.nan)
        if not np.array_equal(ordered, records.risks[model], equal_nan=True):
            changed[model] = ordered
    return changed
