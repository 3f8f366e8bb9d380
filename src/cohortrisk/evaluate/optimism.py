"""Correct for optimism, from models that were fitted again in bootstrap samples."""

from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from cohortrisk.errors import InputError
from cohortrisk.evaluate.cells import Cell
from cohortrisk.evaluate.harrell import Harrell
from cohortrisk.evaluate.out_of_bag import OutOfBag
from cohortrisk.evaluate.records import Records, checked_mask
from cohortrisk.evaluate.shared_training import LEAVE_ONE_OUT, allow_for_training
from cohortrisk.evaluate.specification import Specification
from cohortrisk.evaluate.stability import Stability

Refits = Iterable[tuple[int, Mapping[str, ArrayLike]]]


class Correction:
    """What the refits show. It is gathered before the cells are estimated, and applied afterwards."""

    def __init__(self, cells: list[Cell], records: Records, spec: Specification, is_trained: np.ndarray) -> None:
        self.count = 0
        self.cells = [cell for cell in cells if is_trained[cell.rows].any()]
        self.training_cells = [cell for cell in cells if is_trained[cell.rows].all()]
        self.harrell = Harrell(self.cells, records, spec, is_trained)
        self.out_of_bag = None if spec.optimism == "harrell" else OutOfBag(self.cells, records, spec, is_trained)
        self.stability = Stability(self.training_cells, records, spec)

    def add(self, replicate: int, refitted: dict[str, np.ndarray]) -> None:
        self.count = max(self.count, replicate)
        self.harrell.add(replicate, refitted)
        if self.out_of_bag:
            self.out_of_bag.add(replicate, refitted)
        self.stability.add(refitted)

    def apply(self) -> None:
        for cell in self.training_cells:
            for estimates in cell.estimates.values():
                estimates.apparent = estimates.draws[:, 0].copy()
        if not self.out_of_bag:
            self.harrell.take_replicates_from_refits(self.count)
        self.harrell.correct()
        if self.out_of_bag:
            allow_for_training(self.cells, self.out_of_bag.learners, LEAVE_ONE_OUT)
            self.out_of_bag.correct()
            # Regressions' own intervals are fixed by now. This widens their tests, and differences from other models.
            allow_for_training(self.cells, self.out_of_bag.models, LEAVE_ONE_OUT)
        self.stability.tabulate()


def measure_refits(
    refits: Refits | None, trained: ArrayLike | None, cells: list[Cell], records: Records, spec: Specification
) -> Correction | None:
    """Read the refits, one at a time; None if no model changes in them.

    This leaves in `records.risks` the risks to evaluate, so that every curve and table is of those.
    """
    is_trained = np.ones(records.size, dtype=bool)
    if trained is not None:
        is_trained = checked_mask(trained, records.size, "`trained`")[records.order]
        if spec.optimism == "harrell":
            raise InputError(
                'With `optimism="harrell"`, pass the training rows alone. With `trained`, name the `regressions`.'
            )
    if refits is None:
        return None
    correction, seen = Correction(cells, records, spec, is_trained), []
    for replicate, given in refits:
        seen.append(replicate)
        if refitted := _changed_risks(given, records, is_trained):
            if not correction.count:
                records.form_strata(records.one_risk(model) for model in records.risks if model not in refitted)
            correction.add(replicate, refitted)
    if sorted(seen) != list(range(1, len(seen) + 1)):
        raise InputError("`refits` must hold each replicate once, numbered from 1.")
    if not correction.count:
        return None
    if correction.out_of_bag:
        correction.out_of_bag.put_risks_in_place()
    return correction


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
