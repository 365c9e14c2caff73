"""Missing values by data augmentation, pooled by Rubin's rules.

Each round fills the gaps by Gibbs sweeps, fits the filled rows, and draws the next round's
parameters around that fit. The spread of the fits is the information that was lost.
"""

from typing import NamedTuple

import numpy as np

from gamete.ising.patterns import MISSING, Patterns
from gamete.ising.pseudo.sandwich import sandwich_variances
from gamete.ising.pseudo.solver import Solver
from gamete.ising.sweeps import sweep

MOST_ROUNDS = 500
_FEWEST_ROUNDS = 25
_SWEEPS = 3
_TOLERANCE = 1e-3
_MOST_NOISE = 0.05  # the share of any variance that may be Monte Carlo error


class Pooled(NamedTuple):
    values: np.ndarray  # in the order of `Solver.reported`
    variances: np.ndarray
    imputations: int  # 0 if nothing is missing
    settled: bool


def count_copies(patterns: Patterns) -> np.ndarray:
    """[pattern]: individuals with the same gaps are each filled on their own."""
    return np.where((patterns.rows == MISSING).any(axis=1), np.ceil(patterns.counts), 1.0)


def unfold(patterns: Patterns) -> Patterns:
    copies = count_copies(patterns).astype(int)
    return Patterns(patterns.rows.repeat(copies, axis=0), (patterns.counts / copies).repeat(copies))


def pool_imputations(solver: Solver, rows: np.ndarray, rng: np.random.Generator) -> Pooled | None:
    """`rows` are the solver's, with their gaps. None as soon as a filled table separates."""
    regressions, neighbours = solver.regressions, solver.regressions.neighbours
    incomplete = np.flatnonzero((rows == MISSING).any(axis=1))
    states = np.ascontiguousarray(rows[incomplete], np.int8)
    free, means = states == MISSING, regressions.centres[:-1]
    theta = np.concatenate([np.log(means / (1 - means)), np.zeros(len(solver.graph.edges))])
    fits: list[np.ndarray] = []
    within: list[np.ndarray] = []
    goal = _FEWEST_ROUNDS
    while True:
        sweep(neighbours, theta[neighbours.parameters], states, free, _SWEEPS, rng)
        regressions.columns[:-1, incomplete] = states.T
        centred = solver.solve(_TOLERANCE)
        fits.append(solver.reported(centred))
        if len(fits) in (goal * 3 // 5, goal) and not solver.separated:
            within.append(sandwich_variances(solver))
        if solver.separated:
            return None
        if len(fits) == goal:
            pooled = _pool(np.array(fits[goal // 5 :]), np.mean(within, axis=0))
            if pooled.settled or goal == MOST_ROUNDS:
                return pooled
            goal = min(goal * 3 // 2, MOST_ROUNDS)
        theta = solver.reported(centred + solver.draw_error(rng))


def _pool(fits: np.ndarray, within: np.ndarray) -> Pooled:
    between = fits.var(axis=0, ddof=1)
    total = within + between
    # Successive fits are correlated by about the fraction of information that is missing.
    lost = between / total
    noise = between * np.minimum((1 + lost) / (1 - lost) / len(fits), 1.0)
    settled = bool((noise <= _MOST_NOISE * total).all())
    return Pooled(fits.mean(axis=0), total + noise, len(fits), settled)
