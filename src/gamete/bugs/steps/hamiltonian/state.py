"""All that the NUTS kernel reads and writes."""

from typing import NamedTuple

import numpy as np

from gamete.core.binding import Call

DEEPEST = 10  # doublings of a trajectory

# The rows of `vectors`. A point is three: position, whitened gradient, and whitened momentum.
# A tree is three too: the momenta at its first and last points, and their sum over all points.
GRADIENT, MOMENTUM, LAST, TOTAL = 1, 2, 1, 2
CURRENT, CANDIDATE, ENDS, SPARE, PREVIOUS, SAVED, TREES = 0, 2, 4, 10, 11, 13, 16
VECTORS = TREES + 3 * (DEEPEST + 1)

# The entries of `numbers`. PLAIN_STEP was tuned for one stage. Dual averaging has the last four.
LOG_DENSITY, STEP, TARGET, PLAIN_STEP = range(4)
FIRST_LOG_STEP, MEAN_LOG_STEP, SHORTFALL, AVERAGED = range(4, 8)

# The entries of `counts`.
PHASE, DEPTH, HALVINGS, STAGES, RANK, IS_CURRENT = range(6)
TRANSITIONS, DIVERGENCES, EDGES, AT_DEEPEST = range(6, 10)
STARTING, TUNING, SAMPLING = range(3)


class State(NamedTuple):
    values: np.ndarray
    slopes: np.ndarray
    rng: np.random.Generator
    inward: Call
    prepare: Call
    forward: Call
    backward: Call
    outward: Call
    coordinates: np.ndarray  # their slots, unsigned
    inputs: np.ndarray  # the slots of the roots that the density depends on, unsigned
    seen: np.ndarray  # the inputs as the last transition left them
    history: np.ndarray  # [transition, input]: a ring of the latest in warm-up
    # A whitened vector is stretched along each of the first RANK directions, and then scaled.
    scales: np.ndarray  # [coordinate]
    directions: np.ndarray  # [direction, coordinate], orthonormal
    stretches: np.ndarray  # [direction]: the factor, less 1
    vectors: np.ndarray  # [VECTORS, coordinate]
    numbers: np.ndarray
    counts: np.ndarray
