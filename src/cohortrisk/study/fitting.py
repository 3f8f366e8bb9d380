"""Give a model the rows of a fold, keeping the outcomes of those it scores away from it."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from cohortrisk import columns
from cohortrisk.config.settings import Settings
from cohortrisk.errors import InputError
from cohortrisk.models.imputation import Imputation
from cohortrisk.models.registry import AnyModel
from cohortrisk.models.risk_chart import RiskChart
from cohortrisk.models.run import Result, fit_and_predict
from cohortrisk.models.task import Task
from cohortrisk.study.checks import check_models
from cohortrisk.study.designs import Role, having
from cohortrisk.study.variables import Derived, with_derived

_OUTCOME = [columns.TIME, columns.STATUS]


class Fitting(Settings):
    """All that one model's fits depend on."""

    name: str
    model: AnyModel
    variables: dict[str, Derived]
    sources: dict[str, str]
    unmapped: list[str]
    imputation: Imputation
    chart: RiskChart | None
    horizon: float
    seed: int
    min_cell: int
    outcome: str
    source: str
    replicates: list[int] = []

    def read(self, file: Path) -> pd.DataFrame:
        """The records, with only the columns that this model reads."""
        wanted = {columns.COHORT, columns.PERSON, columns.WEIGHT, columns.CLUSTER, columns.STRATUM, *_OUTCOME}
        wanted.update(self.model.inputs(), self.imputation.inputs(), *(v.inputs for v in self.variables.values()))
        table = pq.ParquetFile(file)
        stored = [name for name in table.schema_arrow.names if name in wanted]
        records = with_derived(table.read(stored).to_pandas(), self.variables)
        if not self.unmapped:
            check_models(records, {self.name: self.model}, self.horizon, self.sources)
        return records

    def on_fold(self, records: pd.DataFrame, roles: pd.Series, threads: int) -> Result:
        to_score = records[having(roles, Role.SCORED if self.model.learns else Role.SCORED | Role.REPORTED)]
        tune = records[having(roles, Role.TUNE)]
        task = self.task(records[having(roles, Role.TRAIN)], to_score)
        return self._run(replace(task, tune=tune if len(tune) else None, threads=threads), to_score)

    def on_resample(self, records: pd.DataFrame, copies: np.ndarray) -> np.ndarray:
        """Everyone's risk from a fit to a bootstrap sample, which holds each record `copies` times."""
        sample = records.iloc[np.repeat(np.arange(len(records)), copies)]
        task = replace(self.task(sample, records), with_tables=False)
        return self._run(task, records).predictions["risk"].to_numpy()

    def task(self, train: pd.DataFrame, to_score: pd.DataFrame) -> Task:
        return Task(
            train=train,
            tune=None,
            scored_outcomes=to_score[_OUTCOME] if self.model.reads_scored_outcomes else None,
            horizon=self.horizon,
            seed=self.seed,
            imputation=self.imputation,
            chart=self.chart,
            min_cell=self.min_cell,
            outcome=self.outcome,
            source=self.source,
        )

    def _run(self, task: Task, to_score: pd.DataFrame) -> Result:
        if self.unmapped:
            unscored = pd.DataFrame({"risk": np.nan, "imputed": False, "out_of_range": False}, index=to_score.index)
            note = f"Nobody is scored, because no mapping gives {', '.join(self.unmapped)}."
            return Result(unscored, {}, [note], None)
        try:
            return fit_and_predict(self.model, task, to_score.drop(columns=_OUTCOME))
        except InputError as error:
            raise InputError(*(f"models > {self.name}: {problem}" for problem in error.problems)) from None
