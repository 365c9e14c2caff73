"""Proper priors on a problem's effects, and priors on its subsets.

Each function takes a problem and returns another. Those on effects start from BIC's, and make a
subset's weight its Bayes factor against the empty subset. The fixed columns keep a flat prior.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gamete.inference.subsets.counting import log_counts
from gamete.inference.subsets.problem import SubsetProblem
from gamete.inference.subsets.scores import Score


class Normal(NamedTuple):
    """Its variance is the residual variance over `precision`."""

    mean: float
    precision: float


class InverseGamma(NamedTuple):
    shape: float
    rate: float


class Marginal(NamedTuple):
    problem: SubsetProblem
    log_evidence: float  # of the empty subset, an improper prior counting as 1 or 1 / variance


def with_g_prior(problem: SubsetProblem, g: float) -> Marginal:
    """Zellner's. Its posterior is that of least squares with each column's products, among the
    candidates, raised by a share 1 / g."""
    design, units, root = problem.design, problem.units, math.sqrt(g / (1 + g))
    score = Score(units.freedom / 2, math.log1p(g) / 2)
    design = design._replace(score=score, response=root * design.response)
    problem = SubsetProblem(design, units._replace(spent=0, lengths=units.lengths / root))
    return Marginal(problem, _log_evidence(problem))


def with_conjugate_prior(
    problem: SubsetProblem,
    slopes: Normal | float,
    intercept: Normal | None = None,
    variance: InverseGamma | None = None,
) -> Marginal:
    """Independent normal effects. A number g for `slopes` gives each column its g-prior when alone.

    The intercept's prior is for the mean response. None stands for a flat prior, in the case of
    the variance on its log.
    """
    design, units = problem.design, problem.units
    squares, freedom, constant = units.y_length**2, units.freedom, 0.0
    y_loadings, spreads = units.y_loadings.copy(), units.spreads.copy()
    if variance:
        squares, freedom = squares + 2 * variance.rate, freedom + 2 * variance.shape
        constant += variance.shape * math.log(variance.rate) - math.lgamma(variance.shape)
    if intercept:
        trust = intercept.precision / (units.rows + intercept.precision)
        gap = intercept.mean * units.fixed_factor[0, 0] - y_loadings[0]
        y_loadings[0] += trust * gap
        spreads[0] = math.sqrt(1 - trust)
        squares, freedom = squares + trust * gap**2, freedom + 1
        constant += math.log(trust * units.rows / (2 * math.pi)) / 2

    y_length, usable = math.sqrt(squares), units.lengths > 0
    means, ridge = np.zeros((2, len(usable)))
    if isinstance(slopes, Normal):
        means = slopes.mean * units.lengths / y_length
        ridge[usable] = slopes.precision / units.lengths[usable] ** 2
    else:
        ridge[usable] = 1 / slopes
    log_ridge = np.log(ridge, out=np.full(len(ridge), -np.inf), where=ridge > 0)
    design = design._replace(
        score=Score(freedom / 2, 0.0, 0.5),
        log_priors=design.log_priors + np.add.reduceat(log_ridge, design.starts[:-1]) / 2,
        offsets=np.add.reduceat(ridge * means**2, design.starts[:-1]),
        response=design.response * units.y_length / y_length + ridge * means,
        squares=design.squares + ridge,
    )
    units = units._replace(
        freedom=freedom, spent=0, y_length=y_length, y_loadings=y_loadings, spreads=spreads
    )
    problem = SubsetProblem(design, units)
    return Marginal(problem, _log_evidence(problem) + constant)


def with_beta_binomial(problem: SubsetProblem) -> SubsetProblem:
    """Every size is equally likely, and so is every subset of one size that has its margins."""
    margins = [problem.margins_of(term).tolist() for term in range(len(problem.widths))]
    return problem.changed(log_sizes=-log_counts(margins, problem.cap))


def with_margins(problem: SubsetProblem, margins: Sequence[Sequence[int]]) -> SubsetProblem:
    """Term t may only be in a subset with all of `margins[t]`, which lists their margins too.

    Margins must come before their terms.
    """
    return problem.changed(
        margin_starts=np.cumsum([0, *map(len, margins)]),
        margins=np.array([margin for needed in margins for margin in sorted(needed)], np.int64),
    )


def _log_evidence(problem: SubsetProblem) -> float:
    units = problem.units
    half, free_rows = units.freedom / 2, units.rows - len(units.fixed_factor)
    volume = float(np.log(np.abs(np.diag(units.fixed_factor))).sum())
    log_squares = 2 * math.log(units.y_length) - math.log(2)
    return math.lgamma(half) - half * log_squares - free_rows / 2 * math.log(2 * math.pi) - volume
