"""Every subset in turn, each one term away from a fit already made.

Subsets are numbered in dictionary order: {}, {0}, {0, 1}, ..., so a number stands for a subset.
This suits a few terms out of many, such as markers, and knows no margins. `tree.py` suits the rest.
"""

import math
from typing import NamedTuple

import numpy as np

from gamete.core.jit import inner, kernel
from gamete.core.references import by_reference
from gamete.inference.chains import Samples
from gamete.inference.subsets.draws import Record, draw_regression, empty_record, record_terms
from gamete.inference.subsets.fit import (
    COLUMNS,
    TERMS,
    TRUSTED,
    UNTRIED,
    Fit,
    empty_fit,
    is_distinct,
    log_weight,
    pop,
    push,
)
from gamete.inference.subsets.problem import Design, Models, SubsetProblem, Units
from gamete.inference.vectors import search


class Enumeration(NamedTuple):
    problem: SubsetProblem
    table: np.ndarray  # [t, k]: the number of subsets of at most k of the terms from t on
    log_weights: np.ndarray  # [number]: 0 for the empty subset, -inf for an impossible one
    cumulative: np.ndarray  # of the weights over the largest

    def best(self, count: int) -> Models:
        weights = self.log_weights
        count = min(count, int(np.isfinite(weights).sum()))
        numbers = np.sort(np.argpartition(weights, -count)[len(weights) - count :])
        numbers = numbers[np.argsort(-weights[numbers], kind="stable")]
        subsets = np.full((count, self.problem.cap), -1, np.int32)
        for number, subset in zip(numbers, subsets, strict=True):
            _decode(self.table, number, subset)
        probability = np.exp(weights[numbers] - weights.max()) / self.cumulative[-1]
        return Models(subsets, weights[numbers], probability)


def count_subsets(problem: SubsetProblem) -> int:
    return sum(math.comb(len(problem.widths), size) for size in range(problem.cap + 1))


def enumerate_subsets(problem: SubsetProblem) -> Enumeration:
    table = np.ones((len(problem.widths) + 1, problem.cap + 1), np.int64)
    for size in range(problem.cap):
        table[:-1, size + 1] += np.cumsum(table[:0:-1, size])[::-1]
    weights, terms = np.empty(count_subsets(problem)), np.zeros(problem.cap, np.int64)
    _weigh_all(problem.design, empty_fit(problem.design), terms, weights)
    return Enumeration(problem, table, weights, np.cumsum(np.exp(weights - weights.max())))


class ExactChain:
    """Independent draws from the posterior."""

    def __init__(self, enumeration: Enumeration, rng: np.random.Generator) -> None:
        self.enumeration, self.rng = enumeration, rng
        self.fit = empty_fit(enumeration.problem.design)

    def sample(self, draws: int, thin: int) -> Samples:
        problem, table, _, cumulative = self.enumeration
        design, record = problem.design, empty_record(problem, draws)
        _draw_subsets(self.rng, design, problem.units, self.fit, table, cumulative, thin, record)
        return record._asdict()

    def adapt(self, progress: float) -> None:
        """There is nothing to tune."""


@inner
def _decode(table: np.ndarray, number: int, terms: np.ndarray) -> int:
    """Write out the subset with this number, and return its size."""
    size = term = 0
    while number:
        beginning_here = table[term + 1, len(terms) - size - 1]
        if number > beginning_here:
            number -= beginning_here
        else:
            terms[size] = term
            size, number = size + 1, number - 1
        term += 1
    return size


@inner
def _advance(terms: np.ndarray, size: int, count: int) -> int:
    """Step to the next subset of `count` terms, and return its size. Only its last term is new."""
    following = terms[size - 1] + 1 if size else 0
    if size < len(terms) and following < count:
        terms[size] = following
        return size + 1
    if following == count:
        size -= 1
    if size:
        terms[size - 1] += 1
    return size


@kernel
def _weigh_all(whole_design: Design, whole_fit: Fit, terms: np.ndarray, out: np.ndarray) -> None:
    design, fit, size = by_reference(whole_design), by_reference(whole_fit), 0
    for i in range(len(out)):
        possible = True
        while possible and fit.counts[TERMS] < size:
            first = fit.counts[COLUMNS]
            possible = push(design, fit, terms[fit.counts[TERMS]], UNTRIED)
            if possible and not is_distinct(design, fit, first):
                pop(design, fit)
                possible = False
        out[i] = log_weight(design, fit) if possible else -np.inf
        size = _advance(terms, size, len(design.log_priors))
        while size and fit.counts[TERMS] >= size:
            pop(design, fit)


@kernel
def _draw_subsets(
    rng: np.random.Generator,
    whole_design: Design,
    units: Units,
    whole_fit: Fit,
    table: np.ndarray,
    cumulative: np.ndarray,
    thin: int,
    record: Record,
) -> None:
    design, fit = by_reference(whole_design), by_reference(whole_fit)
    for draw in range(len(record.n_terms)):
        for _ in range(thin):
            size = _decode(table, search(cumulative, rng.random() * cumulative[-1]), fit.terms)
            fit.counts[TERMS] = fit.counts[COLUMNS] = 0
            for place in range(size):
                push(design, fit, fit.terms[place], TRUSTED)
            draw_regression(rng, design, units, fit, record, draw)
        record_terms(design, units, fit, record, draw)
