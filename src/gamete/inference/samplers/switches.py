"""The kernel of a chain that is in one slot at a time, and its three ways of changing slot."""

import math
from typing import NamedTuple

import numpy as np

from gamete.core.jit import inlined, inner, kernel
from gamete.core.references import by_reference
from gamete.inference.samplers.calls import NO_FUNCTION, call
from gamete.inference.samplers.state import (
    REFERENCE,
    THETA,
    State,
    copy_point,
    evaluate,
    log_density,
    natural_density,
    set_free,
    set_theta,
)
from gamete.inference.samplers.student import draw_student
from gamete.inference.samplers.sweeps import TRIPS, Ladder, note_end
from gamete.inference.samplers.updates import sweep
from gamete.inference.vectors import pick

TEMPERATURES, PRODUCT_SPACE, JUMPS = range(3)
SLOT, DIRECTION = range(2)
# The fields of a link, which is one direction of a jump. The last four are functions.
TARGET, REVERSE, IS_FORWARD, AUXILIARIES, MAP, DRAW, DENSITY, JACOBIAN = range(8)

# A chain that always moved could alternate between two slots, and thinning would then hide one.
_RESTING_SHARE = 0.1


class Switch(NamedTuple):
    kind: int
    position: np.ndarray  # of SLOT and DIRECTION
    log_weights: np.ndarray  # [slot]
    log_chances: np.ndarray  # [slot]: of being there, given all else in the last move
    first_links: np.ndarray  # [slot]
    links: np.ndarray  # [link, field]
    log_jacobians: np.ndarray  # [link], where there is no function
    vectors: np.ndarray  # [2, parameters and auxiliaries]: before and after a jump


@inner
def _normalise(logs: np.ndarray) -> None:
    largest, total = -np.inf, 0.0
    for value in logs:
        largest = max(largest, value)
    for value in logs:
        total += math.exp(value - largest)
    for k in range(len(logs)):
        logs[k] = (logs[k] - largest) - math.log(total)


@inlined
def _change_temperature(rng: np.random.Generator, state: State, switch: Switch, slot: int) -> int:
    """Keeps its direction until a step is refused, and so crosses the ladder in linear time."""
    chances, target = switch.log_chances, slot + switch.position[DIRECTION]
    for k in range(len(chances)):
        chances[k] = switch.log_weights[k] + log_density(state, k, slot)
    if 0 <= target < len(chances) and chances[target] - chances[slot] > -rng.standard_exponential():
        copy_point(state, slot, target, state.sizes[slot])
        return target
    switch.position[DIRECTION] *= -1
    return slot


@inlined
def _choose_in_product(rng: np.random.Generator, state: State, switch: Switch, slot: int) -> int:
    """Carlin and Chib (1995): the other models' parameters come from their pseudo-priors."""
    chances, free, chosen, best = switch.log_chances, state.scratch[0], slot, -np.inf
    for k in range(len(chances)):
        if k != slot:
            size = state.sizes[k]
            draw_student(rng, state.reference_centres[k], state.reference_factors[k], free, size)
            for i in range(size):
                set_free(state, k, i, free[i])
            evaluate(rng, state, k)
        chances[k] = switch.log_weights[k] + log_density(state, k, k) - state.parts[k, REFERENCE]
        key = chances[k] - math.log(rng.standard_exponential())  # Gumbel's trick
        if key > best:
            chosen, best = k, key
    return chosen


@inner
def _auxiliary_density(
    rng: np.random.Generator, state: State, link: np.ndarray, x: np.ndarray, size: int
) -> float:
    if link[DENSITY] != NO_FUNCTION:
        return call(rng, state.calls, link[DENSITY], x)
    total = 0.0
    for i in range(size, size + link[AUXILIARIES]):
        total -= (x[i] * x[i] + math.log(2 * math.pi)) / 2
    return total


@inlined
def _jump(rng: np.random.Generator, state: State, switch: Switch, slot: int) -> int:
    """Green (1995), along one of the slot's links."""
    first, calls = switch.first_links, state.calls
    number = first[slot] + pick(rng, first[slot + 1] - first[slot])
    link, x, y, size = switch.links[number], switch.vectors[0], switch.vectors[1], state.sizes[slot]
    target, back = link[TARGET], switch.links[link[REVERSE]]
    for i in range(size):
        x[i] = state.points[slot, THETA, i]
    if link[DRAW] != NO_FUNCTION:
        call(rng, calls, link[DRAW], x)
    for i in range(link[AUXILIARIES]):
        x[size + i] = calls.outbox[i] if link[DRAW] != NO_FUNCTION else rng.standard_normal()
    call(rng, calls, link[MAP], x)
    for i in range(size + link[AUXILIARIES]):
        y[i] = calls.outbox[i]
    for i in range(state.sizes[target]):
        set_theta(rng, state, target, i, y[i])
    evaluate(rng, state, target)
    ratio = natural_density(state, target) - natural_density(state, slot)
    if ratio > -np.inf:
        ratio += _auxiliary_density(rng, state, back, y, state.sizes[target])
    if ratio > -np.inf:
        ratio -= _auxiliary_density(rng, state, link, x, size)
        jacobian = switch.log_jacobians[number]
        if link[JACOBIAN] != NO_FUNCTION:
            jacobian = call(rng, calls, link[JACOBIAN], x if link[IS_FORWARD] else y)
        ratio += jacobian if link[IS_FORWARD] else -jacobian
        ratio += switch.log_weights[target] - switch.log_weights[slot]
        ratio += math.log((first[slot + 1] - first[slot]) / (first[target + 1] - first[target]))
    for k in range(len(switch.log_chances)):
        switch.log_chances[k] = min(-ratio, 0.0) if k == slot else -np.inf
    switch.log_chances[target] = min(ratio, 0.0)
    moves = ratio > -rng.standard_exponential() and rng.random() > _RESTING_SHARE
    return target if moves else slot


@kernel
def sweep_and_switch(
    rng: np.random.Generator,
    whole_state: State,
    switch: Switch,
    ladder: Ladder,
    thin: int,
    thetas: np.ndarray,
    parts: np.ndarray,
    slots: np.ndarray,
    log_chances: np.ndarray,
    trips: np.ndarray,
) -> None:
    state, slot = by_reference(whole_state), switch.position[SLOT]
    for draw in range(len(slots)):
        for _ in range(thin):
            sweep(rng, state, slot)
            if switch.kind == TEMPERATURES:
                slot = _change_temperature(rng, state, switch, slot)
            elif switch.kind == PRODUCT_SPACE:
                slot = _choose_in_product(rng, state, switch, slot)
            else:
                slot = _jump(rng, state, switch, slot)
            note_end(ladder.headings, ladder.counts, 0, slot == 0, slot == len(state.sizes) - 1)
        _normalise(switch.log_chances)
        switch.position[SLOT], slots[draw], trips[draw] = slot, slot, ladder.counts[TRIPS]
        for k in range(len(state.sizes)):
            log_chances[draw, k] = switch.log_chances[k]
        for i in range(state.sizes[slot]):
            thetas[draw, i] = state.points[slot, THETA, i]
        for part in range(4):
            parts[draw, part] = state.parts[slot, part]
