"""Regressions that are maximised together: all of them, sharing couplings, or one alone."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotri

from gamete.ising.pseudo.regressions import Regressions

_MOST_STEPS = 300
_LONGEST_STEP = 4.0
_ROUNDING = 1e-12
_SLOW = 0.1  # the curvature is kept while each step leaves less than this share of the gain
_NEAR_TOP = 0.01
# Under separation a coupling's variance grows e-fold with each of Newton's steps, without end.
_FLAT_VARIANCE = 400.0
_FLAT_INFLATION = 1e11  # with huge counts, rounding would stop its growth soon after this
_GRADIENT_ROUNDING = 1e-15
_SINGLE_FROM = 10_000_000  # products in one curvature, from which single precision pays
_SINGLE_INFLATION = 1e3  # up to which it is accurate


class Group:
    """Each regression has the prior precision `ridge` on each of its couplings.

    A coupling is in two regressions, so its prior is then counted as often as its data.
    """

    def __init__(self, regressions: Regressions, variables: Sequence[int], ridge: float) -> None:
        self.regressions, neighbours = regressions, regressions.neighbours
        own = [neighbours.parameters[neighbours.of(variable)] for variable in variables]
        self.parameters, uses = np.unique(np.concatenate(own), return_counts=True)
        self.places = {
            variable: np.searchsorted(self.parameters, parameters)
            for variable, parameters in zip(variables, own, strict=True)
        }
        self.is_coupling = self.parameters >= regressions.graph.variables
        self.ridge = ridge * uses * self.is_coupling
        means = regressions.centres[self.parameters[~self.is_coupling]]
        self.coefficients = np.zeros(len(self.parameters))
        self.coefficients[~self.is_coupling] = np.log(means / (1 - means))
        products = len(regressions.counts) * len(own[0]) ** 2
        self.precision: type = np.float32 if len(own) == 1 and products > _SINGLE_FROM else float
        self.inverse = np.empty((0, 0))  # of the curvature where it was last taken
        self.inflations = np.empty(0)  # of the variances there, by collinearity
        self.flat = np.empty(0, int)  # the couplings that have no finite estimate
        self.steps, self.converged = 0, False

    def evaluate(self, coefficients: np.ndarray, counts: np.ndarray) -> tuple[float, np.ndarray]:
        """The log pseudo-likelihood and its gradient, without the prior."""
        value, gradient = 0.0, np.zeros(len(coefficients))
        for variable, places in self.places.items():
            part, slope, _ = self.regressions.evaluate(variable, coefficients[places], counts)
            value += part
            gradient[places] += slope
        return value, gradient

    def climb(self, tolerance: float) -> None:
        """Newton's method, until the squared step in standard errors is below `tolerance`."""
        height, gradient = self._penalised(self.coefficients)
        self.converged, previous = False, np.inf
        for self.steps in range(_MOST_STEPS):
            if not self.inverse.size or gradient @ self.inverse @ gradient > _SLOW * previous:
                self.measure()
                near_top = gradient @ self.inverse @ gradient < _NEAR_TOP - height / _FLAT_INFLATION
                if near_top and self.find_flat():
                    return
            step = self.inverse @ gradient
            previous = gradient @ step
            if previous < tolerance + (_GRADIENT_ROUNDING * height) ** 2:
                self.converged = True
                return
            step *= min(1.0, _LONGEST_STEP / np.abs(step).max())
            lowest = height - _ROUNDING * (abs(height) + self.regressions.counts.sum())
            while (trial := self._penalised(self.coefficients + step))[0] < lowest:
                step /= 2
            self.coefficients += step
            height, gradient = trial

    def measure(self) -> None:
        """Take the curvature at the present coefficients."""
        curvature = np.diag(self.ridge)
        for variable, places in self.places.items():
            block = self.regressions.curvature(variable, self.coefficients[places], self.precision)
            curvature[np.ix_(places, places) if len(self.places) > 1 else ...] += block
        self.inverse = invert(curvature)
        self.inflations = curvature.diagonal() * self.inverse.diagonal()
        if self.precision is np.float32 and self.inflations.max() > _SINGLE_INFLATION:
            self.precision = float
            self.measure()

    def find_flat(self) -> bool:
        """Near the top, and with the curvature just taken."""
        loose = (self.inverse.diagonal() > _FLAT_VARIANCE) | (self.inflations > _FLAT_INFLATION)
        self.flat = self.parameters[loose & self.is_coupling & (self.ridge == 0)]
        return bool(len(self.flat))

    def _penalised(self, coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = self.evaluate(coefficients, self.regressions.counts)
        pull = self.ridge * coefficients
        return value - pull @ coefficients / 2, gradient - pull


def invert(curvature: np.ndarray) -> np.ndarray:
    """A singular one gives huge variances along its flat directions."""
    for jitter in 10.0 ** np.arange(-16, 1, 2):
        lifted = curvature + np.diag(jitter * (curvature.diagonal() + 1))
        factor, failed = dpotrf(lifted.T, lower=True, overwrite_a=True)
        if not failed:
            break
    lower = dpotri(factor, lower=True, overwrite_c=True)[0]
    return lower + np.tril(lower, -1).T
