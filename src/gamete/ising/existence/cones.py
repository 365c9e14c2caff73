"""Projection onto a cone, by non-negative least squares whose answer is checked."""

import contextlib
from collections.abc import Iterator

import numpy as np

_QUICK_TRIES = 3
_ROUNDING = 1e-9
_LARGEST_WEIGHT = 1e6  # a larger one has magnified rounding


class UndecidedError(Exception):
    """The problem is too large, or rounding stopped the search."""


def project(target: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The nearest point with `bounds @ point <= 0`, and which of the bounds hold it there."""
    scale = max(1.0, float(np.abs(target).max()))
    for weights in _attempts(target, bounds):
        point = target - weights @ bounds
        error = max((bounds @ point).max(), abs(point @ (target - point)) / scale)
        if error <= _ROUNDING * scale and weights.max() <= _LARGEST_WEIGHT:
            return point, weights > 0
    raise UndecidedError


def _attempts(target: np.ndarray, bounds: np.ndarray) -> Iterator[np.ndarray]:
    """Among ties SciPy's quick solver can silently go wrong. Rescaling the bounds breaks most."""
    from scipy.optimize import lsq_linear, nnls

    for scales in np.random.default_rng(0).uniform(1, 2, (_QUICK_TRIES, len(bounds))):
        with contextlib.suppress(RuntimeError):
            yield scales * nnls(bounds.T * scales, target, maxiter=30 * len(bounds))[0]
    yield lsq_linear(bounds.T, target, (0, np.inf), method="bvls", tol=1e-12).x
