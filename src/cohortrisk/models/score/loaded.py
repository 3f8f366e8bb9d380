"""`cohortrisk.load_model`: an equation or a saved model, for scoring data frames."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from cohortrisk.files.sheet import Sheet
from cohortrisk.models.equations.format import Equation, load_equation
from cohortrisk.models.score import score_sheet


@dataclass(frozen=True)
class LoadedModel:
    equation: Equation

    def predict(self, frame: pd.DataFrame, **options: Any) -> pd.Series:
        """Each row's risk, or NaN where `cohortrisk score` gives none. The options are `score_sheet`'s."""
        scores = score_sheet(self.equation, as_sheet(frame), Path("The data frame"), **options)
        return pd.Series(scores.risks["risk"], frame.index, name="risk")


def load_model(name_or_path: str | Path) -> LoadedModel:
    return LoadedModel(load_equation(str(name_or_path)))


def as_sheet(frame: pd.DataFrame) -> Sheet:
    columns = {str(name): _as_array(column) for name, column in frame.items()}
    return Sheet(list(columns), columns)


def _as_array(column: pd.Series) -> pa.Array:
    return pa.array(column if column.dtype.kind in "biuf" else column.astype("string"), from_pandas=True)
