"""Drawing a cross's genotypes, and the calls made of them."""

import numpy as np

from gamete.genetics.designs import MISSING, Inheritance
from gamete.genetics.hmm import MarkerModel


def draw_states(
    inheritance: Inheritance, positions: np.ndarray, model: MarkerModel, rng: np.random.Generator
) -> np.ndarray:
    """Each individual's true state at these ordered positions: [position, individual]."""
    size, start = len(inheritance.membership), inheritance.chain.start
    states = np.empty((len(positions), size), np.uint8)
    states[0] = rng.choice(len(start), size, p=start)
    bounds = model.transitions(inheritance, np.diff(positions)).cumsum(axis=2)[:, :, :-1]
    for index, bound in enumerate(bounds):
        uniform = rng.random(size)
        states[index + 1] = sum(uniform > column[states[index]] for column in bound.T)
    return states


def call_genotypes(
    inheritance: Inheritance,
    states: np.ndarray,
    model: MarkerModel,
    missing: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """Calls of these states, some wrong and some missing."""
    count = len(inheritance.chain.start)
    called = states.copy()
    wrong = rng.random(states.shape, np.float32) < model.error_prob
    called[wrong] = (called[wrong] + rng.integers(1, count, wrong.sum())) % count
    calls = np.take_along_axis(inheritance.genotypes, called, axis=0)
    calls[rng.random(states.shape, np.float32) < missing] = MISSING
    return calls
