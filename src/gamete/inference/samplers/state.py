"""The arrays of one chain, and the density at its points.

A chain has one or more slots: a model at a temperature, with its own point and tuning. Adaptive
steps work on a free scale, on which no parameter has bounds. A whole number owns the unit interval
round it, so that integrals over that scale are sums.
"""

import math
from typing import NamedTuple, cast

import numpy as np

from gamete.core.jit import inner
from gamete.inference.samplers.calls import NO_FUNCTION, Calls, call
from gamete.inference.samplers.student import log_student

# A slot's log density is the sum of these parts, each times its power.
LIKELIHOOD, PRIOR, JACOBIAN, REFERENCE = range(4)
POSTERIOR = np.array([1.0, 1.0, 1.0, 0.0])
# The rows of a point. STRETCH is the log derivative of THETA by FREE, and -inf out of bounds.
THETA, FREE, STRETCH = range(3)
GIBBS, HASTINGS, METROPOLIS, SLICE = range(4)
APPROACHING, TUNING, TUNED = range(3)
# The slot that holds a point to go back to. A plain -1 would compile its own copy of each function.
SAVED = cast(int, np.int64(-1))

_TINY = 5e-324


class State(NamedTuple):
    calls: Calls
    # By slot:
    sizes: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    whole: np.ndarray
    densities: np.ndarray  # [slot, LIKELIHOOD or PRIOR]: the function
    constant_priors: np.ndarray  # where there is no function
    powers: np.ndarray  # [slot, part]
    points: np.ndarray  # [slot, row, parameter]
    parts: np.ndarray  # [slot, part]
    first_steps: np.ndarray
    # A t distribution for some of a slot's parameters, on the free scale:
    reference_sizes: np.ndarray
    reference_members: np.ndarray
    reference_centres: np.ndarray
    reference_factors: np.ndarray
    # By step:
    kinds: np.ndarray
    functions: np.ndarray  # [step, 0 for the draw and 1 for its density]
    first_members: np.ndarray
    members: np.ndarray
    tries: np.ndarray
    acceptances: np.ndarray
    # By adaptive step:
    phase: np.ndarray  # [0]
    centres: np.ndarray  # NaN until learned
    axes: np.ndarray  # the Cholesky factor of the covariance
    widths: np.ndarray  # of the slices along each
    scales: np.ndarray  # of the random walk
    fits: np.ndarray  # the recent chance that a proposal from the t is accepted
    ages: np.ndarray  # sweeps since the axes changed
    means: np.ndarray  # of those sweeps
    scatters: np.ndarray
    scratch: np.ndarray  # [3, twice the parameters]


def log_posterior(parts: np.ndarray) -> np.ndarray:
    """On the free scale, and not normalised."""
    return parts[..., LIKELIHOOD] + parts[..., PRIOR] + parts[..., JACOBIAN]


@inner
def set_free(state: State, slot: int, i: int, free: float) -> None:
    low, high = state.lower[slot, i], state.upper[slot, i]
    theta, stretch = free, 0.0
    if low > -np.inf and high < np.inf:
        odds = math.exp(-abs(free))
        gap = (high - low) * odds / (1 + odds)
        theta = low + gap if free < 0 else high - gap
        stretch = math.log(high - low) - abs(free) - 2 * math.log1p(odds)
    elif low > -np.inf or high < np.inf:
        theta, stretch = low + math.exp(free) if low > -np.inf else high - math.exp(free), free
    point = state.points[slot]
    point[THETA, i], point[FREE, i] = np.floor(theta + 0.5) if state.whole[slot, i] else theta, free
    point[STRETCH, i] = stretch if low < theta < high else -np.inf


@inner
def set_theta(rng: np.random.Generator, state: State, slot: int, i: int, theta: float) -> None:
    """A value on a bound is allowed, since a draw may round to it."""
    low, high = state.lower[slot, i], state.upper[slot, i]
    free, stretch, possible = theta, 0.0, low <= theta <= high
    if state.whole[slot, i]:
        free, possible = theta + (rng.random() - 0.5), possible and theta == np.floor(theta)
    above, below = math.log(max(free - low, _TINY)), math.log(max(high - free, _TINY))
    if low > -np.inf and high < np.inf:
        free, stretch = above - below, above + below - math.log(high - low)
    elif low > -np.inf or high < np.inf:
        free = stretch = above if low > -np.inf else below
    point = state.points[slot]
    point[THETA, i], point[FREE, i] = theta, free
    point[STRETCH, i] = stretch if possible else -np.inf


@inner
def evaluate(rng: np.random.Generator, state: State, slot: int) -> float:
    """Work out the parts at a slot's point, and return its log density."""
    point, functions = state.points[slot], state.densities[slot]
    likelihood, prior, jacobian = -np.inf, -np.inf, 0.0
    for i in range(state.sizes[slot]):
        jacobian += point[STRETCH, i]
    if jacobian > -np.inf:
        prior = state.constant_priors[slot]
        if functions[PRIOR] != NO_FUNCTION:
            prior = call(rng, state.calls, functions[PRIOR], point[THETA])
    if prior > -np.inf:
        likelihood = call(rng, state.calls, functions[LIKELIHOOD], point[THETA])
    parts = state.parts[slot]
    parts[LIKELIHOOD], parts[PRIOR], parts[JACOBIAN] = likelihood, prior, jacobian
    size = state.reference_sizes[slot]
    if size:
        free = state.scratch[2]
        for k in range(size):
            free[k] = point[FREE, state.reference_members[slot, k]]
        centre, factor = state.reference_centres[slot], state.reference_factors[slot]
        parts[REFERENCE] = log_student(centre, factor, free, size)
    return log_density(state, slot, slot)


@inner
def log_density(state: State, slot: int, of: int) -> float:
    """On the free scale, with the powers of `slot` at the point of another, or of itself."""
    total = 0.0
    for part in range(4):
        if state.powers[slot, part]:
            total += state.powers[slot, part] * state.parts[of, part]
    return total


@inner
def natural_density(state: State, slot: int) -> float:
    """On the user's own scale."""
    jacobian = state.parts[slot, JACOBIAN]
    return log_density(state, slot, slot) - jacobian if jacobian > -np.inf else -np.inf


@inner
def copy_point(state: State, source: int, target: int, size: int) -> None:
    for row in range(3):
        for i in range(size):
            state.points[target, row, i] = state.points[source, row, i]
    for part in range(4):
        state.parts[target, part] = state.parts[source, part]
