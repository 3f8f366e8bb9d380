"""Link each table's rows to the cohort's people, refusing a join that multiplies or loses them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cohortrisk.cohorts.problems import ProblemList
from cohortrisk.cohorts.table_settings import Table
from cohortrisk.cohorts.tables import Loaded, refuse_rounded
from cohortrisk.errors import InputError
from cohortrisk.files.column import Column, rows_have


def _positions(texts: pa.Array, among: pa.Array) -> np.ndarray:
    return pc.index_in(texts, among, skip_nulls=True).fill_null(-1).to_numpy()


def _loosely(ids: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(pc.utf8_lower(ids), r"^0+|\.0+$", "")


def _rows_by_position(loaded: Loaded, positions: np.ndarray, size: int, remedy: str) -> np.ndarray:
    rows = np.flatnonzero(positions >= 0)
    found = np.full(size, -1, np.int32)
    found[positions[rows]] = rows
    if repeats := len(rows) - (found >= 0).sum():
        raise InputError(f"{loaded.ids.source}: {rows_have(repeats)} the ID of another row. {remedy}")
    return found


def link_people(name: str, table: Table, loaded: Loaded, first: Loaded, findings: ProblemList) -> np.ndarray:
    """Each row's person (-1 if not in the cohort) or, with one row per person, each person's row."""
    people, _ = first.people
    ids = loaded.ids
    person_of_value = _positions(ids.values.texts, people)
    if ids.values.is_text and not first.ids.values.is_text:  # SAS's numbers have no zeros to tell apart.
        person_of_value = _positions(_loosely(ids.values.texts), _loosely(people))
    is_stranger = (person_of_value < 0) & (ids.counts > 0)
    strangers = ids.counts[is_stranger].sum()
    if strangers:
        _check_spelling(ids, is_stranger, people, person_of_value[ids.counts > 0], first.source)
    findings.count(None, name, "Rows left out: not about anyone in the cohort", strangers)
    person = person_of_value[ids.codes]
    if table.rows == "many":
        return person

    remedy = "Joining it would multiply people. Remove the repeats, or say `rows: many` and choose with `take`."
    rows = _rows_by_position(loaded, person, len(people), remedy)
    absent = (rows < 0).sum()
    findings.count(None, name, "People with no row, whose values from it are missing", absent)
    if not table.partial and (absent or strangers):
        findings.problems.append(
            f"{ids.source}: the join loses people. Of those in {first.source}, it lacks {absent:,}; and "
            f"{rows_have(strangers)} an ID that is not there. If that is expected, say `partial: true`."
        )
    return rows


def _check_spelling(ids: Column, is_stranger: np.ndarray, people: pa.Array, found: np.ndarray, other: str) -> None:
    """IDs that fail to match only for how they are written would silently lose rows."""
    is_respelled = is_stranger & (_positions(_loosely(ids.values.texts), _loosely(people)) >= 0)
    ids.refuse(
        is_respelled,
        f"an ID that matches one in {other} but for leading zeros, letter case or a trailing .0",
        "Export the IDs of both files as text, written alike.",
    )
    if (found < 0).all():
        ids.refuse(is_stranger, f"an ID, and none of them is in {other}", "Check `id` in both tables.")


def link_codes(name: str, loaded: Loaded, described: Column, findings: ProblemList) -> np.ndarray:
    """For each value of the described column, its row in the list of codes."""
    codes, position = loaded.people
    rows = _rows_by_position(loaded, position, len(codes), "A list of codes has each code once.")
    linked = np.append(rows, -1)[_positions(described.values.texts, codes)]
    if not described.counts[linked >= 0].any():
        linked = np.append(rows, -1)[_positions(described.unpadded_texts(), codes)]
    if described.counts[linked < 0].any():
        refuse_rounded(described)
    findings.count(None, name, "Rows whose code is not in this list", described.counts[linked < 0].sum())
    return linked
