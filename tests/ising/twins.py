"""Slow and obvious versions of the Ising engines, and data to try them on."""

import itertools

import numpy as np
from scipy.special import logsumexp

from gamete.ising.engine import Moments
from gamete.ising.graph import Graph, full_graph
from gamete.ising.patterns import MISSING


class Listed:
    """An engine that forms the whole design matrix."""

    def __init__(self, graph):
        self.graph = graph
        self.cells = np.array(list(itertools.product([0, 1], repeat=graph.variables)), np.int8)
        self.design = graph.statistics(self.cells).astype(float)

    def chances(self, theta, given=MISSING):
        fits = ((self.cells == given) | (given == MISSING)).all(axis=1)
        energies = np.where(fits, self.design @ theta, -np.inf)
        return logsumexp(energies), np.exp(energies - logsumexp(energies))

    def moments(self, theta, covariance=False, given=MISSING):
        log_sum, chances = self.chances(theta, given)
        mean = chances @ self.design
        centred = self.design - mean
        return Moments(log_sum, mean, (centred.T * chances) @ centred if covariance else None)

    def completed(self, theta, gaps, covariance=False):
        each = [self.moments(theta, True, row) for row in gaps.rows]
        sums = [np.tensordot(gaps.counts, np.array(part), 1) for part in zip(*each, strict=True)]
        return Moments(float(sums[0]), sums[1], sums[2] if covariance else None)

    def highest(self, theta):
        return self.cells[[np.argmax(self.design @ theta)]]

    def marginals(self, theta, given):
        return np.array([self.chances(theta, row)[1] @ self.cells for row in given])

    def draw(self, theta, given, count, rng):
        return self.cells[rng.choice(len(self.cells), count, p=self.chances(theta, given)[1])]


def random_model(rng, variables, density=1.0, strength=0.7):
    """A graph and its parameters, under which each variable is 1 about half the time."""
    edges = full_graph(variables).edges
    graph = Graph(variables, edges[rng.random(len(edges)) < density])
    couplings = rng.normal(0, strength, len(graph.edges))
    fields = rng.normal(0, 0.3, variables) - graph.sum_at_ends(couplings) / 2
    return graph, np.concatenate([fields, couplings])


def random_rows(rng, graph, theta, count, missing=0.0):
    rows = Listed(graph).draw(theta, MISSING, count, rng)
    return np.where(rng.random(rows.shape) < missing, MISSING, rows).astype(np.int8)
