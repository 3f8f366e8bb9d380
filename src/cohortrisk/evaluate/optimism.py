"""Correct for optimism, from models that were fitted again in bootstrap samples."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cohortrisk.errors import InputError
from cohortrisk.evaluate.cells import Cell
from cohortrisk.evaluate.harrell import Harrell
from cohortrisk.evaluate.out_of_bag import OutOfBag
from cohortrisk.evaluate.records import Records, checked_mask
from cohortrisk.evaluate.specification import Specification
from cohortrisk.evaluate.stability import Stability

Refits = Iterable[tuple[int, Mapping[str, ArrayLike]]]


class Refitted(NamedTuple):
    performance: OutOfBag | Harrell
    stability: Stability


def measure_refits(
    refits: Refits | None, trained: ArrayLike | None, cells: list[Cell], records: Records, spec: Specification
) -> Refitted | None:
    """Read the refits, one at a time; None if no model changes in them.

    This leaves in `records.risks` the risks to evaluate, so that every curve and table is of those.
    """
    is_out_of_bag, is_trained = spec.optimism == "out_of_bag", np.ones(records.size, dtype=bool)
    if trained is not None:
        is_trained = checked_mask(trained, records.size, "`trained`")[records.order]
        if not is_out_of_bag:
            raise InputError(
                '`trained` needs `optimism="out_of_bag"`. For Harrell\'s method, pass the training rows alone.'
            )
    if refits is None:
        return None
    own_cells = [cell for cell in cells if is_trained[cell.rows].all()]
    performance = OutOfBag(own_cells, records, spec, is_trained) if is_out_of_bag else Harrell(cells, records, spec)
    stability, seen = Stability(own_cells, records, spec), []
    for replicate, given in refits:
        seen.append(replicate)
        if refitted := _changed_risks(given, records, is_trained):
            if not performance.count:
                records.form_strata(model for model in records.risks if model not in refitted)
            performance.add(replicate, refitted)
            stability.add(refitted)
    if sorted(seen) != list(range(1, len(seen) + 1)):
        raise InputError("`refits` must hold each replicate once, numbered from 1.")
    if not performance.count:
        return None
    records.risks = performance.risks_to_evaluate()
    if is_out_of_bag:
        records.form_strata(records.risks)
    return Refitted(performance, stability)


def _changed_risks(given: Mapping[str, ArrayLike], records: Records, is_trained: np.ndarray) -> dict[str, np.ndarray]:
    """In the records' order. A model with nothing to fit has no optimism, and must not get the replicates' noise."""
    changed = {}
    for model, risk in given.items():
        if model not in records.risks or np.shape(risk) != (records.size,):
            raise InputError(f"`refits` must give one risk per record for models being evaluated; '{model}' does not.")
        ordered = np.where(records.is_assessed & is_trained, np.asarray(risk, dtype=float)[records.order], np.nan)
        if not np.array_equal(ordered[is_trained], records.risks[model][is_trained], equal_nan=True):
            changed[model] = ordered
    return changed
