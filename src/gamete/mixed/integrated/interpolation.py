"""With one or two ratios of variances, a few dozen factorisations give the whole likelihood.

Scaling every variance changes it in closed form. What is left is analytic in the ratios, so that
a Chebyshev series converges geometrically, and its last terms show its error.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from gamete.mixed.integrated.coordinates import Coordinates
from gamete.mixed.integrated.likelihood import Likelihood
from gamete.mixed.integrated.posterior import Laplace, Posterior

MOST_RATIOS = 2

_TOLERANCE = 1e-3  # in the log likelihood
_FALL = 12.0  # of the log posterior, from its top to any open side of the box
_FIRST_FALL = 16.0  # along a straight line, which misses a ridge that bends
_STRIDES = 5 * 1.2 ** np.arange(12)  # standard deviations
_FARTHEST = 12.0  # in any coordinate, which is a log
_FIRST_DEGREE, _MOST_NODES = 4, 1200
_MOST_WIDENINGS = 6
_LEAST_RATIO, _MOST_RATIO = 1e-9, 1e7  # over that at the mode
_SEARCHED = 41


class Ratios(NamedTuple):
    """Of some variances to a reference: a known one if there is any, or else the residual.

    A ratio r is at log(r + knee) on its axis, where 0 is a finite and regular place.
    """

    components: np.ndarray
    reference: int
    knees: np.ndarray
    mode: np.ndarray  # covariances

    def places(self, covariances: np.ndarray) -> np.ndarray:
        variances = covariances[:, :, 0, 0]
        return np.log(variances[:, self.components] / variances[:, [self.reference]] + self.knees)

    def covariances(self, places: np.ndarray) -> np.ndarray:
        """With the reference as it is at the mode."""
        covariances = np.repeat(self.mode[None], len(places), axis=0)
        ratios = np.maximum(np.exp(places) - self.knees, _LEAST_RATIO * self.knees)
        covariances[:, self.components, 0, 0] = ratios * self.mode[self.reference, 0, 0]
        return covariances


class Interpolant(NamedTuple):
    ratios: Ratios
    low: np.ndarray
    high: np.ndarray
    series: np.ndarray  # [2, degree, ...]: of the log determinants and of log y'Py
    freedom: int

    def log_likelihood(self, covariances: np.ndarray) -> np.ndarray:
        """Minus infinity outside the box, where the posterior is negligible."""
        ratios = self.ratios
        x = 2 * (ratios.places(covariances) - self.low) / (self.high - self.low) - 1
        determinants, log_squares = self.parts(np.clip(x, -1, 1))
        scale = covariances[:, ratios.reference, 0, 0] / ratios.mode[ratios.reference, 0, 0]
        deviance = determinants + self.freedom * np.log(scale) + np.exp(log_squares) / scale
        return np.where((np.abs(x) <= 1 + 1e-12).all(axis=1), -deviance / 2, -np.inf)

    def parts(self, x: np.ndarray) -> np.ndarray:
        """[2, point], at [point, axis] in [-1, 1]."""
        if x.shape[1] == 0:
            return self.series[:, None].repeat(len(x), axis=1)
        values = self.series @ chebvander(x[:, -1], self.series.shape[-1] - 1).T
        if x.shape[1] == 2:
            values = (values * chebvander(x[:, 0], self.series.shape[1] - 1).T).sum(axis=1)
        return values


def count_ratios(coordinates: Coordinates) -> int | None:
    """None if there are covariances too."""
    if coordinates.known.shape[-1] > 1:
        return None
    return min(coordinates.size, len(coordinates.known) - 1)


def interpolate(
    posterior: Posterior, likelihood: Likelihood, modes: Sequence[Laplace]
) -> Interpolant | None:
    """None if the posterior is too wide for a short series."""
    coordinates, laplace = posterior.coordinates, modes[0]
    mode = coordinates.covariances(laplace.mode[None])[0]
    reference = int(np.setdiff1d(np.arange(len(mode)), coordinates.component).max(initial=-1))
    reference %= len(mode)
    components = np.setdiff1d(coordinates.component, reference)
    at_mode = mode[components, 0, 0] / mode[reference, 0, 0]
    ratios = Ratios(components, reference, at_mode / 3, mode)
    contrasts = 1.0 * (coordinates.component == components[:, None])
    contrasts -= coordinates.component == reference
    centre, (low, high) = ratios.places(mode[None])[0], np.empty((2, len(components)))
    for axis, contrast in enumerate(contrasts):
        ridge = laplace.covariance @ contrast / np.sqrt(contrast @ laplace.covariance @ contrast)
        sides = np.array([_walk_down(posterior, laplace.mode, way) for way in (-ridge, ridge)])
        low[axis], high[axis] = ratios.places(coordinates.covariances(sides))[:, axis]
    peaks = ratios.places(coordinates.covariances(np.array([each.mode for each in modes])))
    low, high = np.minimum(low, peaks.min(axis=0)), np.maximum(high, peaks.max(axis=0))
    ends = np.log(ratios.knees), np.maximum(np.log(at_mode * _MOST_RATIO), high)
    for _ in range(_MOST_WIDENINGS):
        series = _fit_series(likelihood, ratios, low, high)
        if series is None:
            return None
        interpolant = Interpolant(ratios, low, high, series, likelihood.freedom)
        below, above = _open_sides(posterior, interpolant)
        below &= low > ends[0]
        if not (below.any() or above.any()):
            return interpolant
        low = np.where(below, np.maximum(2 * low - centre, ends[0]), low)
        high = np.where(above, np.minimum(2 * high - centre, ends[1]), high)
    return None


def _walk_down(posterior: Posterior, mode: np.ndarray, way: np.ndarray) -> np.ndarray:
    """The first point that is low enough. A side any nearer to a ratio of 0 than it need be can
    take several times the nodes."""
    floor = posterior.log_density(mode[None])[0] - _FIRST_FALL
    for stride in np.unique(_STRIDES.clip(max=_FARTHEST / np.abs(way).max())):
        if not posterior.log_density((point := mode + stride * way)[None])[0] > floor:
            break
    return point


def _fit_series(
    likelihood: Likelihood, ratios: Ratios, low: np.ndarray, high: np.ndarray
) -> np.ndarray | None:
    """Doubles the degree along each axis that needs it. Lobatto's nodes are reused by that."""
    degrees, known = np.full(len(low), _FIRST_DEGREE), dict[bytes, np.ndarray]()
    while (degrees + 1).prod() <= _MOST_NODES and (degrees <= 128).all():
        axes = [np.cos(np.pi * (np.arange(degree + 1) / degree)) for degree in degrees]
        nodes = _grid(axes)
        new = np.array([node.tobytes() not in known for node in nodes])
        covariances = ratios.covariances(low + (high - low) * (nodes[new] + 1) / 2)
        parts = likelihood.parts(covariances, threaded=True)
        if not np.isfinite(parts).all():
            return None
        known |= zip((node.tobytes() for node in nodes[new]), parts.T, strict=True)
        series = np.array([known[node.tobytes()] for node in nodes]).T
        series[1] = np.log(series[1])
        series = series.reshape(2, *(degrees + 1))
        for axis, x in enumerate(axes, 1):
            transform = np.linalg.inv(chebvander(x, len(x) - 1))
            series = np.moveaxis(np.tensordot(transform, series, (1, axis)), 0, axis)
        size = (np.abs(series[0]) + likelihood.freedom * np.abs(series[1])) / 2
        rough = [size.take([-2, -1], axis).sum() > _TOLERANCE for axis in range(len(axes))]
        if not any(rough):
            return series
        degrees[rough] *= 2
    return None


def _open_sides(posterior: Posterior, interpolant: Interpolant) -> tuple[np.ndarray, np.ndarray]:
    """By axis, whether the posterior of the log ratios is still high at its low and high side."""
    coordinates, ratios, count = posterior.coordinates, interpolant.ratios, len(interpolant.low)
    x = _grid([np.linspace(-1, 1, _SEARCHED)] * count)
    places = interpolant.low + (interpolant.high - interpolant.low) * (x + 1) / 2
    covariances, scales = ratios.covariances(places), np.ones((1, 1))
    if ratios.reference in coordinates.component:
        best = np.exp(interpolant.parts(x)[1]) / interpolant.freedom
        scales = best * np.exp(np.linspace(-5, 5, 11)[:, None] * np.sqrt(2 / interpolant.freedom))
    scaled = (covariances * scales[..., None, None, None]).reshape(-1, *ratios.mode.shape)
    points = np.log(coordinates.natural(scaled) / coordinates.origin())
    heights = interpolant.log_likelihood(scaled) + posterior.log_prior(points)
    high_ground = heights.reshape(-1, len(x)).max(axis=0) > heights.max() - _FALL
    return (x[high_ground] == -1).any(axis=0), (x[high_ground] == 1).any(axis=0)


def _grid(axes: list[np.ndarray]) -> np.ndarray:
    """[point, axis]. With no axes there is one point."""
    if not axes:
        return np.zeros((1, 0))
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(axes))
