"""Variances as sums of the rows' squared influences, in the order of `Solver.reported`."""

import numpy as np

from gamete.ising.pseudo.group import Group, invert
from gamete.ising.pseudo.solver import Solver

BLOCK_CELLS = 6_000_000
FEWEST_BLOCK_ROWS = 64


def sandwich_variances(solver: Solver) -> np.ndarray:
    """At the maximum. It also takes a last look for separation."""
    solver.each(Group.measure)
    solver.each(Group.find_flat)
    regressions, graph = solver.regressions, solver.graph
    single = sum(group.precision is np.float32 for group in solver.groups) == graph.variables
    precision = np.float32 if single else float
    scaled = np.empty((graph.variables, len(regressions.counts)), precision)
    roots = np.sqrt(regressions.counts)

    def prepare(group: Group) -> np.ndarray:
        for variable, places in group.places.items():
            fit = regressions.evaluate(variable, group.coefficients[places], regressions.counts)
            scaled[variable] = roots * fit[2]
        return (solver.shares[group.parameters, None] * group.inverse).astype(precision)

    breads = solver.each(prepare)
    step = max(BLOCK_CELLS // graph.parameters, FEWEST_BLOCK_ROWS)

    def of_block(start: int) -> np.ndarray:
        rows = slice(start, start + step)
        influences = np.zeros((graph.parameters, len(roots[rows])), precision)
        for group, bread in zip(solver.groups, breads, strict=True):
            influences[group.parameters] += bread @ _scores(group, scaled, rows)
        reported = solver.reported(influences)
        return np.einsum("pr,pr->p", reported, reported).astype(float)

    variances = np.sum(list(solver.pool.map(of_block, range(0, len(roots), step))), axis=0)
    return np.maximum(variances, _posterior_variances(solver)) if solver.ridge else variances


def _scores(group: Group, residuals: np.ndarray, rows: slice) -> np.ndarray:
    """[the group's parameter, row]"""
    scores = np.zeros((len(group.parameters), len(residuals[0, rows])), residuals.dtype)
    for variable, places in group.places.items():
        own = group.regressions.design(variable, rows, residuals.dtype.type)
        own *= residuals[variable, rows]
        if len(group.places) == 1:
            return own
        scores[places] += own
    return scores


def _posterior_variances(solver: Solver) -> np.ndarray:
    """By each regression's own curvature under the prior, averaged over a coupling's two.

    They are the floor, since separation leaves no residuals for a sandwich to be made of.
    """
    graph, regressions = solver.graph, solver.regressions
    variances = np.zeros(graph.parameters + graph.variables)
    to_fields = solver.to_fields.data.reshape(2, -1)
    for group in solver.groups:
        for variable, places in group.places.items():
            covariance = group.inverse
            if len(group.places) > 1:
                curvature = regressions.curvature(variable, group.coefficients[places], float)
                covariance = invert(curvature + np.diag(solver.ridge * group.is_coupling[places]))
            weights = to_fields[:, regressions.neighbours.of(variable)]
            variances[variable :: graph.parameters] = ((weights @ covariance) * weights).sum(axis=1)
            variances[group.parameters[places[1:]]] += covariance.diagonal()[1:] / 2
    return variances
