"""The pines and onion models, with the priors of the reference results."""

import math

import numpy as np
import pandas as pd
from scipy.optimize import curve_fit

import gamete

PINES_EVIDENCE = {"density": -309.92433, "adjusted_density": -301.43510}
PINES_LOG_FACTOR = math.log(4862.1)
ONION_EVIDENCE = {"logistic": -86.644, "gompertz": -89.708}
REAL, POSITIVE = (None, None), (0, None)


def unchanged(function):
    return function


def pines(folder, predictor, jit=unchanged, gibbs=False):
    table = pd.read_csv(folder / "classics" / "pines.csv")
    y = table["strength"].to_numpy(float)
    x = (table[predictor] - table[predictor].mean()).to_numpy()
    n, squares, total, products = len(y), x @ x, y.sum(), x @ y

    @jit
    def log_normal(value, mean, variance):
        return -((value - mean) ** 2 / variance + math.log(2 * math.pi * variance)) / 2

    @jit
    def log_inverse_gamma(value, shape, rate):
        return shape * math.log(rate / value) - math.lgamma(shape) - math.log(value) - rate / value

    @jit
    def log_likelihood(theta):
        return log_normal(y, theta[0] + theta[1] * x, theta[2])

    @jit
    def log_prior(theta):
        line = log_normal(theta[0], 3000.0, 1e6) + log_normal(theta[1], 185.0, 1e4)
        return line + log_inverse_gamma(theta[2], 3.0, 180_000.0)

    @jit
    def line_moments(theta):
        va, vb = 1 / (n / theta[2] + 1e-6), 1 / (squares / theta[2] + 1e-4)
        return va * (total / theta[2] + 3000e-6), va, vb * (products / theta[2] + 185e-4), vb

    @jit
    def draw_line(theta, rng):
        ma, va, mb, vb = line_moments(theta)
        return rng.normal(ma, math.sqrt(va)), rng.normal(mb, math.sqrt(vb))

    @jit
    def line_density(theta):
        ma, va, mb, vb = line_moments(theta)
        return log_normal(theta[0], ma, va) + log_normal(theta[1], mb, vb)

    @jit
    def rate(theta):
        return 180_000 + ((y - theta[0] - theta[1] * x) ** 2).sum() / 2

    draw_variance = jit(lambda theta, rng: rate(theta) / rng.standard_gamma(3 + n / 2))
    variance_density = jit(lambda theta: log_inverse_gamma(theta[2], 3 + n / 2, rate(theta)))
    steps = [
        gamete.Gibbs(["a", "b"], draw_line, line_density),
        gamete.Gibbs("s2", draw_variance, variance_density),
    ]
    bounds = {"a": REAL, "b": REAL, "s2": POSITIVE}
    return gamete.Model(
        log_likelihood, log_prior, bounds, name=predictor, data=y, steps=steps * gibbs
    )


def pines_jump(first, second, jit=unchanged):
    """The second fits better, so its residual variance is about a third less."""
    return gamete.Jump(
        first,
        second,
        jit(lambda theta, u: (theta[0], theta[1], 0.7 * theta[2])),
        jit(lambda theta, u: (theta[0], theta[1], theta[2] / 0.7)),
        log_jacobian=math.log(0.7),
    )


def onion(folder, name):
    time, weight = pd.read_csv(folder / "classics" / "onion.csv").to_numpy(float).T

    def curve(time, a, b, c):
        rise = np.exp(b - c * time)
        return a / (1 + rise) if name == "logistic" else a * np.exp(-rise)

    centre, covariance = curve_fit(curve, time, weight, (700, 3, 0.5))
    precision = np.linalg.inv(1000 * covariance)
    constant = np.linalg.slogdet(precision / (2 * math.pi))[1] / 2
    constant += 0.001 * math.log(0.001) - math.lgamma(0.001)

    def log_likelihood(theta):
        residuals = weight - curve(time, *theta[:3])
        return (math.log(theta[3] / (2 * math.pi)) - theta[3] * residuals**2) / 2

    def log_prior(theta):
        gap = theta[:3] - centre
        return constant - gap @ precision @ gap / 2 - 0.999 * math.log(theta[3]) - 0.001 * theta[3]

    bounds = {"a": REAL, "b": REAL, "c": REAL, "tau": POSITIVE}
    return gamete.Model(log_likelihood, log_prior, bounds, name=name, data=weight)


def assert_standard(scores):
    """Errors over their stated sizes, from repeated seeds: centred, and neither large nor tiny."""
    scores, count = np.array(scores), len(scores)
    assert abs(scores.mean()) < 4 / math.sqrt(count)
    assert 0.75 - 3 / math.sqrt(2 * count) < scores.std() < 1 + 3 / math.sqrt(2 * count)
