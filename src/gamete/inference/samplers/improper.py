"""Which priors have no finite integral."""

import numpy as np

from gamete.inference.samplers.model import Model


def flat_priors(model: Model, theta: np.ndarray) -> list[str]:
    """The parameters declared flat, and those whose prior does not fall away from `theta`."""
    declared = set(model.places(model.flat).tolist())
    return [
        name for i, name in enumerate(model.names) if i in declared or _is_flat(model, theta, i)
    ]


def _is_flat(model: Model, theta: np.ndarray, i: int) -> bool:
    """Compares the mass of two far stretches, each spanning the same ratio of distances."""
    low, high = model.layout.lower[i], model.layout.upper[i]
    size = 1 + abs(theta[i])
    for end, outward in ((low, -1), (high, 1)):
        if np.isfinite(end) and model.whole[i]:
            continue
        if np.isfinite(end):
            distances = abs(end - theta[i]) * np.array([1e-20, 1e-40])
            values = end - outward * distances
        else:
            distances = size * np.array([1e20, 1e40])
            values = theta[i] + outward * distances
        if (values != end).all():
            near, far = np.log(distances) + [_log_prior(model, theta, i, x) for x in values]
            if np.isfinite(near) and far > near - 1e-6:
                return True
    return False


def _log_prior(model: Model, theta: np.ndarray, i: int, value: float) -> float:
    if model.log_prior is None:
        return 0.0
    point = theta.copy()
    point[i] = value
    try:
        with np.errstate(all="ignore"):
            return float(np.sum(model.log_prior(point)))
    except (ArithmeticError, ValueError):  # no sampler would go this far out
        return -np.inf
