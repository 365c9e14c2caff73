"""The axes of an adaptive step: the Cholesky factor of a guess at the posterior's covariance."""

from collections.abc import Callable

import numpy as np

Height = Callable[[np.ndarray], np.ndarray]  # a log density at points [point, dimension]

_LEAST_CURVATURE = 1e-8  # of the largest


def curvature(height: Height, size: int, step: float) -> np.ndarray:
    """Minus the second derivatives at the origin, by central differences."""
    steps, (rows, columns) = step * np.eye(size), np.tril_indices(size)
    lower = np.zeros((size, size))
    with np.errstate(all="ignore"):
        for one, other in ((1, 1), (1, -1), (-1, 1), (-1, -1)):
            corners = height(one * steps[rows] + other * steps[columns])
            lower[rows, columns] -= one * other * corners / (2 * step) ** 2
        return lower + np.tril(lower, -1).T


def axes_from_curvature(height: Height, size: int) -> np.ndarray | None:
    """In the coordinates of `height`. It shows a ridge long before a chain has crept along it."""
    bends = curvature(height, size, 0.5)
    if not np.isfinite(bends).all() or not bends.any():
        return None
    sizes, directions = np.linalg.eigh(bends)
    sizes = np.maximum(np.abs(sizes), _LEAST_CURVATURE * np.abs(sizes).max())
    return np.linalg.cholesky(directions / sizes @ directions.T)


def axes_from_draws(axes: np.ndarray, scatter: np.ndarray, count: float) -> np.ndarray | None:
    """Shrunk towards the old axes, not the parameters' own, so that a ridge can be very thin."""
    with np.errstate(all="ignore"):
        half = np.linalg.solve(axes, scatter + np.tril(scatter, -1).T)
        seen = np.linalg.solve(axes, half.T) / (count - 1)
    if not np.isfinite(seen).all() or not (np.diag(seen) > 0).all():
        return None
    trust = count / (count + 2 * len(axes))
    return axes @ np.linalg.cholesky(trust * seen + (1 - trust) * np.diag(np.diag(seen)))
