"""One sweep of one slot: its steps in turn. Each leaves the slot's density unchanged."""

import math

import numpy as np

from gamete.core.jit import inlined, inner
from gamete.inference.samplers.calls import NO_FUNCTION, ImpossibleDrawError, call
from gamete.inference.samplers.state import (
    APPROACHING,
    FREE,
    GIBBS,
    HASTINGS,
    SAVED,
    SLICE,
    STRETCH,
    THETA,
    TUNED,
    State,
    copy_point,
    evaluate,
    log_density,
    natural_density,
    set_free,
    set_theta,
)
from gamete.inference.samplers.student import draw_normal, draw_student, log_student
from gamete.inference.vectors import pick

_GOOD_FIT = 0.6
_MOST_WIDTHS = 64  # that a slice's interval grows to
_MOST_SHRINKS = 200  # by then only rounding keeps the start itself out of the slice
# Far from the posterior a slice is vast, and reaches scales where users' arithmetic overflows.
_LONGEST_LEAP = 5.0  # in the log of the distance from a bound


@inlined
def _members(state: State, step: int) -> np.ndarray:
    return state.members[state.first_members[step] : state.first_members[step + 1]]


@inner
def _draw(rng: np.random.Generator, state: State, slot: int, step: int) -> bool:
    """Returns whether the new values are within their bounds."""
    members, inside = _members(state, step), True
    call(rng, state.calls, state.functions[step, 0], state.points[slot, THETA])
    for k in range(len(members)):
        set_theta(rng, state, slot, members[k], state.calls.outbox[k])
        inside &= state.points[slot, STRETCH, members[k]] > -np.inf
    return inside


@inlined
def _gibbs(rng: np.random.Generator, state: State, slot: int, step: int) -> None:
    """Of several in a row, only the last pays for the density."""
    inside = _draw(rng, state, slot, step)
    last = step + 1 == state.first_steps[slot + 1] or state.kinds[step + 1] != GIBBS
    if not inside or (last and evaluate(rng, state, slot) == -np.inf):
        state.calls.latest[0] = state.functions[step, 0]
        for i in range(state.sizes[slot]):
            state.calls.inbox[i] = state.points[slot, THETA, i]
        raise ImpossibleDrawError


@inner
def _decide(rng: np.random.Generator, state: State, slot: int, step: int, ratio: float) -> float:
    """Keep the slot's point or go back to the saved one. Returns the chance of keeping it."""
    chance = math.exp(min(ratio, 0.0)) if ratio > -np.inf else 0.0
    state.tries[step] += 1
    if rng.random() < chance:
        state.acceptances[step] += 1
    else:
        copy_point(state, SAVED, slot, state.sizes[slot])
    return chance


@inlined
def _hastings(rng: np.random.Generator, state: State, slot: int, step: int) -> None:
    size, density, before = (
        state.sizes[slot],
        state.functions[step, 1],
        natural_density(state, slot),
    )
    copy_point(state, slot, SAVED, size)
    _draw(rng, state, slot, step)
    evaluate(rng, state, slot)
    ratio = natural_density(state, slot) - before
    if density != NO_FUNCTION and ratio > -np.inf:
        forward, back = state.scratch[0], state.scratch[1]
        for i in range(size):
            forward[i] = back[size + i] = state.points[slot, THETA, i]
            back[i] = forward[size + i] = state.points[SAVED, THETA, i]
        ratio += call(rng, state.calls, density, back) - call(rng, state.calls, density, forward)
    _decide(rng, state, slot, step, ratio)


@inlined
def _metropolis(rng: np.random.Generator, state: State, slot: int, step: int) -> None:
    """A proposal from the t fitted in warm-up, and random-walk ones: just one if the t fits."""
    members, old, new = _members(state, step), state.scratch[0], state.scratch[1]
    size, centre, axes = len(members), state.centres[step], state.axes[step]
    walks = 1 if state.fits[step] > _GOOD_FIT else size
    for attempt in range(walks + int(not math.isnan(centre[0]))):
        ratio = -log_density(state, slot, slot)
        copy_point(state, slot, SAVED, state.sizes[slot])
        for k in range(size):
            old[k] = state.points[slot, FREE, members[k]]
        if attempt < walks:
            draw_normal(rng, old, axes, state.scales[step], new, size)
        else:
            draw_student(rng, centre, axes, new, size)
        for k in range(size):
            set_free(state, slot, members[k], new[k])
        if attempt == walks:
            ratio += log_student(centre, axes, old, size) - log_student(centre, axes, new, size)
        chance = _decide(rng, state, slot, step, ratio + evaluate(rng, state, slot))
        if attempt == walks and state.phase[0] != TUNED:
            state.fits[step] += (chance - state.fits[step]) / 30
        elif state.phase[0] != TUNED:
            best = 0.234 + 0.206 / size  # Roberts and Rosenthal's 0.44, falling to 0.234
            state.scales[step] *= math.exp(_gain(state, step) * (chance - best) / math.sqrt(size))


@inner
def _gain(state: State, step: int) -> float:
    return 1 / math.sqrt(1 + state.ages[step] / 2)


@inner
def _along(
    rng: np.random.Generator, state: State, slot: int, step: int, axis: int, distance: float
) -> float:
    """Move this far from the saved point, and return the log density there."""
    members, point, saved = _members(state, step), state.points[slot], state.points[SAVED]
    for k in range(axis, len(members)):
        i = members[k]
        set_free(state, slot, i, saved[FREE, i] + distance * state.axes[step, k, axis])
        leap = abs(point[STRETCH, i] - saved[STRETCH, i])
        if state.phase[0] == APPROACHING and leap > _LONGEST_LEAP:
            return -np.inf
    return evaluate(rng, state, slot)


@inlined
def _slice(rng: np.random.Generator, state: State, slot: int, step: int, axis: int) -> None:
    level = log_density(state, slot, slot) - rng.standard_exponential()
    copy_point(state, slot, SAVED, state.sizes[slot])
    width, room, grown, shrunk = state.widths[step, axis], pick(rng, _MOST_WIDTHS), 0, 0
    left = -width * rng.random()
    right = left + width
    while grown < room and _along(rng, state, slot, step, axis, left) > level:
        left, grown = left - width, grown + 1
    room = grown + _MOST_WIDTHS - 1 - room
    while grown < room and _along(rng, state, slot, step, axis, right) > level:
        right, grown = right + width, grown + 1
    while shrunk < _MOST_SHRINKS:
        distance = left + (right - left) * rng.random()
        if _along(rng, state, slot, step, axis, distance) >= level:
            break
        left, right = (distance, right) if distance < 0 else (left, distance)
        shrunk += 1
    if shrunk == _MOST_SHRINKS:
        copy_point(state, SAVED, slot, state.sizes[slot])
    if state.phase[0] != TUNED:
        change = math.exp(_gain(state, step) * math.log((grown + 1) / (shrunk + 1)))
        state.widths[step, axis] = min(max(width * change, 1e-200), 1e200)


@inlined
def _observe(state: State, slot: int, step: int) -> None:
    """Welford's update of the moments that the next axes come from."""
    members, gaps, mean = _members(state, step), state.scratch[0], state.means[step]
    state.ages[step] += 1
    age = state.ages[step]
    for k in range(len(members)):
        gaps[k] = state.points[slot, FREE, members[k]] - mean[k]
        mean[k] += gaps[k] / age
        for j in range(k + 1):
            state.scatters[step, k, j] += gaps[k] * (1 - 1 / age) * gaps[j]


@inner
def sweep(rng: np.random.Generator, state: State, slot: int) -> None:
    for step in range(state.first_steps[slot], state.first_steps[slot + 1]):
        kind = state.kinds[step]
        if kind == GIBBS:
            _gibbs(rng, state, slot, step)
        elif kind == HASTINGS:
            _hastings(rng, state, slot, step)
        else:
            # Slices find a posterior of any scale from far off, where a random walk would not.
            if kind == SLICE or state.phase[0] == APPROACHING:
                for axis in range(len(_members(state, step))):
                    _slice(rng, state, slot, step, axis)
            else:
                _metropolis(rng, state, slot, step)
            if state.phase[0] != TUNED:
                _observe(state, slot, step)
