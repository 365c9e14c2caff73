"""The maximum-likelihood distances between markers, in the order given."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from gamete.genetics.cross import Chromosome, Cross
from gamete.genetics.designs import MarkovChain
from gamete.genetics.hmm import MarkerModel
from gamete.genetics.maps import MAP_FUNCTIONS
from gamete.qtl.checking.likelihood import blocks, keep_markers

_LEAST, _LEAST_START, _MOST = 1e-10, 1e-4, 0.5 - 1e-9  # recombination fractions
_TOLERANCE = 1e-6
_SETTLED = 0.05  # crossovers that the last step may move into or out of an interval
_FEWEST_CYCLES, _MOST_CYCLES, _WORK = 2, 200, 2e8  # the last in calls, over all cycles


class EstimatedMap(NamedTuple):
    positions: (
        np.ndarray
    )  # [parent, marker]: the female then the male map, if the given ones differ
    converged: bool


def estimate_map(cross: Cross, model: MarkerModel, chromosome: Chromosome) -> EstimatedMap:
    """A marker with no calls has no position. The first of the others keeps its own."""
    given = np.array([chromosome.positions])
    if chromosome.male_positions is not None and not chromosome.is_x:
        given = np.array([chromosome.positions, chromosome.male_positions])
    typed = np.flatnonzero(chromosome.calls.any(axis=1))
    positions = np.full(given.shape, np.nan)
    positions[:, typed] = given[:, typed]
    if len(typed) < 2:
        return EstimatedMap(positions, True)
    start = MAP_FUNCTIONS[model.map_function](np.diff(given[:, typed])).clip(_LEAST_START, _MOST)
    calls = sum(c.calls.size for c in cross.chromosomes)
    cycles = int(np.clip(_WORK / calls, _FEWEST_CYCLES, _MOST_CYCLES))
    update = partial(_update, cross, keep_markers(chromosome, typed), model)
    fractions, change = _fixed_point(update, start, cycles)
    positions[:, typed] = given[:, typed[:1]] + _positions(fractions, model)
    return EstimatedMap(positions, change < max(_SETTLED / len(cross), _TOLERANCE))


def _positions(fractions: np.ndarray, model: MarkerModel) -> np.ndarray:
    """The inverse of the map function, by bisection, so that it serves any of them."""
    distances, half = np.zeros(fractions.shape), 1024.0
    while half > _LEAST / 100:
        distances += half * (MAP_FUNCTIONS[model.map_function](distances + half) <= fractions)
        half /= 2
    return np.insert(distances.cumsum(axis=1), 0, 0, axis=1)


def _transitions(chain: MarkovChain, fractions: np.ndarray) -> np.ndarray:
    by_parent = chain.by_parent if len(fractions) == 2 else None
    return by_parent(*fractions) if by_parent else chain.transitions(fractions[0])


def _update(
    cross: Cross, chromosome: Chromosome, model: MarkerModel, fractions: np.ndarray
) -> np.ndarray:
    """One EM step. Its maximisation is a scoring step, which needs only the design's table."""
    female, *male = _positions(fractions, model)
    moved = replace(chromosome, positions=female, male_positions=male[0] if male else None)
    counts = sum(block.transition_counts() for block in blocks(cross, moved, model))
    chain = cross.inheritance(is_x=chromosome.is_x).chain
    at, nudge = partial(_transitions, chain), 1e-6
    nudges = nudge * np.eye(len(fractions))[:, :, None]
    slopes = np.array([at(fractions + x) - at(fractions - x) for x in nudges]) / (2 * nudge)
    table = at(fractions)
    score = (counts * slopes / table).sum(axis=(2, 3))
    information = len(cross) * (slopes**2 / table).sum(axis=3) @ np.array(chain.start)
    return _bounded(fractions + score / information, fractions / 100)


def _bounded(fractions: np.ndarray, floor: np.ndarray) -> np.ndarray:
    return fractions.clip(np.maximum(floor, _LEAST), _MOST)


def _fixed_point(
    update: Callable[[np.ndarray], np.ndarray], point: np.ndarray, cycles: int
) -> tuple[np.ndarray, float]:
    """The point and its last change, by squared extrapolation (SQUAREM): plain EM takes
    thousands of steps on sparse typing."""
    longest = 4.0
    for cycle in range(cycles):
        first = update(point)
        second = update(first)
        change = float(np.abs(second - first).max())
        if change < _TOLERANCE or cycle == cycles - 1:
            break
        move, bend = first - point, second - 2 * first + point
        length = np.clip(np.linalg.norm(move) / (np.linalg.norm(bend) + 1e-300), 1, longest)
        longest *= 2 if length == longest else 1
        point = update(_bounded(point + 2 * length * move + length**2 * bend, second / 4))
    return second, change
