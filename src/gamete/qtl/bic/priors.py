"""The prior that a delta amounts to: beside the plain BIC, it lowers each marker's odds."""

import math
from dataclasses import dataclass, field

import numpy as np
from scipy.special import gammaln, logsumexp

from gamete.qtl.priors import Priors
from gamete.qtl.sites import Sites


@dataclass(frozen=True, eq=False)
class MarkerPriors(Priors):
    """Markers enter independently with these odds, given that at most `max_qtl` do."""

    log_odds: np.ndarray = field(default_factory=lambda: np.empty(0))

    def count_probabilities(self) -> np.ndarray:
        return _count_probabilities(self.log_odds, self.max_qtl)

    def probability_of_any(self, sites: Sites, first: int, end: int) -> float:
        without, total = (
            logsumexp(_log_weights(log_odds, self.max_qtl))
            for log_odds in (np.delete(self.log_odds, slice(first, end)), self.log_odds)
        )
        return -math.expm1(without - total)


def marker_priors(rows: int, widths: np.ndarray, delta: float, cap: int) -> MarkerPriors:
    log_odds = (1 - delta) * widths * math.log(rows) / 2
    expected = float(_count_probabilities(log_odds, cap) @ np.arange(cap + 1))
    return MarkerPriors(max(expected, 0.001), cap, max_pairs=0, log_odds=log_odds)


def matching_delta(rows: int, widths: np.ndarray, expected_qtl: float) -> float:
    """The delta, to two decimals and at least 1, that expects this many markers."""
    sizes, counts = np.unique(widths, return_counts=True)
    deltas = np.arange(100, 2001) / 100
    odds = float(rows) ** np.outer(1 - deltas, sizes / 2)
    return float(deltas[np.abs(odds / (1 + odds) @ counts - expected_qtl).argmin()])


def _count_probabilities(log_odds: np.ndarray, cap: int) -> np.ndarray:
    weights = _log_weights(log_odds, cap)
    return np.exp(weights - logsumexp(weights))


def _log_weights(log_odds: np.ndarray, cap: int) -> np.ndarray:
    """For each size, the sum over subsets of the product of their odds."""
    sizes = np.arange(cap + 1)
    total, gaps = np.where(sizes == 0, 0, -np.inf), sizes[:, None] - sizes
    for value, count in zip(*np.unique(log_odds, return_counts=True), strict=True):
        group = gammaln(count + 1) - gammaln(sizes + 1) - gammaln(count - sizes + 1) + sizes * value
        total = logsumexp(np.where(gaps >= 0, total + group[gaps], -np.inf), axis=1)
    return total
