"""Intervals and errors of very many quantities, from draws that arrive in batches."""

import itertools

import numpy as np
from scipy.special import ndtri

from gamete.inference.quantiles import LEVELS

NORMAL_QUANTILES = ndtri(LEVELS)

_MOST_CODES = 1 << 27
_FEWEST_DRAWS = 100
_SORTED_AT_ONCE = 1 << 18
_STEPS_AN_SD = 2048
_LARGEST_CODE = np.iinfo(np.int16).max


def quantiles_of(draws: np.ndarray) -> np.ndarray:
    """[level, quantity], from [draw, quantity]."""
    return _read_off(np.sort(draws.T, axis=1))


def variance_of_mean(runs: np.ndarray) -> np.ndarray:
    """The squared Monte Carlo error, from the means [run, ...] of runs of consecutive draws.

    Only neighbours are compared: draws may come in order of the variances, and that drift is no
    error.
    """
    squares = sum((later - earlier) ** 2 for earlier, later in itertools.pairwise(runs))
    return np.asarray(squares / (2 * len(runs) * max(1, len(runs) - 1)))


class Codes:
    """Draws in 16 bits each, evenly thinned if they would pass 256 MB."""

    def __init__(self, count: int, quantities: int) -> None:
        self._count, self._seen = count, 0
        kept = min(count, max(_FEWEST_DRAWS, _MOST_CODES // quantities))
        self._codes = np.empty((kept, quantities), np.int16)

    def add(self, batch: np.ndarray) -> None:
        """Each draw overwrites any earlier one that has the same row."""
        rows = (self._seen + np.arange(len(batch))) * len(self._codes) // self._count
        self._codes[rows] = batch
        self._seen += len(batch)

    def quantiles(self) -> np.ndarray:
        step = max(32, _SORTED_AT_ONCE // len(self._codes))
        blocks = []
        for first in range(0, self._codes.shape[1], step):
            # Copied before it is turned, so that the turning stays in the cache.
            block = self._codes[:, first : first + step].copy().T.copy()
            block.sort(axis=1)
            blocks.append(_read_off(block))
        return np.concatenate(blocks, axis=1)


class Spread:
    """Draws of quantities whose means are known, and whose sds are roughly known."""

    def __init__(self, count: int, mean: np.ndarray, sd: np.ndarray) -> None:
        self._count, self._mean = count, mean
        self._step = np.where(sd > 0, sd, sd.max() or 1) / _STEPS_AN_SD
        self._codes, self._squares = Codes(count, len(mean)), np.zeros(len(mean))

    def add(self, batch: np.ndarray) -> None:
        steps = batch - self._mean.astype(batch.dtype)
        steps /= self._step.astype(batch.dtype)
        self._squares += np.einsum("di,di->i", steps, steps)
        self._codes.add(np.rint(steps, out=steps).clip(-_LARGEST_CODE, _LARGEST_CODE, out=steps))

    def sd(self) -> np.ndarray:
        return self._step * np.sqrt(self._squares / self._count)

    def quantiles(self) -> np.ndarray:
        return self._mean + self._step * self._codes.quantiles()


def _read_off(ascending: np.ndarray) -> np.ndarray:
    """At Weibull's positions: the interval holds 95% on average, even from a hundred draws."""
    count = ascending.shape[1]
    positions = np.clip(np.array(LEVELS) * (count + 1) - 1, 0, count - 1)
    below, above = (
        ascending[:, f(positions).astype(int)].astype(float) for f in (np.floor, np.ceil)
    )
    return (below + (above - below) * (positions % 1)).T
