"""Edge probabilities from every graph's own marginal likelihood, and a short way to search."""

import itertools

import numpy as np
from scipy.special import betaln, logsumexp, softmax
from scipy.stats import multivariate_t

from gamete.inference.chains import RunSettings
from gamete.ising.estimate import Estimate
from gamete.ising.graph import full_graph
from gamete.ising.patterns import tally
from gamete.ising.search.edges import search_edges
from gamete.ising.search.quadratic import COUPLING_SD
from tests.ising.twins import Listed


def search(rows, counts=None, engine=Listed, **settings):
    graph = full_graph(rows.shape[1])
    blank = Estimate(np.zeros(graph.parameters), np.ones(graph.parameters), None, 0, 0, 0, True)
    run = RunSettings(**settings)
    return search_edges(graph, tally(rows, counts), engine and engine(graph), blank, run)


def every_graph(rows, counts=None, draws=0):
    """By Laplace's method, or with `draws` by importance sampling from a t about each mode."""
    graph, counts = full_graph(rows.shape[1]), np.ones(len(rows)) if counts is None else counts
    design, sums, total = Listed(graph).design, counts @ graph.statistics(rows), counts.sum()
    graphs = np.array(list(itertools.product([False, True], repeat=len(graph.edges))))
    rng, logs = np.random.default_rng(0), []
    for held in graphs:
        free = np.append(np.ones(graph.variables, bool), held)
        x, seen, theta = design[:, free], sums[free], np.zeros(free.sum())
        ridge = (np.arange(len(theta)) >= graph.variables) / COUPLING_SD**2
        for _ in range(200):
            chances = softmax(x @ theta)
            centred = x - chances @ x
            curvature = total * (centred.T * chances) @ centred + np.diag(ridge)
            step = np.linalg.solve(curvature, seen - total * chances @ x - ridge * theta)
            theta = theta + step / max(1, np.abs(step).max())
            if np.abs(step).max() < 1e-7:
                break
        points, log_proposal = theta[None], np.zeros(1)
        if draws:
            normal = rng.normal(size=(draws, len(theta)))
            normal /= np.sqrt(rng.chisquare(8, (draws, 1)) / 8)
            points = theta + normal @ np.linalg.inv(np.linalg.cholesky(curvature))
            log_proposal = multivariate_t(np.zeros(len(theta)), df=8).logpdf(normal)
            log_proposal += len(theta) / 2 * np.log(2 * np.pi)
        heights = points @ seen - total * logsumexp(points @ x.T, axis=1) - points**2 @ ridge / 2
        size = held.sum()
        logs.append(
            logsumexp(heights - log_proposal)
            - np.linalg.slogdet(curvature)[1] / 2
            - size * np.log(COUPLING_SD)
            + betaln(size + 1, len(held) - size + 1)
        )
    return graphs, softmax(logs)
