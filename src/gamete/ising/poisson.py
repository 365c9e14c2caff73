"""The same fit as a Poisson regression of the cells' counts, and back to the multinomial."""

from typing import NamedTuple

import numpy as np

from gamete.ising.exact.newton import Top, sampling_covariance
from gamete.ising.graph import Graph
from gamete.ising.patterns import Patterns
from gamete.ising.table.fillings import Fillings, batches
from gamete.ising.table.transforms import bits_of, subset_sums


class PoissonTable(NamedTuple):
    """Every cell, with the first variable changing fastest."""

    cells: np.ndarray  # [cell, variable], int8
    observed: np.ndarray  # a row with gaps is shared among its cells by their fitted chances
    means: np.ndarray
    probabilities: np.ndarray  # the means over their sum


def poisson_table(
    graph: Graph, theta: np.ndarray, log_partition: float, patterns: Patterns
) -> PoissonTable:
    energies = subset_sums(graph, theta)
    observed = np.zeros(len(energies))
    for places in batches(patterns.rows):
        Fillings(energies, patterns.rows[places]).pour(patterns.counts[places], observed)
    chances = np.exp(energies - log_partition)
    cells = bits_of(np.arange(len(energies)), graph.variables)
    return PoissonTable(cells, observed, patterns.total * chances, chances)


def poisson_intercept(total: float, top: Top, ridge: np.ndarray) -> tuple[float, float]:
    """Log n less the log partition function, and its standard error when n is Poisson too."""
    mean = top.point.mean
    variance = 1 / total + mean @ sampling_covariance(top, ridge) @ mean
    return float(np.log(total) - top.point.log_partition), float(np.sqrt(variance))
