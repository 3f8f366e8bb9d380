"""Pieces of an evaluation that need nothing of each other, so that they can be estimated in turn or by several jobs."""

import pickle
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from cohortrisk.evaluate.cells import Cell, digest


def pieces_of(cell: Cell, most_rows: float) -> list[Cell]:
    """A larger cell has a piece for each model and pair. They share less work, but are not in memory together."""
    if cell.rows.size <= most_rows:
        return [replace(cell, estimates={}, tables={})]
    return [replace(cell, subjects=dict([one]), estimates={}, tables={}) for one in cell.subjects.items()]


def join(cell: Cell, pieces: Sequence[Cell]) -> None:
    for piece in pieces:
        cell.estimates |= piece.estimates
        cell.tables |= piece.tables
        cell.weakness = piece.weakness


@dataclass(frozen=True)
class Scatter:
    """One of several jobs: it estimates its share of the pieces, and stores them."""

    number: int
    """From 1."""
    jobs: int
    folder: Path

    def own(self, pieces: Sequence[Cell]) -> Iterator[Cell]:
        """The largest piece goes first, each to the job with the least work so far."""
        work = np.zeros(self.jobs)
        for piece in sorted(pieces, key=lambda piece: -piece.work):
            work[job := work.argmin()] += piece.work
            if job + 1 == self.number:
                yield piece

    def store(self, pieces: Sequence[Cell], horizon: float) -> None:
        self.folder.mkdir(exist_ok=True)
        found = {_name(piece): (piece.estimates, piece.tables, piece.weakness) for piece in pieces}
        _file(self.folder, horizon).write_bytes(pickle.dumps(found))


@dataclass(frozen=True)
class Gather:
    """The job that makes the tables from what the others stored."""

    folders: Sequence[Path]

    @property
    def jobs(self) -> int:
        return len(self.folders)

    def fill(self, pieces: Sequence[Cell], horizon: float) -> None:
        stored: dict[object, Any] = {}
        for folder in self.folders:
            stored |= pickle.loads(_file(folder, horizon).read_bytes())
        for piece in pieces:
            piece.estimates, piece.tables, piece.weakness = stored[_name(piece)]


def _name(piece: Cell) -> tuple[object, ...]:
    """By content, so that one group's estimates cannot be taken for another's."""
    return digest(piece.rows), piece.is_brief, *piece.subjects.items()


def _file(folder: Path, horizon: float) -> Path:
    return folder / f"{horizon}.pickle"
