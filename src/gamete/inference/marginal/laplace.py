"""Laplace's approximation on the free scale, and the climb to a maximum that BIC needs too."""

import math

import numpy as np

from gamete.inference.marginal.estimate import Estimate, Fit, UnavailableError
from gamete.inference.samplers.axes import Height, curvature
from gamete.inference.samplers.state import LIKELIHOOD, log_posterior

_MOST_PARAMETERS = 50
# In posterior standard deviations.
_SLOPE_STEP, _CURVATURE_STEP = 1e-4, 1e-2


def laplace(fit: Fit) -> Estimate:
    height, mode = _climb(fit, log_posterior)
    bends = curvature(lambda offsets: height(mode + offsets), len(mode), _CURVATURE_STEP)
    if not np.isfinite(bends).all() or (sizes := np.linalg.eigvalsh(bends)).min() < 1e-4:
        raise UnavailableError("The posterior has no smooth peak.")
    volume = np.log(np.diag(fit.student.factor) * np.sqrt(2 * math.pi / sizes)).sum()
    return Estimate(float(height(mode[None])[0] + volume), None)


def maximum_log_likelihood(fit: Fit) -> float:
    """The peak nearest to the best draw."""
    height, peak = _climb(fit, lambda parts: parts[:, LIKELIHOOD])
    return max(float(height(peak[None])[0]), float(fit.parts[..., LIKELIHOOD].max()))


def _climb(fit: Fit, of_parts: Height) -> tuple[Height, np.ndarray]:
    """The function and its peak, in coordinates where the posterior is about standard."""
    from scipy.optimize import minimize

    size = fit.slot.model.size
    if fit.slot.model.whole.any():
        raise UnavailableError("It needs continuous parameters.")
    if size > _MOST_PARAMETERS:
        raise UnavailableError(f"It takes at most {_MOST_PARAMETERS} parameters.")
    origin, axes = fit.walker.to_free(fit.best)[0], fit.student.factor
    steps = _SLOPE_STEP * np.vstack([np.zeros(size), np.eye(size), -np.eye(size)])

    def height(points: np.ndarray) -> np.ndarray:
        return of_parts(fit.walker.weigh(origin + points @ axes.T))

    def depth_and_slope(point: np.ndarray) -> tuple[float, np.ndarray]:
        here, ahead, behind = np.split(height(point + steps), [1, 1 + size])
        slope = np.nan_to_num((behind - ahead) / (2 * _SLOPE_STEP), posinf=0, neginf=0)
        return min(-here[0], 1e300), slope

    with np.errstate(all="ignore"):
        options = {"maxiter": 100, "gtol": 1e-4}
        return height, minimize(depth_and_slope, np.zeros(size), jac=True, options=options).x
