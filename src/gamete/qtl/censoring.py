"""First estimates from values of which some are only limits."""

import math

import numpy as np
from scipy.special import erfcx

from gamete.qtl.sampler.state import ABOVE, BELOW

_ROUNDS = 200


def sides(category: np.ndarray) -> np.ndarray:
    """1 where the truth is above the value, -1 where it is below, and 0 where it is exact."""
    return 1 * (category == ABOVE) - (category == BELOW)


def expected_beyond(scores: np.ndarray, side: np.ndarray) -> np.ndarray:
    """Standard normal scores, with each limit replaced by the mean of what lies beyond it."""
    beyond = side * math.sqrt(2 / math.pi) / erfcx(side * scores / math.sqrt(2))
    return np.where(side == 0, scores, beyond)


def complete_normal(
    values: np.ndarray, side: np.ndarray, basis: np.ndarray
) -> tuple[np.ndarray, float]:
    """Fit a normal regression on orthonormal columns by EM. Returns the expected values, and the
    factor by which their spread around the fit falls short of the true one."""
    completed, unseen = values, 0.0
    for _ in range(_ROUNDS * side.any()):
        fitted = basis @ (basis.T @ completed)
        sd = math.sqrt(((completed - fitted) ** 2).mean() + unseen)
        scores = (values - fitted) / sd
        expected = expected_beyond(scores, side)
        completed = fitted + sd * expected
        unseen = sd * sd * ((1 + expected * (scores - expected)) * (side != 0)).mean()
    seen = ((completed - basis @ (basis.T @ completed)) ** 2).mean()
    return completed, math.sqrt(1 + unseen / seen)


def rank_levels(values: np.ndarray, side: np.ndarray) -> np.ndarray:
    """The share of individuals below each value, by Turnbull's extension of Kaplan and Meier.

    An exact value counts half its ties, and a limit lies between the exact values around it.
    """
    rank = np.unique(values, return_inverse=True)[1]
    _, atom = np.unique(3 * rank + side, return_inverse=True)
    below, exact, above = (np.bincount(atom, side == k) / len(values) for k in (-1, 0, 1))
    mass = below + exact + above
    for _ in range(_ROUNDS * side.any()):
        from_left = np.cumsum(above / mass[::-1].cumsum()[::-1])
        from_right = np.cumsum((below / mass.cumsum())[::-1])[::-1]
        mass = exact + mass * (from_left + from_right) + 1e-300
    least = min(0.5 / len(values), mass[exact > 0].min() / 2)
    return (mass.cumsum()[atom] - mass[atom] * (side + 1) / 2).clip(least, 1 - least)
