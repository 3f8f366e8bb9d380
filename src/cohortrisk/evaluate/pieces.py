"""Pieces of an evaluation that need nothing of each other, so that they can be estimated in turn or by several jobs."""

import pickle
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from cohortrisk.evaluate.cells import Cell, digest

# In a larger cell, models take turns. That is slower, and bounds the memory.
_MOST_ROWS_WITH_ALL_MODELS = 5_000_000


def split(cells: Sequence[Cell], jobs: int) -> dict[Cell, Cell]:
    """Each piece, with its cell. A large cell has one for each model and pair, so that jobs can share it."""
    most_rows = min(sum(cell.rows.size for cell in cells) / jobs, _MOST_ROWS_WITH_ALL_MODELS)
    whole_of: dict[Cell, Cell] = {}
    for cell in cells:
        parts = [cell.subjects] if cell.rows.size <= most_rows else [dict([item]) for item in cell.subjects.items()]
        whole_of |= {replace(cell, subjects=subjects, estimates={}, tables={}): cell for subjects in parts}
    return whole_of


def join(whole_of: Mapping[Cell, Cell]) -> None:
    for piece, cell in whole_of.items():
        cell.estimates |= piece.estimates
        cell.tables |= piece.tables
        cell.weakness = piece.weakness


def share_of(pieces: Iterable[Cell], number: int, jobs: int) -> Iterator[Cell]:
    """The largest piece goes first, each to the job with the least work so far."""
    work = np.zeros(jobs)
    for piece in sorted(pieces, key=lambda piece: -piece.work):
        work[job := work.argmin()] += piece.work
        if job + 1 == number:
            yield piece


def store(pieces: Iterable[Cell], folder: Path, run: str) -> None:
    folder.mkdir(exist_ok=True)
    results = {_name(piece): (piece.estimates, piece.tables, piece.weakness) for piece in pieces}
    (folder / f"{run}.pickle").write_bytes(pickle.dumps(results))


def read(pieces: Iterable[Cell], folders: Sequence[Path], run: str) -> None:
    stored: dict[object, Any] = {}
    for folder in folders:
        stored |= pickle.loads((folder / f"{run}.pickle").read_bytes())
    for piece in pieces:
        piece.estimates, piece.tables, piece.weakness = stored[_name(piece)]


def _name(piece: Cell) -> tuple[object, ...]:
    """By content, so that one group's estimates cannot be taken for another's."""
    return digest(piece.rows), piece.is_brief, *piece.subjects.items()
