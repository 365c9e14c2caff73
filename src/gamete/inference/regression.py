"""The conjugate update of a normal regression, on the leading `size` rows of scratch arrays."""

import math

import numpy as np

from gamete.core.jit import inner


@inner
def factorise(precision: np.ndarray, size: int) -> bool:
    """Overwrite the lower triangle with its Cholesky factor. False if not positive definite."""
    for row in range(size):
        for column in range(row + 1):
            value = precision[row, column]
            for k in range(column):
                value -= precision[row, k] * precision[column, k]
            if column < row:
                precision[row, column] = value / precision[column, column]
            elif value > 0:
                precision[row, row] = math.sqrt(value)
            else:
                return False
    return True


@inner
def solve_lower(factor: np.ndarray, vector: np.ndarray, size: int) -> None:
    for row in range(size):
        value = vector[row]
        for k in range(row):
            value -= factor[row, k] * vector[k]
        vector[row] = value / factor[row, row]


@inner
def solve_upper(factor: np.ndarray, vector: np.ndarray, size: int) -> None:
    for row in range(size - 1, -1, -1):
        vector[row] /= factor[row, row]
        for k in range(row):
            vector[k] -= factor[row, k] * vector[row]


@inner
def draw_coefficients(
    rng: np.random.Generator, factor: np.ndarray, linear: np.ndarray, size: int
) -> None:
    """Replace b, in `linear`, by a draw from N(inverse(P) b, inverse(P)), given P's factor."""
    solve_lower(factor, linear, size)
    for row in range(size):
        linear[row] += rng.standard_normal()
    solve_upper(factor, linear, size)


@inner
def log_normal_density(factor: np.ndarray, mean: np.ndarray, point: np.ndarray, size: int) -> float:
    """The log density at `point` for the precision with this factor, without the power of 2 pi."""
    total = 0.0
    for column in range(size):
        whitened = 0.0
        for row in range(column, size):
            whitened += factor[row, column] * (point[row] - mean[row])
        total += math.log(factor[column, column]) - 0.5 * whitened * whitened
    return total


@inner
def draw_variance(rng: np.random.Generator, freedom: float, sum_of_squares: float) -> float:
    """A scaled inverse chi-squared draw; both arguments include the prior's share."""
    return sum_of_squares / (2 * rng.standard_gamma(freedom / 2))
