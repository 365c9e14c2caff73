"""Closed forms for the polynomial regression of the comparison's example, by dense algebra."""

import numpy as np
from scipy import special, stats

from gamete.comparison.example import SCALE, SHAPE, SPREAD


class ExactRegression:
    def __init__(self, x, y, degree):
        self.y, self.design = y, np.vander(x, degree + 1, increasing=True)
        self.spread = np.eye(len(y)) + SPREAD * self.design @ self.design.T
        self.covariance = np.linalg.inv(self.design.T @ self.design + np.eye(degree + 1) / SPREAD)
        self.centre = self.covariance @ self.design.T @ y
        self.shape = SHAPE + len(y) / 2
        self.scale = SCALE + y @ np.linalg.solve(self.spread, y) / 2
        self.variance = self.scale / (self.shape - 1)
        self.squares = ((y - self.design @ self.centre) ** 2).sum()
        self.leverage = np.trace(self.design @ self.covariance @ self.design.T)

    def log_marginal(self, rows=slice(None)):
        shape = self.spread[rows][:, rows] * SCALE / SHAPE
        return stats.multivariate_t(shape=shape, df=2 * SHAPE).logpdf(self.y[rows])

    def left_out(self):
        everyone = np.arange(len(self.y))
        return np.array([self.log_marginal() - self.log_marginal(everyone != i) for i in everyone])

    def plug_in_pd(self):
        log_variance = np.log(self.scale) - special.digamma(self.shape)
        precision = self.shape / self.scale
        return (
            len(self.y) * (log_variance - np.log(self.variance))
            + self.squares * (precision - 1 / self.variance)
            + self.leverage
        )

    def loss(self):
        return self.squares, self.variance * (len(self.y) + self.leverage)

    def prediction(self, x):
        """The posterior of the curve at x."""
        row = x ** np.arange(len(self.centre))
        scale = np.sqrt(row @ self.covariance @ row * self.scale / self.shape)
        return stats.t(2 * self.shape, row @ self.centre, scale)


def simulate_line(seed, count=30, slope=0.8):
    x = np.linspace(-1, 1, count)
    return x, 1 + slope * x + np.random.default_rng(seed).standard_normal(count)
