"""How clearly each coupling differs from 0.

Wald's test fails when a cell of a pair's table is nearly empty: the error grows faster than the
estimate, so that the more surely two mutations exclude each other, the less it can say so.
"""

import math

import numpy as np

from gamete.ising.estimate import Estimate
from gamete.ising.graph import Graph
from gamete.ising.patterns import Patterns

# Only an error this large can come from a cell of a few rows, and a smaller z from few expected.
_SPARSE_SE, _LEAST_Z = 0.3, 1.5


def p_values(
    graph: Graph, patterns: Patterns, estimate: Estimate, prior_sd: float | None
) -> np.ndarray:
    """[edge]: Wald's, or the bound 2 / likelihood ratio if smaller. `estimate` is in 0/1 coding."""
    couplings = estimate.theta[graph.variables :]
    errors = np.sqrt(estimate.variances[graph.variables :])
    z = np.abs(couplings) / errors
    p = np.array([math.erfc(size) for size in (z / math.sqrt(2)).tolist()])
    precision = 0.0 if prior_sd is None else prior_sd**-2
    for edge in np.flatnonzero((errors > _SPARSE_SE) & (z > _LEAST_Z)):
        table = _pair_table(patterns, *graph.edges[edge])
        drop = _log_ratio(table, couplings[edge], errors[edge], precision)
        p[edge] = min(p[edge], 2 * math.exp(-drop))
    return p


def false_discovery_rates(p: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's."""
    falling, rates = np.argsort(-p), np.empty(len(p))
    rates[falling] = np.minimum.accumulate(p[falling] * len(p) / np.arange(len(p), 0, -1))
    return rates


def _pair_table(patterns: Patterns, first: int, second: int) -> np.ndarray:
    """[value, value]: of the rows that have both."""
    cells = 3 * patterns.rows[:, first] + patterns.rows[:, second] + 4
    return np.bincount(cells, patterns.counts, 9).reshape(3, 3)[1:, 1:]


def _log_ratio(table: np.ndarray, coupling: float, error: float, precision: float) -> float:
    """About how far the log posterior falls if the coupling is 0 and all else is fitted again.

    The count in the cell that the coupling drains is taken as Poisson. On the way to 0 its log mean
    rises at the rate that gives the known curvature, which is slow if other couplings can stand in.
    The pair's own table caps the result, since that mean cannot outgrow the margins.
    """
    size = abs(coupling)
    mean = (table if coupling < 0 else table[::-1]).diagonal().min() + precision * size
    curvature = min(error**-2 - precision, mean)
    (a, b), (c, d) = table
    if curvature <= 0 or (a * d - b * c) * coupling <= 0:
        return 0.0
    rate = curvature / mean
    profile = mean * (math.expm1(rate * size) / rate - size) + precision * size**2 / 2
    expected, seen = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum(), table > 0
    return min(profile, float(table[seen] @ np.log(table[seen] / expected[seen])))
