"""The log posterior of the couplings as a quadratic, under which every graph has a closed form."""

from typing import NamedTuple, Protocol

import numpy as np

from gamete.ising.estimate import WEAK_SD

# A narrower prior would shrink a strong coupling, and leave the rest of it to indirect edges.
COUPLING_SD = WEAK_SD
PRECISION = COUPLING_SD**-2


class Quadratic(NamedTuple):
    """`slope @ b - b @ curvature @ b / 2`, with the prior in and the fields integrated out."""

    curvature: np.ndarray
    slope: np.ndarray

    def log_evidence(self, held: np.ndarray) -> float:
        curvature, slope = self.curvature[np.ix_(held, held)], self.slope[held]
        volume = np.linalg.slogdet(curvature / PRECISION)[1]
        return float(slope @ np.linalg.solve(curvature, slope) - volume) / 2

    def toggles(self, held: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return toggles(self.curvature[held], np.diag(self.curvature), self.slope, held)

    def given(self, held: np.ndarray) -> "Quadratic":
        """Of the others, with those that are `held` integrated out."""
        across = self.curvature[np.ix_(held, ~held)]
        weights = np.linalg.solve(self.curvature[np.ix_(held, held)], across).T
        curvature = self.curvature[np.ix_(~held, ~held)] - weights @ across
        return Quadratic(curvature, self.slope[~held] - weights @ self.slope[held])


class Expansion(Protocol):
    """About the fit of one graph, the anchor. A graph is a mask over the candidate edges."""

    anchor: np.ndarray
    searched: np.ndarray  # a mask that holds the anchor's edges
    quadratic: Quadratic  # of the searched edges
    log_factors: np.ndarray  # [edge not searched]: its Bayes factor for joining the anchor
    notes: tuple[str, ...]

    def log_evidence(self, held: np.ndarray) -> float:
        """By Laplace's method at this graph's own fit, up to a constant."""


class Surface(Protocol):
    refits: int  # how many calls of `log_evidence` are affordable

    def expand(self, anchor: np.ndarray) -> Expansion: ...


def toggles(
    held_rows: np.ndarray, diagonal: np.ndarray, slope: np.ndarray, held: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each term's log Bayes factor, and its effect when in, with the other held terms in.

    `held_rows` and `diagonal` are all that this needs of the curvature.
    """
    inverse = np.linalg.inv(held_rows[:, held])
    fitted = inverse @ slope[held]
    precision = diagonal - np.einsum("ij,ij->j", inverse @ held_rows, held_rows)
    precision[held] = 1 / np.diag(inverse)
    precision = precision.clip(PRECISION)
    effects = (slope - fitted @ held_rows) / precision
    effects[held] = fitted
    return (effects**2 * precision - np.log(precision / PRECISION)) / 2, effects
