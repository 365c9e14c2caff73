"""The exact posterior over all subsets of up to 30 terms, and independent draws from it."""

import math
from collections.abc import Generator
from contextlib import closing
from typing import NamedTuple

import numpy as np

from gamete.inference.cluster import in_order, open_pool
from gamete.inference.progress import StatusLine
from gamete.inference.subsets.problem import Models, SubsetProblem
from gamete.inference.subsets.scores import LEAST_UNEXPLAINED
from gamete.inference.subsets.tree import Bough, Sums, Tree, weigh_bough

MOST_TERMS = 30
_MOST_THREADS = 8  # each holds a bough in memory, and Python's lock for a part of its time
_BLOCK_CELLS = 1 << 21


class ExactDraws(NamedTuple):
    included: np.ndarray  # [draw, term]
    log_weight: np.ndarray
    coefficients: np.ndarray  # [draw, column]
    variance: np.ndarray


class Exact(NamedTuple):
    """Columns are the fixed ones and then the candidates, in their own units."""

    log_total: float  # of the weights
    counts: np.ndarray  # [number of terms], of the possible subsets
    sizes: np.ndarray  # [number of terms]: its probability
    inclusion: np.ndarray
    best: Models
    mean: np.ndarray
    covariance: np.ndarray
    mean_variance: float
    draws: ExactDraws


def enumerate_posterior(
    tree: Tree, models: int, draws: int, rng: np.random.Generator, jobs: int = 1
) -> Exact:
    """Boughs are added up in order, so the answer is the same for any `jobs`."""
    with closing(_boughs(tree, min(jobs, _MOST_THREADS))) as boughs:
        tally = _Tally(next(boughs), models, draws, rng)
        for bough in boughs:
            tally.add(bough)

    problem, total = tree.problem, tally.sums.moments[-1, -1]
    moments, variance, inclusion, sizes = (part / total for part in tally.sums)
    log_total, count = tally.log_scale + math.log(total), len(problem.widths)
    holds = _unpack(tally.best, count)
    terms = np.sort(np.where(holds, np.arange(count), count), axis=1)
    probability = np.exp(tally.best_weights - log_total)
    best = Models(np.where(terms < count, terms, -1), tally.best_weights, probability)

    back = np.argsort(problem.columns_of(tree.order))
    mean = -moments[back, -1]
    spread = moments[np.ix_(back, back)] - np.outer(mean, mean)
    base, by_effects, by_noise = _to_own_units(problem)
    covariance = by_effects @ spread @ by_effects.T + variance * by_noise @ by_noise.T

    included, square = _unpack(tally.drawn, count), problem.units.y_length**2
    effects, variances = _draw_effects(problem, included, rng)
    noise = np.sqrt(variances)[:, None] * rng.standard_normal((draws, by_noise.shape[1]))
    coefficients = base + effects @ by_effects.T + noise @ by_noise.T
    return Exact(
        log_total=log_total,
        counts=tally.counts,
        sizes=sizes,
        inclusion=inclusion.clip(max=1),
        best=best,
        mean=base + by_effects @ mean,
        covariance=covariance,
        mean_variance=float(variance * square),
        draws=ExactDraws(included, tally.drawn_weights, coefficients, variances * square),
    )


class _Tally:
    """The sums, the best subsets and a sample, all of the boughs so far."""

    def __init__(self, first: Bough, models: int, draws: int, rng: np.random.Generator) -> None:
        self.models, self.rng = models, rng
        self.log_scale, self.counts = first.log_scale, np.zeros_like(first.counts)
        self.sums = Sums(*map(np.zeros_like, first.sums))
        self.best, self.best_weights = first.subsets[:0], np.zeros(0)
        self.drawn, self.drawn_weights = np.zeros(draws, first.subsets.dtype), np.zeros(draws)
        self.add(first)

    def add(self, bough: Bough) -> None:
        log_scale = max(self.log_scale, bough.log_scale)
        old, new = math.exp(self.log_scale - log_scale), math.exp(bough.log_scale - log_scale)
        self.sums = Sums(*(old * a + new * b for a, b in zip(self.sums, bough.sums, strict=True)))
        self.log_scale, self.counts = log_scale, self.counts + bough.counts
        self._resample(bough, new * bough.sums.moments[-1, -1] / self.sums.moments[-1, -1])
        bar = self.best_weights[-1] if len(self.best) == self.models else -np.inf
        if bough.log_scale > bar:
            self._rank(bough, np.flatnonzero(bough.log_weights > bar))

    def _resample(self, bough: Bough, share: float) -> None:
        """Each draw moves to the new bough with that bough's share of the weight so far."""
        moved = np.flatnonzero(self.rng.random(len(self.drawn)) < share)
        if len(moved):
            cumulative = np.cumsum(bough.weights)
            leaves = cumulative.searchsorted((1 - self.rng.random(len(moved))) * cumulative[-1])
            self.drawn[moved] = bough.subsets[leaves]
            self.drawn_weights[moved] = bough.log_weights[leaves]

    def _rank(self, bough: Bough, leaves: np.ndarray) -> None:
        if len(leaves) > self.models:
            leaves = leaves[
                np.argpartition(bough.log_weights[leaves], -self.models)[-self.models :]
            ]
        subsets = np.append(self.best, bough.subsets[leaves])
        log_weights = np.append(self.best_weights, bough.log_weights[leaves])
        order = np.lexsort([subsets, -log_weights])[: self.models]
        self.best, self.best_weights = subsets[order], log_weights[order]


def _boughs(tree: Tree, jobs: int) -> Generator[Bough, None, None]:
    """Only a few are under way at a time, which bounds memory and the wait after Ctrl-C."""
    count = 1 << tree.decided
    tasks = ((tree, number) for number in range(count))
    with open_pool(jobs) as pool, StatusLine("Enumerating") as status:
        for number, bough in enumerate(in_order(pool, weigh_bough, tasks, ahead=1)):
            if bough:
                status.show(f"{number / count:.0%}")
                yield bough


def _unpack(subsets: np.ndarray, count: int) -> np.ndarray:
    return (subsets[:, None] >> np.arange(count) & 1).astype(bool)


def _draw_effects(
    problem: SubsetProblem, included: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Effects [draw, column] and variances given the subsets, for unit columns and response."""
    design, units = problem.design, problem.units
    gram, holds = problem.products(), np.repeat(included, problem.widths, axis=1)
    sizes, keys = holds.sum(axis=1), included @ (1 << np.arange(included.shape[1]))
    variances = 1 / rng.chisquare(units.freedom - units.spent * sizes)
    effects, totals = np.zeros(holds.shape), 1 + included @ design.offsets
    for size in np.unique(sizes).tolist():
        alike, step = np.flatnonzero(sizes == size), max(_BLOCK_CELLS // (size * size + 1), 1)
        for draws in np.split(
            alike[np.argsort(keys[alike], kind="stable")], range(step, len(alike), step)
        ):
            columns = np.nonzero(holds[draws])[1].reshape(len(draws), size)
            _, first, which = np.unique(keys[draws], return_index=True, return_inverse=True)
            products = gram[columns[first, :, None], columns[first, None, :]]
            factors = np.linalg.cholesky(products).transpose(1, 2, 0)[..., which]
            solved = design.response[columns.T]  # draws are the last axis of both
            for k in range(size):
                solved[k] /= factors[k, k]
                solved[k + 1 :] -= factors[k + 1 :, k] * solved[k]
            variances[draws] *= (totals[draws] - (solved**2).sum(axis=0)).clip(LEAST_UNEXPLAINED)
            solved += np.sqrt(variances[draws]) * rng.standard_normal(solved.shape)
            for k in reversed(range(size)):
                solved[k] /= factors[k, k]
                solved[:k] -= factors[k, :k] * solved[k]
            effects[draws, columns.T] = solved
    return effects, variances


def _to_own_units(problem: SubsetProblem) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Coefficients are a vector, plus a matrix times the unit effects, plus another times noise."""
    units, fixed = problem.units, len(problem.units.y_loadings)
    scales = units.y_length / np.where(units.lengths > 0, units.lengths, np.inf)
    places = fixed + np.repeat(units.starts[:-1], problem.widths) + units.places
    by_directions = np.zeros((fixed + units.starts[-1], fixed))
    by_directions[:fixed] = np.linalg.inv(units.fixed_factor.T)
    by_effects = by_directions @ (-units.loadings.T * scales)
    by_effects[places, np.arange(len(places))] = scales
    by_noise = by_directions * (units.y_length * units.spreads)
    return by_directions @ units.y_loadings, by_effects, by_noise
