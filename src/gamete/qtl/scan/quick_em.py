"""EM for a normal trait in single precision, to find where the LOD is highest among many fits.

It is the model of `mixture.Normal`, some ten times faster, and good to about 0.002 LOD.
"""

import math

import numpy as np

from gamete.core.jit import inner, kernel
from gamete.inference.vectors import ONE, ZERO, exp_negative, sum_of_logs

_TOLERANCE = 1e-4  # the gain in log likelihood at which iteration stops
_MOST_ITERATIONS = 1000
_LEAST_PRIOR = np.float32(1e-12)  # keeps every weight clear of the slow subnormal numbers
_LEAST_PIVOT, _LEAST_WEIGHT = 1e-5, 1e-10
_LEAST_SHARE = 1e-6


class QuickEm:
    """For the orthonormal `null`, whose first rows span each codes[column, state, individual].

    All that a step needs of the individuals is then each state's weighted sum of a few products.
    """

    def __init__(self, null: np.ndarray, codes: np.ndarray) -> None:
        size = null.shape[1]
        loadings = codes @ null.T / size**0.5
        loadings[np.abs(loadings) < 1e-9] = 0
        used = np.flatnonzero(loadings.any(axis=(0, 1)))[-1] + 1
        self._loadings = np.ascontiguousarray(loadings[:, :, :used])
        self._null = null * size**0.5

    def lod(
        self,
        residuals: np.ndarray,
        first: np.ndarray,
        sites: np.ndarray,
        second: np.ndarray | None = None,
    ) -> np.ndarray:
        """At these sites of float32 first[site, state, individual], for unit `residuals`.

        With `second`, each row of `sites` is a site of each, and the two are independent.
        """
        columns, states, used = self._loadings.shape
        size = len(residuals)
        if second is None:
            second, sites = np.ones((1, 1, size), np.float32), np.c_[sites, 0 * sites]
        vectors = np.vstack([self._null, residuals * size**0.5]).astype(np.float32)
        found = np.empty(len(sites))
        _fit_all(
            first,
            second,
            np.ascontiguousarray(sites, np.intp),
            self._loadings,
            vectors,
            vectors[:used, None] * vectors,
            np.empty((3, max(states, 3), size), np.float32),
            np.empty((columns + 2, columns + len(vectors))),
            found,
        )
        return np.maximum(found / math.log(10), 0)


@kernel
def _fit_all(
    first: np.ndarray,
    second: np.ndarray,
    sites: np.ndarray,
    loadings: np.ndarray,
    vectors: np.ndarray,
    products: np.ndarray,
    cells: np.ndarray,
    algebra: np.ndarray,
    found: np.ndarray,
) -> None:
    prior, weights, spare = cells[0], cells[1], cells[2]
    for fit in range(len(sites)):
        one, other = first[sites[fit, 0]], second[sites[fit, 1]]
        for a in range(len(one)):
            for b in range(len(other)):
                state = a * len(other) + b
                for i in range(prior.shape[1]):
                    chance = one[a, i] * other[b, i] + _LEAST_PRIOR
                    prior[state, i] = chance
                    weights[state, i] = chance
        reached = -1e300
        for _ in range(_MOST_ITERATIONS):
            _gather(weights, loadings, products, algebra)
            left = _regress(algebra, len(loadings), prior.shape[1])
            before, reached = (
                reached,
                _weigh(prior, loadings, vectors, algebra, left, weights, spare),
            )
            if not reached - before > _TOLERANCE:
                break
        found[fit] = reached


@inner
def _gather(
    weights: np.ndarray, loadings: np.ndarray, products: np.ndarray, algebra: np.ndarray
) -> None:
    """Row c of `algebra` gets column c's weighted sums with the columns, the null and the trait."""
    columns, states, used = loadings.shape
    sums = algebra[columns]
    for c in range(columns):
        for v in range(algebra.shape[1]):
            algebra[c, v] = 0.0
    for s in range(1, states):  # every column is zero in the first state
        for a in range(used):
            for v in range(products.shape[1]):
                total = ZERO
                for i in range(weights.shape[1]):
                    total += weights[s, i] * products[a, v, i]
                sums[v] = total
            for c in range(columns):
                loading = loadings[c, s, a]
                if loading != 0:
                    for v in range(products.shape[1]):
                        algebra[c, columns + v] += loading * sums[v]
                    for b in range(used):
                        for d in range(c + 1):
                            algebra[c, d] += loading * loadings[d, s, b] * sums[b]


@inner
def _regress(algebra: np.ndarray, columns: int, size: int) -> float:
    """By Cholesky. The effects go in the last row; the result is the share of variance left."""
    effects, scales, trait = algebra[columns + 1], algebra[columns], algebra.shape[1] - 1
    left = 1.0
    for c in range(columns):
        least, product = _LEAST_PIVOT * algebra[c, c] + _LEAST_WEIGHT, algebra[c, trait]
        for d in range(c + 1):
            entry = algebra[c, d]
            for v in range(columns, trait):
                entry -= algebra[c, v] * algebra[d, v] / size
            for e in range(d):
                entry -= algebra[c, e] * algebra[d, e]
            if d < c:
                algebra[c, d] = entry * scales[d]
                product -= algebra[c, d] * effects[d]
            else:
                scales[c] = 1 / math.sqrt(entry) if entry > least else 0.0
        effects[c] = product * scales[c]
        left -= effects[c] * effects[c] / size
    for c in range(columns - 1, -1, -1):
        effects[c] *= scales[c]
        for d in range(c):
            effects[d] -= algebra[c, d] * effects[c]
    return left if left > _LEAST_SHARE else _LEAST_SHARE


@inner
def _weigh(
    prior: np.ndarray,
    loadings: np.ndarray,
    vectors: np.ndarray,
    algebra: np.ndarray,
    left: float,
    weights: np.ndarray,
    spare: np.ndarray,
) -> float:
    """New weights, and the log likelihood relative to the null model's."""
    columns, states, used = loadings.shape
    effects, size, scale = algebra[columns + 1], prior.shape[1], math.sqrt(0.5 / left)
    base, least, totals = spare[0], spare[1], spare[2]
    for i in range(size):
        base[i] = np.float32(scale) * vectors[len(vectors) - 1, i]
        least[i] = np.float32(1e30)
        totals[i] = ZERO
    for v in range(len(vectors) - 1):
        shift = 0.0
        for c in range(columns):
            shift += effects[c] * algebra[c, columns + v] * scale / size
        for i in range(size):
            base[i] += np.float32(shift) * vectors[v, i]

    for s in range(states):
        misfit = weights[s]
        for a in range(used):
            shift, start = 0.0, misfit if a else base
            for c in range(columns):
                shift += effects[c] * loadings[c, s, a] * scale
            for i in range(size):
                misfit[i] = start[i] - np.float32(shift) * vectors[a, i]
        for i in range(size):
            square = misfit[i] * misfit[i]
            least[i] = square if square < least[i] else least[i]
    # The least square is taken out, lest an outlier be impossible in every state.
    for s in range(states):
        for i in range(size):
            weights[s, i] = prior[s, i] * exp_negative(least[i] - weights[s, i] * weights[s, i])
            totals[i] += weights[s, i]
    reached = sum_of_logs(totals) + size / 2 * (1 - math.log(left))
    for i in range(size):
        reached -= least[i]
        totals[i] = ONE / totals[i]
    for s in range(1, states):
        for i in range(size):
            weights[s, i] *= totals[i]
    return reached
