"""A Brownian curve seen through noise, on grids of several sizes. Its posterior is normal."""

import itertools
import math

import numpy as np
from numba import njit

import gamete

_rng = np.random.default_rng(3)
PLACES = _rng.random(40)
VALUES = np.sin(4 * PLACES) + _rng.normal(size=40)
LOG_2PI = math.log(2 * math.pi)


@njit
def log_likelihood(f):
    total = 0.0
    for j in range(len(VALUES)):
        total -= ((VALUES[j] - f[round(PLACES[j] * (len(f) - 1))]) ** 2 + LOG_2PI) / 2
    return total


@njit
def log_prior(f):
    steps, squares = len(f) - 1, 0.0
    for i in range(steps):
        squares += (f[i + 1] - f[i]) ** 2
    return (steps * math.log(steps) - f[0] ** 2 - steps * squares - len(f) * LOG_2PI) / 2


@njit
def one_by_one(f, rng):
    steps, counts, sums = len(f) - 1, np.zeros(len(f)), np.zeros(len(f))
    counts[0] = 1
    for j in range(len(VALUES)):
        counts[round(PLACES[j] * steps)] += 1
        sums[round(PLACES[j] * steps)] += VALUES[j]
    for i in range(len(f)):
        precision, pull = counts[i], sums[i]
        for k in (i - 1, i + 1):
            if 0 <= k <= steps:
                precision, pull = precision + steps, pull + steps * f[k]
        f[i] = pull / precision + rng.standard_normal() / math.sqrt(precision)
    return f


@njit
def refine(f, u):
    fine = np.empty(len(f) + len(u))
    for i in range(len(fine)):
        k = i // 2
        fine[i] = (f[k] + f[k + 1] + u[k] / math.sqrt(len(u))) / 2 if i % 2 else f[k]
    return fine


@njit
def coarsen(f, u):
    steps, both = len(f) // 2, np.empty(len(f))
    for k in range(steps + 1):
        both[k] = f[2 * k]
    for k in range(steps):
        both[steps + 1 + k] = (2 * f[2 * k + 1] - f[2 * k] - f[2 * k + 2]) * math.sqrt(steps)
    return both


def levels(finest):
    """The model with this many steps, and the jumps that join it to those of half as many."""
    models = [
        gamete.Model(
            log_likelihood,
            log_prior,
            {"f": [(None, None)] * (2**power + 1)},
            steps=[gamete.Gibbs("f", one_by_one)],
        )
        for power in range(2, finest.bit_length())
    ]
    jumps = []
    for coarse, fine in itertools.pairwise(models):
        steps = coarse.size - 1
        jacobian = -steps * math.log(4 * steps) / 2
        jumps.append(gamete.Jump(coarse, fine, refine, coarsen, log_jacobian=jacobian))
    return models[-1], jumps


def exact_posterior(steps):
    """Its mean and standard deviation at each node."""
    grid = np.linspace(0, 1, steps + 1)
    seen = np.eye(steps + 1)[np.rint(PLACES * steps).astype(int)]
    covariance = np.linalg.inv(np.linalg.inv(1 + np.minimum.outer(grid, grid)) + seen.T @ seen)
    return covariance @ seen.T @ VALUES, np.sqrt(np.diag(covariance))
