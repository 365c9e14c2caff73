"""Permutation tests: who may swap values with whom, and the thresholds that follow."""

import math
from dataclasses import dataclass

import numpy as np

from gamete.qtl.scan.design import Design

LEVELS = (0.01, 0.05, 0.1)

_MOST_BANDS, _A_BAND = 8, 30
_MOST_EXTRA = 50  # times the permutations asked for
_TIE = 1e-4  # LOD


def find_strata(typing: np.ndarray, design: Design, values: np.ndarray) -> list[np.ndarray]:
    """Individuals alike in typing, in sex and direction on the X, and in what covariates do."""
    predicted = design.null.T @ (design.null @ values)
    keys = [typing[design.rows], design.groups, _bands(predicted)]
    if len(design.modifiers) > len(np.unique(design.groups)):
        keys.append(_bands(design.modifiers.sum(axis=0)))
    labels = np.unique(keys, axis=1, return_inverse=True)[1].ravel()
    return [np.flatnonzero(labels == label) for label in range(labels.max() + 1)]


def _bands(values: np.ndarray) -> np.ndarray:
    """Each value is a band if they are few; otherwise the bands are quantiles."""
    order = np.argsort(values)
    distinct = np.empty(len(values), int)
    distinct[order] = np.cumsum(np.diff(values[order], prepend=values.min()) > 1e-9)
    if distinct.max() < _MOST_BANDS:
        return distinct
    bands = min(_MOST_BANDS, max(len(values) // _A_BAND, 1))
    return np.searchsorted(np.quantile(distinct, np.arange(1, bands) / bands), distinct)


def shuffle(strata: list[np.ndarray], count: int, rng: np.random.Generator) -> np.ndarray:
    """Orders[permutation, individual] that keep everyone in their stratum."""
    shuffled = np.hstack([rng.permuted(np.tile(members, (count, 1)), axis=1) for members in strata])
    return shuffled if len(strata) == 1 else shuffled[:, np.argsort(np.concatenate(strata))]


@dataclass(frozen=True, eq=False)
class Null:
    """The sorted permutation maxima of a region that is `share` of the genome.

    It gets that share of the genome-wide false positive rate, as in Broman et al. (2006).
    """

    maxima: np.ndarray
    share: float

    def threshold(self, level: float) -> float:
        """A LOD above it has a p-value of at most `level`, if the permutations can show that."""
        allowed = (1 - (1 - level) ** self.share) * (len(self.maxima) + 1)
        return float(self.maxima[-max(int(allowed + 1e-9), 1)]) + _TIE

    def thresholds(self) -> dict[str, float]:
        return {str(level): self.threshold(level) for level in LEVELS}

    def p_values(self, lod: np.ndarray) -> np.ndarray:
        higher = len(self.maxima) - np.searchsorted(self.maxima, lod - _TIE)
        return 1 - (1 - (1 + higher) / (1 + len(self.maxima))) ** (1 / self.share)


@dataclass(frozen=True, eq=False)
class Permutations:
    """Blocks have their own random streams, so the maxima do not depend on where they run."""

    count: int
    seed: int
    typing: np.ndarray

    def count_for(self, share: float) -> int:
        """A small region's threshold is further out in the tail, and needs more."""
        return math.ceil(self.count * min(max((1 - share) / share, 1), _MOST_EXTRA))

    def orders(self, strata: list[np.ndarray], count: int, start: int, block: int) -> np.ndarray:
        """The block that begins at `start` among `count` permutations."""
        rng = np.random.default_rng([self.seed, count, start])
        return shuffle(strata, min(block, count - start), rng)
