"""A question says which contrasts it needs, and tests its claims. Each module of `questions/` has one."""

import pkgutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from importlib import import_module
from math import nan

import numpy as np

from cohortrisk.columns import EVERYONE
from cohortrisk.evaluate import questions
from cohortrisk.evaluate.cells import CellPlan, Division
from cohortrisk.evaluate.claims import Claims
from cohortrisk.evaluate.contrasts import Contrast
from cohortrisk.evaluate.faults import Faults
from cohortrisk.evaluate.records import Records
from cohortrisk.evaluate.specification import Specification
from cohortrisk.evaluate.table_builder import Rows
from cohortrisk.files.tables import Tables
from cohortrisk.groups.membership import Subgrouping
from cohortrisk.target import Horizon


@dataclass
class Evidence:
    """The records at one horizon, and the cells that are estimated from them."""

    spec: Specification
    """With the models that give a risk at this horizon."""
    records: Records
    horizon: Horizon
    plan: CellPlan
    is_awaited: np.ndarray
    """For each record, whether its period's outcomes are still coming in."""
    divisions: list[Division] = field(default_factory=list)

    @property
    def of_headline(self) -> list[Division]:
        """The whole population first, if it has anyone."""
        return [division for division in self.divisions if division.subgrouping.population == self.spec.headline]

    @property
    def place(self) -> Rows:
        return {"population": self.spec.headline, "horizon": float(self.horizon or nan)}


class Question:
    order = 50
    needs_outcome = True
    is_about_all_scored = False
    """Whether it is asked of the evaluation `all_scored`, which no other question is."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self.spec, self.records = evidence, evidence.spec, evidence.records

    @property
    def is_raised(self) -> bool:
        return True

    def contrasts(self, subgrouping: Subgrouping) -> Iterable[Contrast]:
        return ()

    def plan(self) -> None:
        """Add any cells that no division has."""

    def test(self, claims: Claims) -> None:
        """Add its claims to the one family."""

    def faults(self, claims: Claims) -> Faults:
        return Faults(claims, self.spec, self.evidence.place)

    def cautions(self) -> Iterable[Rows]:
        return ()

    def counted(self, reason: str, rows: np.ndarray, among: np.ndarray, **names: str) -> Iterator[Rows]:
        """A caution about some of the records, if there are any."""
        if rows.size:
            people = np.unique(self.records.resampler.person[rows]).size
            counts = {"n": rows.size, "records": among.size, "people": people, "estimate": rows.size / among.size}
            yield {"reason": reason, "subgroup": EVERYONE, **counts, **names}

    def tables(self, made: Tables) -> Tables:
        """Those that follow from the estimates, or are changed."""
        return {}


def questions_of(evidence: Evidence) -> list[Question]:
    for module in pkgutil.iter_modules(questions.__path__):
        import_module(f"{questions.__name__}.{module.name}")
    every = [question(evidence) for question in sorted(Question.__subclasses__(), key=lambda kind: kind.order)]
    every = [question for question in every if question.is_about_all_scored or not evidence.spec.is_beside_outcomes]
    possible = (question for question in every if evidence.spec.has_outcome or not question.needs_outcome)
    return [question for question in possible if question.is_raised]
