"""The update of the linear model given the genotypes, with or without a polygenic term.

That term is integrated out while the effects and variances are drawn, since it can stand in for
any QTL. In the eigenvectors of the kinship matrix its components are independent.
"""

import math

import numpy as np

from gamete.core.jit import inner
from gamete.inference.regression import draw_coefficients, draw_variance, factorise
from gamete.inference.vectors import ZERO, add_product, dot, fill, multiply, sum_of_logs
from gamete.qtl.sampler.state import (
    POLYGENIC,
    RESIDUAL,
    TERMS,
    Model,
    State,
    Workspace,
    prior_precision,
    variance_prior,
)

_VARIANCE_STEPS = 8


@inner
def redraw_linear_model(
    rng: np.random.Generator, model: Model, state: State, work: Workspace
) -> None:
    count, terms, rows = state.counts[TERMS], state.terms, state.rows
    columns, factor, linear = work.design, work.matrices[0], work.numbers[0]
    variance, rank = state.variances[RESIDUAL], len(model.eigenvalues)
    for j in range(count):
        multiply(rows[terms[j, 0]], rows[terms[j, 1]], columns[j])
    rotated, weighted = work.design[count:], work.vectors[0, :rank]
    if rank:
        _rotate(model.eigenvectors, columns[:count], state.trait, rotated)
    for j in range(count):
        for axis in range(rank):
            weighted[axis] = rotated[j, axis] * _absorbed(state.variances, model.eigenvalues[axis])
        linear[j] = (dot(columns[j], state.trait) - dot(weighted, rotated[count])) / variance
        for k in range(j + 1):
            factor[j, k] = (dot(columns[j], columns[k]) - dot(weighted, rotated[k])) / variance
        factor[j, j] += prior_precision(model, state, terms, j)
    if factorise(factor, count):
        draw_coefficients(rng, factor, linear, count)
        for j in range(count):
            state.effects[j] = linear[j]

    # Starting afresh keeps rounding errors from piling up in the residual.
    residual = state.residual
    for i in range(len(residual)):
        residual[i] = state.trait[i]
    for j in range(count):
        add_product(-state.effects[j], rows[terms[j, 0]], rows[terms[j, 1]], residual)
    if rank:
        _redraw_polygenic(rng, model, state, work.vectors)
    else:
        freedom, squares = variance_prior(model, state)
        squares += dot(residual, residual)
        state.variances[RESIDUAL] = draw_variance(rng, freedom + model.n_observed, squares)


@inner
def _absorbed(variances: np.ndarray, eigenvalue: float) -> float:
    """The polygenic share of the variance along one eigenvector."""
    polygenic = variances[POLYGENIC] * eigenvalue
    return polygenic / (polygenic + variances[RESIDUAL])


@inner
def _rotate(vectors: np.ndarray, columns: np.ndarray, last: np.ndarray, out: np.ndarray) -> None:
    for axis in range(len(vectors)):
        for j in range(len(columns) + 1):
            column = columns[j] if j < len(columns) else last
            total = ZERO
            for i in range(len(column)):
                total += vectors[axis, i] * column[i]
            out[j, axis] = total


@inner
def _redraw_polygenic(
    rng: np.random.Generator, model: Model, state: State, scratch: np.ndarray
) -> None:
    eigenvalues, variances, residual = model.eigenvalues, state.variances, state.residual
    rank = len(eigenvalues)
    _rotate(model.eigenvectors, scratch[:0], residual, scratch)
    rotated, spread = scratch[0, :rank], scratch[1, :rank]
    freedom, outside = variance_prior(model, state)
    outside += dot(residual, residual) - dot(rotated, rotated)
    freedom += model.n_observed - rank

    current = -math.inf
    for step in range(_VARIANCE_STEPS + 1):
        # The residual variance walks on its log, and the polygenic sd with a reflection at zero.
        noise, sd = variances[RESIDUAL], math.sqrt(variances[POLYGENIC])
        size = 3 * rng.standard_normal() / math.sqrt(model.n_observed)
        if step % 2:
            noise *= math.exp(size)
        elif step:
            sd += size * math.sqrt(noise)
        squares = outside / noise + model.polygenic_precision * sd * sd
        for axis in range(rank):
            spread[axis] = sd * sd * eigenvalues[axis] + noise
            squares += rotated[axis] * rotated[axis] / spread[axis]
        value = -0.5 * (squares + freedom * math.log(noise) + sum_of_logs(spread))
        if value > current - rng.standard_exponential():
            variances[RESIDUAL], variances[POLYGENIC], current = noise, sd * sd, value

    polygenic = state.polygenic
    fill(polygenic, ZERO)
    for axis in range(rank):
        share = _absorbed(variances, eigenvalues[axis])
        noise = math.sqrt(share * variances[RESIDUAL]) * rng.standard_normal()
        amount = np.float32(share * rotated[axis] + noise)
        for i in range(len(polygenic)):
            polygenic[i] += amount * model.eigenvectors[axis, i]
    for i in range(len(polygenic)):
        residual[i] -= polygenic[i]
