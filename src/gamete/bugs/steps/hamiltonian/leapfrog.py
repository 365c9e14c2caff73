"""A step of Hamiltonian dynamics, which is divided where the density curves too sharply for it.

That lets a trajectory into a narrow neck or a far tail that one step size would silently miss.
"""

import math

from gamete.bugs.steps.hamiltonian.state import (
    GRADIENT,
    HALVINGS,
    MOMENTUM,
    RANK,
    SAVED,
    SPARE,
    STAGES,
    State,
)  # fmt: skip
from gamete.core.binding import invoke
from gamete.core.jit import inlined, inner

DIVERGENT, IRREVERSIBLE, AT_A_WALL = -1, -2, -3
_TOLERANCE = 2.0  # of the change in energy over a step
# Two leapfrog steps with this share of their kicks at the outer ends, in place of a half, have the
# least error (McLachlan 1995, SIAM Journal on Scientific Computing 16, 151-168).
_OUTER_KICK = 2 * 0.1931833
_CALM = 20.0  # the same, up to a wall, such as that of dunif(0, theta) at the largest value


@inlined
def advance(state: State, point: int, step: float, energy: float) -> tuple[float, float, int]:
    """Moves a point that has this energy. Its new log density and energy, and the halvings needed.

    A step stands only if the way back would need as many, and so lead to where it began.
    """
    most = state.counts[HALVINGS]
    copy_rows(state, point, SAVED, 3)
    for halvings in range(most + 1):
        log_density, reached, last_inside = _leap(state, point, step, 1 << halvings)
        if abs(reached - energy) < (_TOLERANCE if most else math.inf):
            for fewer in range(halvings):
                copy_rows(state, point, SAVED, 3)
                if abs(_leap(state, SAVED, -step, 1 << fewer)[1] - reached) < _TOLERANCE:
                    return log_density, reached, IRREVERSIBLE
            return log_density, reached, halvings
        copy_rows(state, SAVED, point, 3)
    is_wall = log_density == -math.inf and last_inside < energy + _CALM
    return math.nan, math.nan, AT_A_WALL if is_wall else DIVERGENT


@inner
def evaluate(state: State, point: int) -> float:
    """The log density at the coordinates' values. Leaves its whitened gradient in that point."""
    v, slopes, coordinates, scales = state.vectors, state.slopes, state.coordinates, state.scales
    log_density = invoke(state.forward)
    invoke(state.backward)
    for i in range(len(coordinates)):
        # Any force that depends on the position alone is valid, so a kink need not stop the chain.
        slope = slopes[coordinates[i]]
        v[point + GRADIENT, i] = slope * scales[i] if abs(slope) < math.inf else 0.0
    _stretch(state, point + GRADIENT)
    return log_density


@inner
def copy_rows(state: State, source: int, target: int, count: int) -> None:
    v = state.vectors
    for k in range(count):
        for i in range(v.shape[1]):
            v[target + k, i] = v[source + k, i]


@inner
def _leap(state: State, point: int, length: float, parts: int) -> tuple[float, float, float]:
    """Leapfrog steps over that length: the new log density, energy, and last finite energy."""
    v, values, coordinates, scales = state.vectors, state.values, state.coordinates, state.scales
    stages, log_density, squares, last_inside = state.counts[STAGES], 0.0, 0.0, -math.inf
    step, share = length / (parts * stages), 0.5 if stages == 1 else _OUTER_KICK
    for stage in range(1, parts * stages + 1):
        for i in range(len(coordinates)):
            v[point + MOMENTUM, i] += share * step * v[point + GRADIENT, i]
            v[SPARE, i] = v[point + MOMENTUM, i]
        _stretch(state, SPARE)
        for i in range(len(coordinates)):
            v[point, i] += step * scales[i] * v[SPARE, i]
            values[coordinates[i]] = v[point, i]
        log_density, squares, share = evaluate(state, point), 0.0, 1 - share
        if not math.isfinite(log_density):
            break
        for i in range(len(coordinates)):
            p = v[point + MOMENTUM, i] + share * step * v[point + GRADIENT, i]
            v[point + MOMENTUM, i] = p
            squares += p * p
        if stage % stages == 0:
            last_inside = 0.5 * squares - log_density
    return log_density, 0.5 * squares - log_density, last_inside


@inner
def _stretch(state: State, row: int) -> None:
    v, directions = state.vectors, state.directions
    for k in range(state.counts[RANK]):
        share = 0.0
        for i in range(v.shape[1]):
            share += directions[k, i] * v[row, i]
        share *= state.stretches[k]
        for i in range(v.shape[1]):
            v[row, i] += share * directions[k, i]
