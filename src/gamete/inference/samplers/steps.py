"""The updates that make up a sweep. `parameters` is a name, a list of them, or None for all."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

Names = str | Sequence[str] | None
Density = Callable[[np.ndarray], Any]
PairFunction = Callable[[np.ndarray, np.ndarray], Any]
Draw = Callable[[np.ndarray, np.random.Generator], Any]


@dataclass(frozen=True)
class Gibbs:
    """`draw(theta, rng)` returns these parameters, drawn together given all the others.

    `log_density(theta)` is the log of that conditional density with its constants, for Chib's
    estimate of the marginal likelihood.
    """

    parameters: Names
    draw: Draw
    log_density: Density | None = None


@dataclass(frozen=True)
class Hastings:
    """`propose(theta, rng)` returns new values for these parameters.

    `log_density(new, old)` is the log density of proposing the whole vector `new` from `old`, or
    "symmetric". It has no default, as leaving it out by oversight would give wrong draws.
    """

    parameters: Names
    propose: Draw
    log_density: PairFunction | str


@dataclass(frozen=True)
class Metropolis:
    """Random-walk and independent proposals, whose shape and size are learned in warm-up."""

    parameters: Names = None


@dataclass(frozen=True)
class Slice:
    """Slice sampling (Neal 2003), along axes that warm-up learns to make uncorrelated."""

    parameters: Names = None


Step = Gibbs | Hastings | Metropolis | Slice
