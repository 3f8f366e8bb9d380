"""The columns that a chain's regressions read. They are laid out once, and a draw changes only its own cells."""

from collections.abc import Mapping, Sequence

import numpy as np


class Regressors:
    """`values` is by copy, row and column: ones, the `shared` terms, and then a block for each variable.

    A block is the variable's `coded` columns, and those again times each of its `factors`, which are by row.
    """

    def __init__(
        self,
        shared: np.ndarray,
        coded: Mapping[str, np.ndarray],
        factors: Mapping[str, Sequence[np.ndarray]],
        copies: int,
    ) -> None:
        self._factors, self.blocks, end = factors, dict[str, slice](), 1 + shared.shape[1]
        blocks = {name: self._block(name, slice(None), own) for name, own in coded.items()}
        for name, block in blocks.items():
            self.blocks[name] = slice(end, end + block.shape[1])
            end += block.shape[1]
        self.values = np.tile(np.column_stack([np.ones(len(shared)), shared, *blocks.values()]), (copies, 1, 1))

    def put(self, name: str, rows: np.ndarray, coded: np.ndarray) -> None:
        self.values[:, rows, self.blocks[name]] = self._block(name, rows, coded)

    def _block(self, name: str, rows: np.ndarray | slice, coded: np.ndarray) -> np.ndarray:
        return np.concatenate([coded, *(coded * factor[rows, None] for factor in self._factors[name])], axis=-1)

    def times(self, slopes: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """By copy, row and regression, for slopes by copy, column and regression."""
        return self.values.take(rows, axis=1) @ slopes


class Weighted:
    """The one copy that a sweep learns from, with that sweep's weights."""

    def __init__(self, regressors: Regressors, weight: np.ndarray) -> None:
        self._regressors, self.weight = regressors, weight
        (self.values,), self.blocks = regressors.values, regressors.blocks
        self._products: np.ndarray | None = None

    def put(self, name: str, rows: np.ndarray, coded: np.ndarray) -> None:
        unchanged = None if self._products is None else self.products_without(rows)
        self._regressors.put(name, rows, coded)
        if unchanged is not None:
            self._products = unchanged + self._products_of(rows)

    def products_without(self, rows: np.ndarray) -> np.ndarray:
        """The columns' cross-products in the other rows. One pass over all rows serves every linear regression."""
        if self._products is None:
            self._products = self._products_of(slice(None))
        return self._products - self._products_of(rows)

    def _products_of(self, rows: np.ndarray | slice) -> np.ndarray:
        scaled = self.values[rows] * np.sqrt(self.weight[rows, None])
        return scaled.T @ scaled

    def others(self, name: str) -> np.ndarray:
        """The columns that may predict this variable, with the ones first."""
        return np.delete(np.arange(self.values.shape[1]), self.blocks[name])

    def of_others(self, name: str, rows: np.ndarray) -> np.ndarray:
        """Those columns in some rows, without the ones."""
        own = self.blocks[name]
        return np.hstack([self.values[rows, 1 : own.start], self.values[rows, own.stop :]])
