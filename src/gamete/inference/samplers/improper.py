"""Which priors have no finite integral.

A prior is improper if, along some ray, a far stretch holds as much mass as a nearer one that spans
the same ratio of distances. In a hierarchy, the parameters that depend on one must move with it.
"""

import itertools
from collections.abc import Iterator

import numpy as np

from gamete.inference.samplers.model import Model

_MOST_IN_PAIRS = 200  # parameters that are searched for dependence
_FACTORS = np.array([1e20, 1e40])
_SHIFTS = np.array([1e3, 1e6])  # far shorter, since differences must survive rounding
# Dependents spread as this power of a standard deviation, a variance and a precision.
_SPREADS = (1, 0.5, -0.5)

Ray = tuple[np.ndarray, np.ndarray]  # a near and a far point, and their log volumes


def flat_priors(model: Model, theta: np.ndarray) -> list[str]:
    """The parameters declared flat, and those found so from `theta`, a typical point."""
    flat = set(model.places(model.flat).tolist())
    if model.log_prior is None:
        flat |= set(np.flatnonzero(np.isinf(model.layout.upper - model.layout.lower)).tolist())
    else:
        linked = _dependence(model, theta)
        for i in set(range(model.size)) - flat:
            for points, volumes in _rays(model, theta, i, linked):
                near, far = volumes + [_log_prior(model, point) for point in points]
                if np.isfinite(near) and far > near - 1e-6:
                    flat.add(i)
    return [model.names[i] for i in sorted(flat)]


def _rays(model: Model, theta: np.ndarray, i: int, linked: np.ndarray | None) -> Iterator[Ray]:
    low, high = model.layout.lower, model.layout.upper
    unbounded = np.isinf(low) & np.isinf(high)
    others = np.flatnonzero(linked[i] & unbounded) if linked is not None else np.zeros(0, int)
    leaves = others
    if linked is not None and len(others):
        degrees = linked[np.ix_(others, others)].sum(axis=1)
        leaves = others[degrees <= np.median(degrees)]  # not their common mean
    for end, outward in ((low[i], -1), (high[i], 1)):
        points, size = np.array([theta, theta]), 1 + abs(theta[i])
        factors = _FACTORS if np.isinf(end) else 1 / _FACTORS
        away = theta[i] + outward * size * factors
        points[:, i] = away if np.isinf(end) else end + (theta[i] - end) * factors
        if (points[:, i] == end).any() or (model.whole[i] and np.isfinite(end)):
            continue
        yield points, np.log(factors)
        for power in _SPREADS if len(leaves) and not unbounded[i] else ():
            spread = points.copy()
            spread[:, leaves] *= factors[:, None] ** power
            yield spread, (1 + power * len(leaves)) * np.log(factors)
    if unbounded[i] and len(others):
        moving = np.isin(np.arange(model.size), [i, *others])
        # With no volumes, only a prior that is level passes, and not a wide one.
        yield theta + np.outer(_SHIFTS * (1 + abs(theta[i])), moving), np.zeros(2)


def _dependence(model: Model, theta: np.ndarray) -> np.ndarray | None:
    """[parameter, parameter]: the log prior is not a sum of a term in each."""
    if model.size > _MOST_IN_PAIRS:
        return None
    room = np.minimum(model.layout.upper - theta, 1 + np.abs(theta))
    steps = np.diag(np.where(model.whole, 0, room / 2))
    here, singles = _log_prior(model, theta), [_log_prior(model, theta + step) for step in steps]
    linked = np.zeros(steps.shape, bool)
    for i, j in itertools.combinations(range(model.size), 2):
        both = _log_prior(model, theta + steps[i] + steps[j])
        gap = abs(both - singles[i] - singles[j] + here)
        linked[i, j] = linked[j, i] = gap > 1e-10 * (1 + abs(both) + abs(here))
    return linked


def _log_prior(model: Model, point: np.ndarray) -> float:
    assert model.log_prior is not None
    try:
        with np.errstate(all="ignore"):
            return float(np.sum(model.log_prior(point.copy())))
    except (ArithmeticError, ValueError):  # no sampler would go this far out
        return -np.inf
