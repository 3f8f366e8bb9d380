"""Published tables as files that R, SAS and Excel all read safely."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from cohortrisk.files.schemas import TEXT

# Excel runs a cell that starts like a formula, unless an apostrophe comes first. A number is safe.
_FORMULA = r"(?!-[\d.]+$)'*\s*[=+\-@]"
_BREAKS = re.compile(r"[\x00-\x1f\x7f\x85\u2028\u2029]+")


def on_one_line(text: str) -> str:
    return _BREAKS.sub(" ", text)


def write_tsv(table: pd.DataFrame, path: Path) -> None:
    cells = [_as_text(column) for _, column in table.items()]
    lines = ["\t".join(map(_cell, table.columns)), *map("\t".join, zip(*cells, strict=True)), ""]
    path.write_text("\n".join(lines), encoding="utf-8", newline="")


def read_tsv(path: Path) -> pd.DataFrame:
    """A published table, with "" for empty text and NaN for an empty number."""
    table = pd.read_csv(path, sep="\t", dtype=dict.fromkeys(TEXT, str), keep_default_na=False, na_values=[""])
    for name, column in table.items():
        if name in TEXT or (column.dtype == object and len(column)):
            original = {text: re.sub(f"^'(?={_FORMULA})", "", str(text)) for text in column.dropna().unique()}
            table[name] = column.map(original).astype(object).where(column.notna(), "")
        elif column.dtype != bool:
            table[name] = column.astype(float)
    return table


def _as_text(column: pd.Series) -> list[str]:
    codes, values = pd.factorize(column.to_numpy())
    if values.dtype == float:
        # As `_cell` writes them, in one call.
        texts = (("%.10g " * len(values)) % tuple((values + 0.0).tolist())).split()
    else:
        texts = list(map(_cell, values.tolist()))
    return np.array([*texts, ""], dtype=object)[codes].tolist()


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value + 0.0:.10g}"  # Adding zero turns -0 into 0.
    if not isinstance(value, str):
        return str(value)
    text = on_one_line(value)
    text = f"'{text}" if re.match(_FORMULA, text) else text
    return '"' + text.replace('"', '""') + '"' if '"' in text else text
