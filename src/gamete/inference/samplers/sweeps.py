"""The kernels that sweep every slot, swapping neighbours if they form a ladder, or visit points."""

import math
from typing import NamedTuple

import numpy as np

from gamete.core.jit import inner, kernel
from gamete.core.references import by_reference
from gamete.inference.samplers.state import (
    FREE,
    JACOBIAN,
    SAVED,
    STRETCH,
    THETA,
    State,
    copy_point,
    evaluate,
    log_density,
    set_free,
    set_theta,
)
from gamete.inference.samplers.updates import sweep

SWEEPS, TRIPS = 0, 1
_FROM_COLD, _FROM_HOT = 1, 2


class Ladder(NamedTuple):
    """Slot 0 is the coldest."""

    rejections: np.ndarray  # [slot]: summed chances of refusing a swap with the next; or empty
    headings: np.ndarray  # [slot]: the end that its point last came from
    counts: np.ndarray  # of SWEEPS, and of round TRIPS


def empty_ladder(rungs: int) -> Ladder:
    return Ladder(np.zeros(max(rungs - 1, 0)), np.zeros(rungs, np.int64), np.zeros(2, np.int64))


@inner
def note_end(headings: np.ndarray, counts: np.ndarray, place: int, cold: bool, hot: bool) -> None:
    """A round trip goes from the cold end to the hot one and back."""
    if cold:
        counts[TRIPS] += headings[place] == _FROM_HOT
        headings[place] = _FROM_COLD
    elif hot and headings[place]:
        headings[place] = _FROM_HOT


@inner
def _swap_neighbours(rng: np.random.Generator, state: State, ladder: Ladder) -> None:
    """Even and odd pairs by turns, so that points keep their direction (Syed et al. 2022)."""
    headings, size = ladder.headings, state.sizes[0]
    for cold in range(len(ladder.rejections)):
        hot = cold + 1
        gain = log_density(state, cold, hot) - log_density(state, cold, cold)
        ratio = gain + (log_density(state, hot, cold) - log_density(state, hot, hot))
        ladder.rejections[cold] += 1 - math.exp(min(ratio, 0.0))
        if (cold + ladder.counts[SWEEPS]) % 2 and ratio > -rng.standard_exponential():
            copy_point(state, cold, SAVED, size)
            copy_point(state, hot, cold, size)
            copy_point(state, SAVED, hot, size)
            headings[cold], headings[hot] = headings[hot], headings[cold]
    for place in range(len(headings)):
        note_end(headings, ladder.counts, place, place == 0, place == len(headings) - 1)
    ladder.counts[SWEEPS] += 1


@kernel
def sweep_slots(
    rng: np.random.Generator,
    whole_state: State,
    ladder: Ladder,
    thin: int,
    thetas: np.ndarray,  # [draw, slot, parameter], for as many slots as are wanted
    parts: np.ndarray,  # [draw, slot, part]
    trips: np.ndarray,
) -> None:
    state = by_reference(whole_state)
    for draw in range(len(parts)):
        for _ in range(thin):
            for slot in range(len(state.sizes)):
                sweep(rng, state, slot)
            _swap_neighbours(rng, state, ladder)
        trips[draw] = ladder.counts[TRIPS]
        for slot in range(len(state.sizes)):
            for part in range(4):
                parts[draw, slot, part] = state.parts[slot, part]
            for i in range(state.sizes[slot] * (slot < thetas.shape[1])):
                thetas[draw, slot, i] = state.points[slot, THETA, i]


@kernel
def visit(
    rng: np.random.Generator,
    whole_state: State,
    slot: int,
    members: np.ndarray,
    natural: bool,
    weighing: bool,
    values: np.ndarray,  # [point, member]: replaced by those on the other scale
    parts: np.ndarray,  # [point, part]: the members' Jacobian, and the rest if weighing
) -> None:
    state = by_reference(whole_state)
    for row in range(len(values)):
        jacobian = 0.0
        for k in range(len(members)):
            if natural:
                set_theta(rng, state, slot, members[k], values[row, k])
            else:
                set_free(state, slot, members[k], values[row, k])
            values[row, k] = state.points[slot, FREE if natural else THETA, members[k]]
            jacobian += state.points[slot, STRETCH, members[k]]
        if weighing:
            evaluate(rng, state, slot)
            for part in range(4):
                parts[row, part] = state.parts[slot, part]
        parts[row, JACOBIAN] = jacobian
