"""The estimated covariances as a vector: variances, and canonical partial correlations.

Any partial correlations inside (-1, 1) give a positive definite matrix (Lewandowski, Kurowicka
and Joe 2009, Journal of Multivariate Analysis 100, 1989-2001).
"""

import numpy as np

from gamete.mixed.matrices import pad
from gamete.mixed.model import Model
from gamete.mixed.priors import Prior

# Past these the equations lose their precision, and the likelihood has long been level.
_LOG_RANGE = 23.0
# A term's variance can shrink further without harm, and a prior in other units takes it there.
_LOG_TERM_FLOOR = -60.0


class Coordinates:
    """A *point* has logarithms of variances over their starting values, and inverse tanh."""

    def __init__(self, model: Model, prior: Prior) -> None:
        self.known = pad([np.nan_to_num(component.known) for component in model.components])
        self.component, self.row, self.column = np.nonzero(np.tril(prior.free))
        self.is_variance = self.row == self.column
        self.size = len(self.row)
        even = prior.floors[self.row % model.traits] / (len(model.terms) + 1)
        # An inverse Wishart allows little below this, however small the trait's units.
        least = prior.scatters[self.component, self.row, self.row] / (
            prior.beliefs[self.component] + len(model.response)
        )
        self._start = np.maximum(even / prior.sizes[self.component], least)
        of_term = self.is_variance & (self.component < len(model.terms))
        self._lowest = np.where(of_term, _LOG_TERM_FLOOR, -_LOG_RANGE)
        self._widths = prior.widths
        self._correlation_powers = prior.widths[self.component] - self.column

    def covariances(self, points: np.ndarray) -> np.ndarray:
        """[point, component, effect, effect]."""
        values = np.where(self.is_variance, np.exp(np.minimum(points, 700)), np.tanh(points))
        return self.assemble(values)

    def natural(self, covariances: np.ndarray) -> np.ndarray:
        """[point, estimated entry]."""
        return covariances[:, self.component, self.row, self.column]

    def origin(self) -> np.ndarray:
        """[estimated entry]: the natural values at the point 0."""
        return self.natural(self.covariances(np.zeros((1, self.size))))[0]

    def assemble(self, values: np.ndarray) -> np.ndarray:
        """From variances over their starting values, and partial correlations."""
        covariances = np.repeat(self.known[None], len(values), axis=0)
        for k in np.unique(self.component):
            width = self._widths[k]
            factor, left = np.zeros((len(values), width, width)), np.ones((len(values), width))
            variances = covariances[:, k].diagonal(0, 1, 2)[:, :width].copy()
            for i in np.flatnonzero(self.component == k):
                row, column = self.row[i], self.column[i]
                if row == column:
                    variances[:, row] = values[:, i] * self._start[i]
                else:
                    factor[:, row, column] = values[:, i] * np.sqrt(left[:, row])
                    left[:, row] *= 1 - values[:, i] ** 2
            factor[:, range(width), range(width)] = np.sqrt(left)
            factor *= np.sqrt(variances)[:, :, None]
            covariances[:, k, :width, :width] = factor @ factor.swapaxes(1, 2)
        return covariances

    def to_compact(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Standard deviations and arcsines, and their derivatives."""
        sds, cosines = np.exp(points / 2), np.exp(_log_unexplained(points) / 2)
        compact = np.where(self.is_variance, sds, np.arctan2(np.tanh(points), cosines))
        return compact, np.where(self.is_variance, sds / 2, cosines)

    def from_compact(self, compact: np.ndarray) -> np.ndarray:
        """What is past a boundary comes out far out of range."""
        angles = np.clip(compact, -np.pi / 2, np.pi / 2)
        logarithms = 2 * np.log(np.maximum(compact, 1e-20))
        return np.where(self.is_variance, logarithms, np.arcsinh(np.tan(angles)))

    def log_jacobian(self, points: np.ndarray) -> np.ndarray:
        widths = self._widths[self.component]
        correlations = self._correlation_powers * _log_unexplained(points)
        return np.where(self.is_variance, (widths + 1) * points, correlations).sum(axis=1) / 2

    def within_range(self, points: np.ndarray) -> np.ndarray:
        owners = (self.component == np.unique(self.component)[:, None]) & ~self.is_variance
        log_determinants = _log_unexplained(points) @ owners.T
        inside = ((self._lowest < points) & (points < _LOG_RANGE)).all(axis=1)
        return inside & (log_determinants > -_LOG_RANGE).all(axis=1)


def _log_unexplained(points: np.ndarray) -> np.ndarray:
    """log(1 - tanh ** 2)."""
    return 2 * (np.log(2) - np.logaddexp(points, -points))
