"""A draw from the regression given its subset."""

import math
from typing import NamedTuple

import numpy as np

from gamete.core.jit import inner
from gamete.inference.regression import draw_variance, solve_upper
from gamete.inference.subsets.fit import COLUMNS, TERMS, Fit, log_weight, unexplained
from gamete.inference.subsets.problem import Design, SubsetProblem, Units


class Record(NamedTuple):
    n_terms: np.ndarray
    terms: np.ndarray  # [draw, place], ascending and then -1
    log_weight: np.ndarray
    effects: np.ndarray  # [draw, column of those terms as given], 0 if redundant and as padding
    coefficients: np.ndarray  # [draw, fixed column]
    variance: np.ndarray
    explained_variance: np.ndarray  # over the rows, of the sum of the terms; for BIC only


def empty_record(problem: SubsetProblem, draws: int) -> Record:
    redundant = problem.units.starts[-1] - problem.design.starts[-1]
    return Record(
        n_terms=np.zeros(draws, np.int32),
        terms=np.full((draws, problem.cap), -1, np.int32),
        log_weight=np.zeros(draws),
        effects=np.zeros((draws, problem.design.most_columns + redundant)),
        coefficients=np.zeros((draws, len(problem.units.y_loadings))),
        variance=np.zeros(draws),
        explained_variance=np.zeros(draws),
    )


@inner
def draw_regression(
    rng: np.random.Generator, design: Design, units: Units, fit: Fit, record: Record, draw: int
) -> None:
    """Record all that is not by term, and leave the effects in the fit's scratch.

    Chains call this on every sweep, kept or not, so that thinning changes no random number.
    """
    size, effects, coefficients = fit.counts[COLUMNS], fit.scratch[0], record.coefficients[draw]
    squares = unexplained(design, fit) * units.y_length * units.y_length
    record.variance[draw] = draw_variance(rng, units.freedom - units.spent * size, squares)
    deviation, explained = math.sqrt(record.variance[draw]), 0.0
    for i in range(size):
        effects[i] = fit.whitened[i] * units.y_length + deviation * rng.standard_normal()
        explained += effects[i] * effects[i]
    solve_upper(fit.factor, effects, size)
    for i in range(size):
        effects[i] /= units.lengths[fit.columns[i]]
    for k in range(len(coefficients)):
        overlap = 0.0  # of the fitted terms with this direction of the fixed columns
        for i in range(size):
            overlap += units.loadings[fit.columns[i], k] * effects[i]
        if k:  # the first direction is the mean
            explained += overlap * overlap
        noise = units.spreads[k] * deviation * rng.standard_normal()
        coefficients[k] = units.y_loadings[k] - overlap + noise
    solve_upper(units.fixed_factor, coefficients, len(coefficients))
    record.explained_variance[draw] = explained / units.rows


@inner
def record_terms(design: Design, units: Units, fit: Fit, record: Record, draw: int) -> None:
    count, row = fit.counts[TERMS], 0
    record.n_terms[draw], record.log_weight[draw] = count, log_weight(design, fit)
    for i in range(count):
        term, place, first = fit.terms[i], 0, 0
        for k in range(count):
            other = fit.terms[k]
            if other < term:
                place, first = place + 1, first + units.starts[other + 1] - units.starts[other]
        record.terms[draw, place] = term
        for column in range(design.starts[term], design.starts[term + 1]):
            record.effects[draw, first + units.places[column]] = fit.scratch[0, row]
            row += 1
