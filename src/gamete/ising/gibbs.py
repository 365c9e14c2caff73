"""Draws and conditional chances from a fitted model that is too wide for an exact engine."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gamete.inference.chains import RunSettings, Samples, run_and_describe
from gamete.inference.diagnostics import judge, probability_error, summarise
from gamete.ising.graph import Graph
from gamete.ising.neighbours import Neighbours, list_neighbours
from gamete.ising.patterns import MISSING
from gamete.ising.sweeps import sweep

_FEWEST_CHAINS = 4
_FEWEST_DRAWS = 2500
_SETTLING_SWEEPS = 100
_MOST_SWEEPS = 50_000  # in a chain; if they still disagree, they are held in different modes
_SPACING = 3  # autocorrelation times between draws


class Sampled(NamedTuple):
    """Unless `converged`, the chains disagree, and the rest must not be used."""

    draws: np.ndarray  # [count, variable], int8: close to independent
    marginals: np.ndarray  # [variable]: the chance of a 1
    errors: np.ndarray  # [variable]: the marginals' Monte Carlo errors
    converged: bool


class _Judged(NamedTuple):
    shortfall: float
    converged: bool
    errors: np.ndarray
    memory: float  # the longest autocorrelation time, in draws


class _Chain:
    def __init__(
        self, neighbours: Neighbours, theta: np.ndarray, given: np.ndarray, rng: np.random.Generator
    ) -> None:
        self.neighbours, self.weights, self.rng = neighbours, theta[neighbours.parameters], rng
        self.free, self.sweeps = given[None] == MISSING, 0
        self.state = np.where(self.free, rng.integers(2, size=len(given)), given).astype(np.int8)

    def sample(self, draws: int, thin: int) -> Samples:
        states = np.empty((draws, self.state.size), np.int8)
        for draw in range(draws):
            sweep(self.neighbours, self.weights, self.state, self.free, thin, self.rng)
            states[draw] = self.state
        self.sweeps += draws * thin
        return {"states": states}

    def adapt(self, progress: float) -> None:
        """There is nothing to tune."""


def draw_by_gibbs(
    graph: Graph, theta: np.ndarray, given: np.ndarray, count: int, run: RunSettings
) -> Sampled:
    """Given the values of the one row `given` that are not MISSING. `count` may be 0."""
    neighbours, given = list_neighbours(graph), np.broadcast_to(given, graph.variables)
    chains: list[_Chain] = []

    def start(rng: np.random.Generator) -> _Chain:
        # Random starts can all fall into one mode, so every second is the opposite of a mode.
        chain = _Chain(neighbours, theta, given, rng)
        if len(chains) % 2:
            chain.state = chains[-1].state ^ chain.free
        else:
            chain.sample(1, _SETTLING_SWEEPS)
        chains.append(chain)
        return chain

    def describe(samples: Samples) -> _Judged:
        judged = _judge_states(graph, theta, samples["states"])
        return judged._replace(shortfall=0.0) if chains[0].sweeps > _MOST_SWEEPS else judged

    run = replace(run, chains=max(run.chains, _FEWEST_CHAINS), fewest_draws=_FEWEST_DRAWS)
    trial, judged = run_and_describe(start, describe, run)
    if trial.stop == "interrupted":
        raise KeyboardInterrupt
    thin = math.ceil(_SPACING * judged.memory * trial.thin) if judged.converged else 1
    each = [chain.sample(-(-count // len(chains)), thin)["states"] for chain in chains]
    draws = np.stack(each, axis=1).reshape(-1, graph.variables)[:count]
    marginals = trial.samples["states"].mean(axis=(0, 1))
    return Sampled(draws, marginals, judged.errors, judged.converged)


def _judge_states(graph: Graph, theta: np.ndarray, states: np.ndarray) -> _Judged:
    """By each variable, and by the energy, which can differ between modes that they do not."""
    columns = np.ascontiguousarray(states.transpose(2, 0, 1))
    errors = np.array([probability_error(column) for column in columns])
    energies = np.zeros(states.shape[:2])
    for (first, second), weight in zip(graph.terms, theta, strict=True):
        energies += weight * (columns[first] & columns[second])
    energy = summarise(energies)
    verdict = judge({"energy": energy}, {"variables": float(errors.max())})
    means = columns.mean(axis=(1, 2))
    spreads = np.maximum(means * (1 - means), 1 / energies.size)
    memory = energies.size * max((errors**2 / spreads).max(), 1 / (energy["ess"] or energies.size))
    return _Judged(verdict.shortfall, verdict.summary["converged"], errors, memory)
