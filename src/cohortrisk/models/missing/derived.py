"""Variables are imputed, and what a study derives from them is worked out afterwards, in each copy."""

from collections.abc import Iterable, Mapping
from typing import Protocol

import numpy as np
import pandas as pd

from cohortrisk.columns import copies_of, packed
from cohortrisk.models.missing.copies import has_copies, in_batches


class Derivation(Protocol):
    @property
    def inputs(self) -> tuple[str, ...]: ...

    @property
    def required(self) -> tuple[str, ...]:
        """The inputs without which it is missing. None, if it deals with missing values itself."""

    def column(self, records: pd.DataFrame) -> pd.Series: ...


def sources_of(names: Iterable[str], derived: Mapping[str, Derivation]) -> list[str]:
    """The variables to impute for these to be known."""
    found: list[str] = []
    for name in names:
        found += sources_of(derived[name].required, derived) if name in derived and derived[name].required else [name]
    return list(dict.fromkeys(found))


def derived_for(names: Iterable[str], derived: Mapping[str, Derivation]) -> dict[str, Derivation]:
    """Those between these variables and their sources, in order."""
    wanted = set(names)
    for name in reversed(list(derived)):
        wanted.update(derived[name].required if name in wanted else ())
    return {name: derivation for name, derivation in derived.items() if name in wanted and derivation.required}


def derived_again(rows: pd.DataFrame, derived: Mapping[str, Derivation]) -> pd.DataFrame:
    for name, derivation in derived.items():
        rows = rows.assign(**{name: derivation.column(rows)})
    return rows


def with_derived_copies(rows: pd.DataFrame, derived: Mapping[str, Derivation]) -> pd.DataFrame:
    for name, derivation in derived.items():
        if any(copies_of(source) in rows for source in derivation.required):
            at = np.flatnonzero(rows[name].isna() & has_copies(rows))
            if len(at):
                values = np.concatenate([derivation.column(batch).to_numpy() for batch in in_batches(rows.iloc[at])])
                rows = rows.assign(**{copies_of(name): packed(values.reshape(-1, len(at)), at, len(rows))})
    return rows
