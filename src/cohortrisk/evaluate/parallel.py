"""Share the threads among pieces of work of very different sizes."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

# Larger pieces would multiply the memory.
_MOST_ROWS_SIDE_BY_SIDE = 100_000

Piece = TypeVar("Piece")
Result = TypeVar("Result")


def in_parallel(
    function: Callable[[Piece, int], Result], rows: Mapping[Piece, int], threads: int
) -> Iterator[tuple[Piece, Result]]:
    """Each piece in `rows`, the largest first, with `function(piece, its threads)`.

    A large piece has all the threads. Small ones run side by side, so that one's Python overlaps another's kernels.
    """
    most = min(_MOST_ROWS_SIDE_BY_SIDE, sum(rows.values()) / threads)
    pieces = sorted(rows, key=lambda piece: -rows[piece])

    def run(piece: Piece, threads: int = 1) -> tuple[Piece, Result]:
        with np.errstate(all="ignore"):  # Each thread has settings of its own.
            return piece, function(piece, threads)

    yield from (run(piece, threads) for piece in pieces if rows[piece] > most)
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(run, [piece for piece in pieces if rows[piece] <= most])
