"""Least squares for many small regressions at once. Individuals are the last axis."""

from collections.abc import Callable, Sequence

import numpy as np

_LEAST_SPREAD = 1e-9  # what is left of a column of order one, below which it adds nothing
_NEARLY_ALL = 1 - 1e-14


def orthonormalise(columns: np.ndarray, null: np.ndarray | None = None) -> np.ndarray:
    """Gram-Schmidt in place along the first axis, after removing the orthonormal rows of `null`.

    A column that follows from the earlier ones becomes zero.
    """
    if null is not None:
        columns -= columns @ null.T @ null
    least = _LEAST_SPREAD * np.sqrt(columns.shape[-1])
    for index, column in enumerate(columns):
        for earlier in columns[:index]:
            column -= np.vecdot(column, earlier)[..., None] * earlier
        length = np.sqrt(np.vecdot(column, column))[..., None]
        column *= (length > least) / np.maximum(length, least)
    return columns


def span_basis(columns: np.ndarray) -> np.ndarray:
    """Orthonormal rows with the span of these."""
    basis = orthonormalise(np.array(columns, float))
    return basis[basis.any(axis=1)]


class Factor:
    """The Cholesky factors of a field of Gram matrices, each entry an array over the field."""

    def __init__(self, gram: Callable[[int, int], np.ndarray], size: int, least: float) -> None:
        """`gram(i, j)` is asked for j <= i. A column whose pivot is below `least` is left out."""
        self._rows: list[list[np.ndarray]] = []
        self._scales: list[np.ndarray] = []
        for i in range(size):
            row = self.solve([gram(i, j) for j in range(i)])
            pivot = gram(i, i) - sum(entry * entry for entry in row)
            self._rows.append(row)
            self._scales.append((pivot > least) / np.sqrt(np.maximum(pivot, least)))

    def is_whole(self) -> np.ndarray:
        """Where no column is left out."""
        return np.all(self._scales, axis=0)

    def solve(self, products: Sequence[np.ndarray]) -> list[np.ndarray]:
        """From a vector's products with the first columns, those with their orthonormal basis."""
        solved: list[np.ndarray] = []
        for product, row, scale in zip(products, self._rows, self._scales, strict=False):
            for entry, earlier in zip(row, solved, strict=True):
                product = product - entry * earlier
            solved.append(product * scale)
        return solved


def sum_of_squares(parts: Sequence[np.ndarray]) -> np.ndarray:
    total = parts[0] * parts[0]
    for part in parts[1:]:
        total += part * part
    return total


def to_lod(explained: np.ndarray, individuals: np.ndarray | int) -> np.ndarray:
    """The LOD of a normal regression that explains this share of what the null model leaves."""
    return np.log1p(-np.minimum(explained, _NEARLY_ALL)) * (individuals / (-2 * np.log(10)))
