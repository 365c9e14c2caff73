"""Gibbs sweeps over the values that are not given."""

import math

import numpy as np

from gamete.core.jit import kernel
from gamete.ising.neighbours import Neighbours


@kernel
def sweep(
    neighbours: Neighbours,
    weights: np.ndarray,
    states: np.ndarray,
    free: np.ndarray,
    sweeps: int,
    rng: np.random.Generator,
) -> None:
    """Redraw `states` [row, variable] where `free`. `weights` is theta by term."""
    starts, others = neighbours.starts, neighbours.others
    for row in range(len(states)):
        for _ in range(sweeps):
            for variable in range(states.shape[1]):
                if free[row, variable]:
                    log_odds = weights[starts[variable]]
                    # Unsigned indices spare the test for a negative one.
                    for term in range(starts[variable] + 1, starts[variable + 1]):
                        at = np.uint64(term)
                        log_odds += weights[at] * states[row, np.uint64(others[at])]
                    states[row, variable] = rng.random() * (1 + math.exp(-log_odds)) < 1
