"""Projection onto a cone, by non-negative least squares whose answer is checked."""

import numpy as np

_TRIES = 20
_ROUNDING = 1e-9


class UndecidedError(Exception):
    """The problem is too large, or rounding stopped the search."""


def project(target: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The nearest point with `bounds @ point <= 0`, and which of the bounds hold it there."""
    from scipy.optimize import nnls

    rng, slack = np.random.default_rng(0), _ROUNDING * max(1.0, float(np.abs(target).max()))
    for _ in range(_TRIES):
        # Among ties SciPy's solver can silently go wrong. Rescaling the bounds breaks the ties.
        scaled = bounds * rng.uniform(1, 2, (len(bounds), 1))
        try:
            weights = nnls(scaled.T, target, maxiter=30 * len(bounds))[0]
        except RuntimeError:
            continue
        point = target - weights @ scaled
        excess = bounds @ point
        if excess.max() <= slack and (weights * np.abs(excess)).max() <= slack:
            return point, weights > 0
    raise UndecidedError
