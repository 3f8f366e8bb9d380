"""However imputed copies were saved, they give the table that mice's long form does."""

import numpy as np
import pandas as pd
import pytest

from cohortrisk.cohorts.harmonize import harmonize
from cohortrisk.cohorts.mapping import Mapping
from cohortrisk.errors import InputError


def copies():
    """The original and three copies, with two exams a person."""
    random = np.random.default_rng(0)
    whole = pd.DataFrame({"pid": np.arange(40) // 2, "visit": [1, 2] * 20, "age": random.integers(40, 80, 40)})
    original = whole.assign(chol=np.where(np.arange(40) % 3, random.integers(150, 260, 40), np.nan))
    return [original, *(original.fillna(180 + number) for number in (1, 2, 3))]


def stacked(column, tables, first=0):
    return pd.concat(table.assign(**{column: number}) for number, table in enumerate(tables, first))


def read(folder, files, column):
    for name, table in files.items():
        if name.endswith(".dta"):
            table.to_stata(folder / name, write_index=False)
        else:
            table.to_csv(folder / name, index=False)
    pd.DataFrame({"pid": range(20), "died": [0, 1] * 10}).to_csv(folder / "ends.csv", index=False)
    tables = {"exams": {"file": [str(folder / name) for name in files]}, "ends": {"file": str(folder / "ends.csv")}}
    variables = {"age": "exams.age", "total_cholesterol": "exams.chol"}
    mapping = {"tables": tables, "id": "pid", "exam": "exams.visit", "variables": variables, "copies": column}
    table = harmonize(Mapping.model_validate(mapping | {"outcomes": {"death": {"status": "ends.died"}}})).table
    return table.astype(object).map(lambda value: tuple(value) if isinstance(value, np.ndarray) else value)


def mlong():
    original, *others = copies()
    return stacked("_mi_m", [original, *(one[original.chol.isna()] for one in others)])


def wide():
    original, *others = copies()
    return original.assign(_mi_miss=original.chol.isna() * 1, **{f"_{n}_chol": c.chol for n, c in enumerate(others, 1)})


STYLES = {
    "mlong": lambda: ({"a.dta": mlong()}, "_mi_m"),
    "mlong, sorted by person": lambda: ({"a.csv": mlong().sort_values("pid")}, "_mi_m"),
    "flong": lambda: ({"a.dta": stacked("_mi_m", copies())}, "_mi_m"),
    "wide": lambda: ({"a.dta": wide()}, "_mi_miss"),
    "wide, as text": lambda: ({"a.csv": wide()}, "_mi_miss"),
    "flongsep": lambda: ({f"_{n}_a1.dta" if n else "a1.dta": one for n, one in enumerate(copies())}, "_file"),
    "a file each": lambda: ({f"wave2_{n}.csv": one for n, one in enumerate(copies()[1:], 1)}, "_file"),
    "SAS": lambda: ({"a.csv": stacked("_Imputation_", copies()[1:], 1)}, "_Imputation_"),
}


@pytest.mark.parametrize("style", STYLES)
def test_each_style_gives_the_same_table(tmp_path, style):
    expected = read(tmp_path, {"mice.csv": stacked(".imp", copies())}, ".imp")
    assert expected["_copies:total_cholesterol"].dropna().tolist() == [(181, 182, 183)] * 14
    pd.testing.assert_frame_equal(read(tmp_path, *STYLES[style]()), expected)


def test_a_copy_that_is_cut_short_is_refused(tmp_path):
    with pytest.raises(InputError, match="Copy 3 and the first do not hold the same people"):
        read(tmp_path, {"a.csv": mlong()[:-2]}, "_mi_m")


def test_the_wrong_column_of_statas_leads_to_the_right_one(tmp_path):
    with pytest.raises(InputError, match="say `copies: _mi_m`"):
        read(tmp_path, {"a.csv": mlong().assign(_mi_miss=0)}, "_mi_miss")
    with pytest.raises(InputError, match=r"no column '_mi_m'.*_mi_miss"):
        read(tmp_path, {"a.csv": wide()}, "_mi_m")
