"""A normal approximation to a block's effects, from the mixture likelihood's own derivatives.

It depends on the block's sites and terms and on the rest of the state, never on the block's
effects, so it serves as the proposal of a move and of that move's reverse.
"""

import numpy as np

from gamete.core.jit import inner
from gamete.inference.regression import factorise, solve_lower, solve_upper
from gamete.inference.vectors import ZERO, fill
from gamete.qtl.sampler.mixture import fill_likelihood, mix
from gamete.qtl.sampler.state import (
    RESIDUAL,
    TERMS,
    Block,
    Model,
    State,
    Workspace,
    prior_precision,
)

_MOST_STEPS = 4
_TOLERANCE = 0.5


@inner
def _triple(first: np.ndarray, second: np.ndarray, third: np.ndarray) -> float:
    total = ZERO
    for i in range(len(first)):
        total += first[i] * second[i] * third[i]
    return float(total)


@inner
def _differentiate(
    work: Workspace, terms: int, cells: int, variance: float, at_zero: bool, score: np.ndarray
) -> None:
    """Louis's identity: the observed information is `complete` less `missing`."""
    complete, missing = work.matrices[1], work.matrices[2]
    total, weight, error, spread = (
        work.vectors[0],
        work.vectors[1],
        work.vectors[2],
        work.vectors[3],
    )
    scores, design, rest, prior = work.vectors[4:], work.design, work.rest, work.prior
    size, precision = len(rest), np.float32(1 / variance)
    for j in range(terms):
        fill(scores[j], ZERO)
        for k in range(j + 1):
            complete[j, k] = missing[j, k] = 0.0
    if not at_zero:
        mix(prior, work.likelihood, cells, total)

    for cell in range(cells):
        if at_zero:
            for i in range(size):
                weight[i] = prior[cell, i]
                error[i] = precision * rest[i]
        else:
            for i in range(size):
                weight[i] = prior[cell, i] * work.likelihood[cell, i] / total[i]
                error[i] = precision * (rest[i] - work.fitted[cell, i])
        for i in range(size):
            spread[i] = weight[i] * error[i] * error[i]
        for j in range(terms):
            column = design[j * cells + cell]
            for i in range(size):
                scores[j, i] += weight[i] * error[i] * column[i]
            for k in range(j + 1):
                complete[j, k] += _triple(weight, column, design[k * cells + cell]) / variance
                missing[j, k] += _triple(spread, column, design[k * cells + cell])

    for j in range(terms):
        summed = ZERO
        for i in range(size):
            summed += scores[j, i]
        score[j] = summed
        for k in range(j + 1):
            summed = ZERO
            for i in range(size):
                summed += scores[j, i] * scores[k, i]
            missing[j, k] -= summed


@inner
def _quadratic(lower: np.ndarray, vector: np.ndarray, size: int) -> float:
    total = 0.0
    for j in range(size):
        total += lower[j, j] * vector[j] * vector[j]
        for k in range(j):
            total += 2 * lower[j, k] * vector[j] * vector[k]
    return total


@inner
def approximate(model: Model, state: State, block: Block, cells: int, work: Workspace) -> None:
    """Leave the mean in `work.numbers[0]`, and the precision's factor in `work.matrices[0]`."""
    terms, variance = block.counts[TERMS], state.variances[RESIDUAL]
    mean, step = work.numbers[0], work.numbers[1]
    factor, complete, missing = work.matrices[0], work.matrices[1], work.matrices[2]
    for j in range(terms):
        mean[j] = 0.0
    for iteration in range(_MOST_STEPS):
        if iteration > 0:
            fill_likelihood(work, mean, terms, cells, variance)
        _differentiate(work, terms, cells, variance, iteration == 0, step)

        # Far from the mode the likelihood need not be concave. Discounting the missing
        # information leads to an EM step, and discounting the rest too leaves the prior.
        for attempt in range(5):
            known, lost = 1.0 if attempt < 4 else 0.0, 0.5**attempt if attempt < 3 else 0.0
            for j in range(terms):
                for k in range(j + 1):
                    factor[j, k] = known * complete[j, k] - lost * missing[j, k]
                factor[j, j] += prior_precision(model, state, block.terms, j)
            if factorise(factor, terms):
                break
        for j in range(terms):
            step[j] -= prior_precision(model, state, block.terms, j) * mean[j]
        solve_lower(factor, step, terms)
        solve_upper(factor, step, terms)
        for j in range(terms):
            mean[j] += step[j]

        # The likelihood is quadratic unless genotypes are uncertain and the step is long.
        length = _quadratic(complete, step, terms) / model.n_observed
        if length * _quadratic(missing, step, terms) < _TOLERANCE:
            return
