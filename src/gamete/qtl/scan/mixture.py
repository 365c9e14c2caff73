"""The EM algorithm over unknown genotypes, for many sites at once.

A part of a model takes weights[site, state, individual], improves its parameters, and returns each
state's likelihood up to a factor, with the log of the factors left out.
"""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

_MOST_ITERATIONS = 2000
_RIDGE = 1e-10  # for columns of order one that no individual, or no weight, tells apart
_LEAST_SHARE = 1e-12
_SETTLED = 1e-5  # the change in any weight
_LONGEST_STEP = 2.0  # in log odds: Newton's method can overshoot beyond
_LONGEST_ODDS = 1e100


class Part(Protocol):
    def improve(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray | float]: ...

    def keep(self, sites: np.ndarray) -> None:
        """Forget the sites that have converged."""


def maximise(parts: Sequence[Part], prior: np.ndarray, tolerance: float) -> np.ndarray:
    """Each site's log likelihood, iterated from its `prior` weights until it gains no more."""
    best = np.full(len(prior), -np.inf)
    active, weights = np.arange(len(prior)), prior
    for _ in range(_MOST_ITERATIONS):
        likelihoods, offsets = zip(*(part.improve(weights) for part in parts), strict=True)
        weights = likelihoods[0] * prior
        for likelihood in likelihoods[1:]:
            weights *= likelihood
        totals = weights.sum(axis=1)
        reached = np.log(totals).sum(axis=1) + sum(offsets)
        going = np.abs(reached - best[active]) > tolerance
        best[active] = reached
        if not going.any():
            break
        weights /= totals[:, None]
        if not going.all():
            active, weights, prior = active[going], weights[going], prior[going]
            for part in parts:
                part.keep(going)
    return best


def posterior_weights(parts: Sequence[Part], prior: np.ndarray) -> np.ndarray:
    """Each state's probability given the trait as well as the markers."""
    weights = prior
    for _ in range(_MOST_ITERATIONS):
        before = weights
        weights = prior * np.prod([part.improve(before)[0] for part in parts], axis=0)
        weights /= weights.sum(axis=1, keepdims=True)
        if np.abs(weights - before).max() < _SETTLED:
            break
    return weights


def _solve(gram: np.ndarray, products: np.ndarray) -> np.ndarray:
    return np.linalg.solve(gram + _RIDGE * np.eye(gram.shape[-1]), products[..., None])[..., 0]


class Normal:
    """A normal trait. Its log likelihood is relative to the null model's."""

    def __init__(
        self, residuals: np.ndarray, null: np.ndarray, codes: np.ndarray, size: int
    ) -> None:
        """All three arrays are zero beyond the `size` individuals who have the trait."""
        shared = np.vstack([null, residuals])[:, None].repeat(codes.shape[1], axis=1)
        self._columns = np.concatenate([codes, shared]).reshape(len(codes) + len(shared), -1)
        # Every code is zero in the first state, whose weights are then not needed.
        later = self._columns[:, len(residuals) :]
        self._products = (later[: len(codes), None] * later).reshape(-1, later.shape[1])
        self._effects, self._size = len(codes), size

    def improve(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sites, count = len(weights), self._effects
        moments = (weights[:, 1:].reshape(sites, -1) @ self._products.T).reshape(sites, count, -1)
        overlap, products = moments[..., count:-1], moments[..., -1]
        effects = _solve(moments[..., :count] - overlap @ overlap.mT, products)
        left = np.maximum(1 - np.vecdot(effects, products), _LEAST_SHARE)
        coefficients = np.hstack([-effects, np.vecmat(effects, overlap), np.ones((sites, 1))])
        coefficients *= np.sqrt(self._size / 2 / left)[:, None]

        squares = (coefficients @ self._columns).reshape(weights.shape)
        squares *= squares
        least = squares.min(axis=1)  # taken out, lest an outlier be impossible in every state
        np.subtract(least[:, None], squares, out=squares)
        return np.exp(squares, out=squares), self._size / 2 * (1 - np.log(left)) - least.sum(axis=1)

    def keep(self, sites: np.ndarray) -> None:
        pass


class Logistic:
    """A binary trait, improved by one Newton step at a time."""

    def __init__(self, outcomes: np.ndarray, odds: np.ndarray, columns: np.ndarray) -> None:
        """`columns` are [1 or site, column, state, individual]; `odds` are against each outcome."""
        signed = columns * np.where(outcomes, 1.0, -1.0)
        self._columns = signed.reshape(*columns.shape[:2], -1)
        self.odds = np.tile(odds, (len(columns), columns.shape[2]))

    def improve(self, weights: np.ndarray) -> tuple[np.ndarray, float]:
        fitted = 1 / (1 + self.odds)
        misfit = weights.reshape(len(weights), -1) * (self.odds * fitted)
        gram = (self._columns * (misfit * fitted)[:, None]) @ self._columns.mT
        step = _solve(gram, (self._columns @ misfit[..., None])[..., 0])
        change = (step[:, None] @ self._columns)[:, 0]
        change /= -np.maximum(np.abs(change).max(axis=1, keepdims=True) / _LONGEST_STEP, 1)
        self.odds = np.minimum(self.odds * np.exp(change), _LONGEST_ODDS)
        return (1 / (1 + self.odds)).reshape(weights.shape), 0.0

    def keep(self, sites: np.ndarray) -> None:
        self.odds = self.odds[sites]
        if len(self._columns) > 1:
            self._columns = self._columns[sites]
