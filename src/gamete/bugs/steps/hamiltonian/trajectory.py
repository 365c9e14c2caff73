"""A trajectory of the no-U-turn sampler, with multinomial weights and without recursion."""

import math

from gamete.bugs.steps.hamiltonian.leapfrog import AT_A_WALL, DIVERGENT, advance, copy_rows
from gamete.bugs.steps.hamiltonian.state import (
    AT_DEEPEST,
    CANDIDATE,
    CURRENT,
    DEPTH,
    DIVERGENCES,
    EDGES,
    ENDS,
    GRADIENT,
    LAST,
    LOG_DENSITY,
    MOMENTUM,
    STEP,
    TOTAL,
    TREES,
    State,
)  # fmt: skip
from gamete.core.jit import inlined, inner

_LARGEST_RISE = 1000.0  # in energy
_OPPOSED = -0.8  # the cosine between the momenta at the two ends, if they are equally long
_LARGEST_FALL = 600.0  # so that weights cannot overflow on the way from a poor start


@inlined
def travel(state: State) -> float:
    """Moves the current point, and returns the mean chance of accepting a point on the way."""
    v, rng, numbers = state.vectors, state.rng, state.numbers
    size, start_energy = v.shape[1], -numbers[LOG_DENSITY]
    for i in range(size):
        p = rng.standard_normal()
        start_energy += 0.5 * p * p
        v[ENDS, i] = v[ENDS + 3, i] = v[CURRENT, i]
        v[ENDS + GRADIENT, i] = v[ENDS + 3 + GRADIENT, i] = v[CURRENT + GRADIENT, i]
        v[ENDS + MOMENTUM, i] = v[ENDS + 3 + MOMENTUM, i] = p
        v[TREES, i] = v[TREES + LAST, i] = v[TREES + TOTAL, i] = p
    weight, accepted, points, was_forward = 1.0, 0.0, 0, True
    energy = other_energy = start_energy  # at the end that last grew, and at the other
    for depth in range(state.counts[DEPTH]):
        is_forward, whole = rng.random() < 0.5, TREES + 3 * depth
        end, step = (ENDS, numbers[STEP]) if is_forward else (ENDS + 3, -numbers[STEP])
        if is_forward != was_forward:
            energy, other_energy = other_energy, energy
            for i in range(size):
                v[whole, i], v[whole + LAST, i] = v[whole + LAST, i], v[whole, i]
        was_forward, new_weight, candidate_density, has_turned = is_forward, 0.0, 0.0, False
        # The trees that await a sibling are the binary digits of the number of points so far.
        for count in range(1 << depth, 2 << depth):
            log_density, energy, halvings = advance(state, end, step, energy)
            fall, points = start_energy - energy, points + 1
            if halvings < 0 or fall < -_LARGEST_RISE:
                state.counts[DIVERGENCES] += halvings >= DIVERGENT
                state.counts[EDGES] += halvings == AT_A_WALL
                return accepted / points
            own = math.exp(min(fall, _LARGEST_FALL))
            accepted += 0.0 if halvings else min(own, 1.0)
            new_weight += own
            if own == new_weight or rng.random() * new_weight < own:
                candidate_density = log_density
                copy_rows(state, end, CANDIDATE, 2)
            first = total = last = end + MOMENTUM
            tree = TREES
            while count & 1:
                has_turned = _join(state, tree, first, last, total)
                if has_turned and tree < whole:
                    return accepted / points
                first, total, tree, count = tree, tree + TOTAL, tree + 3, count >> 1
            for i in range(size):
                v[tree, i], v[tree + LAST, i] = v[first, i], v[last, i]
                v[tree + TOTAL, i] = v[total, i]
        if new_weight >= weight or rng.random() * weight < new_weight:
            numbers[LOG_DENSITY] = candidate_density
            copy_rows(state, CANDIDATE, CURRENT, 2)
        if has_turned:
            return accepted / points
        weight += new_weight
    state.counts[AT_DEEPEST] += 1
    return accepted / points


@inner
def _join(state: State, tree: int, first: int, last: int, total: int) -> bool:
    """Adds the next tree's total. Whether both, or one and a point of the other, turn back."""
    v = state.vectors
    a = b = c = d = e = f = ends = squares = 0.0
    for i in range(v.shape[1]):
        old_first, old_last, old = v[tree, i], v[tree + LAST, i], v[tree + TOTAL, i]
        both, early, late = old + v[total, i], old + v[first, i], old_last + v[total, i]
        a, b = a + both * old_first, b + both * v[last, i]
        c, d = c + early * old_first, d + early * v[first, i]
        e, f = e + late * old_last, f + late * v[last, i]
        ends, squares = ends + old_first * v[last, i], squares + old_first**2 + v[last, i] ** 2
    for i in range(v.shape[1]):
        v[tree + TOTAL, i] += v[total, i]
    # If all coordinates have nearly turned together, twice the length leads back to the start.
    if 2 * ends < _OPPOSED * squares:
        return True
    return not (a > 0 and b > 0 and c > 0 and d > 0 and e > 0 and f > 0)
