"""The multivariate t that stands in for a posterior: proposal, pseudo-prior and reference."""

import math
from typing import NamedTuple

import numpy as np

from gamete.core.jit import inner, kernel
from gamete.inference.regression import solve_lower

# More than the dimensions. With fewer, its radius would vary far more than a posterior's does.
_SPARE_FREEDOM = 5


class Student(NamedTuple):
    centre: np.ndarray
    factor: np.ndarray  # Cholesky's, of the scale matrix

    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        points = np.empty((count, len(self.centre)))
        _draw_all(rng, self.centre, self.factor, points)
        return points

    def log_density(self, points: np.ndarray) -> np.ndarray:
        rows = np.array(points, float, order="C").reshape(-1, len(self.centre))
        densities = np.empty(len(rows))
        _weigh_all(self.centre, self.factor, rows, densities)
        return densities.reshape(points.shape[:-1])


def fit_student(points: np.ndarray) -> Student | None:
    """With the moments of `points` [..., dimension]. None unless they vary in every direction."""
    rows = points.reshape(-1, points.shape[-1])
    try:
        factor = np.linalg.cholesky(np.atleast_2d(np.cov(rows.T)))
    except np.linalg.LinAlgError:
        return None
    return Student(rows.mean(axis=0), factor) if np.isfinite(factor).all() else None


@inner
def log_student(centre: np.ndarray, factor: np.ndarray, point: np.ndarray, size: int) -> float:
    """Overwrites `point`."""
    freedom, squares = float(size + _SPARE_FREEDOM), 0.0
    total = math.lgamma((freedom + size) / 2) - math.lgamma(freedom / 2)
    for i in range(size):
        point[i] -= centre[i]
    solve_lower(factor, point, size)
    for i in range(size):
        squares += point[i] * point[i]
        total -= math.log(factor[i, i])
    tail = (freedom + size) * math.log1p(squares / freedom)
    return total - (size * math.log(freedom * math.pi) + tail) / 2


@inner
def draw_normal(
    rng: np.random.Generator,
    centre: np.ndarray,
    factor: np.ndarray,
    scale: float,
    out: np.ndarray,
    size: int,
) -> None:
    for i in range(size):
        out[i] = centre[i]
    for k in range(size):
        normal = scale * rng.standard_normal()
        for i in range(k, size):
            out[i] += factor[i, k] * normal


@inner
def draw_student(
    rng: np.random.Generator, centre: np.ndarray, factor: np.ndarray, out: np.ndarray, size: int
) -> None:
    shape = (size + _SPARE_FREEDOM) / 2
    draw_normal(rng, centre, factor, math.sqrt(shape / rng.standard_gamma(shape)), out, size)


@kernel
def _draw_all(
    rng: np.random.Generator, centre: np.ndarray, factor: np.ndarray, points: np.ndarray
) -> None:
    for row in range(len(points)):
        draw_student(rng, centre, factor, points[row], len(centre))


@kernel
def _weigh_all(centre: np.ndarray, factor: np.ndarray, points: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(points)):
        out[row] = log_student(centre, factor, points[row], len(centre))
