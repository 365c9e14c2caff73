"""The rank-based scan: the Kruskal-Wallis statistic for uncertain genotypes, over 2 ln 10."""

import numpy as np
import pandas as pd

from gamete.qtl.scan.design import Design
from gamete.qtl.scan.linear import Maxima, in_pieces
from gamete.qtl.scan.regions import Region, Span

_LEAST_SPREAD = 1e-12


class RankScan:
    """On the X, genotypes are compared within each sex and direction."""

    def __init__(self, design: Design, values: np.ndarray) -> None:
        self._design = design
        self._seen = 1.0 * ~np.isnan(values)
        sizes = self._seen.sum(axis=1, keepdims=True)
        ranks = np.nan_to_num(pd.DataFrame(values).rank(axis=1).to_numpy() - (sizes + 1) / 2)
        variances = np.vecdot(ranks, ranks)[:, None] / (sizes - 1)
        self._scores = ranks / np.sqrt(2 * np.log(10) * variances)
        self._members = [np.flatnonzero(design.groups == g) for g in np.unique(design.groups)]
        for members in self._members:
            seen, scores = self._seen[:, members], self._scores[:, members]
            self._scores[:, members] -= seen * _mean(scores.sum(axis=1, keepdims=True), seen)

    def _terms(self, probabilities: np.ndarray) -> list[tuple[np.ndarray, ...]]:
        """For each group and state: members, [individual, site] columns, [trait, site] weights."""
        terms: list[tuple[np.ndarray, ...]] = []
        for members in self._members:
            seen = self._seen[:, members]
            for state in probabilities.take(self._design.rows[members], -1).transpose(1, 2, 0):
                middle = state.mean(axis=0)
                columns = state - middle
                totals = seen @ columns
                spread = seen @ columns**2 - totals * _mean(totals, seen)
                weights = (1 - middle - _mean(totals, seen)) * (spread > _LEAST_SPREAD)
                terms.append((members, columns, weights / np.maximum(spread, _LEAST_SPREAD)))
        return terms

    def curves(self, span: Span, rows: np.ndarray) -> dict[str, np.ndarray]:
        lods = [_statistic(self._scores, self._terms(x)) for x in in_pieces(span.probabilities)]
        return {"lod": np.hstack(lods)[rows]}

    def permuter(self, region: Region) -> Maxima:
        pieces = [self._terms(x) for x in in_pieces(region.probabilities)]

        def maxima(orders: np.ndarray) -> np.ndarray:
            scores = self._scores[0][orders]
            return np.max([_statistic(scores, terms).max(axis=1) for terms in pieces], axis=0)

        return maxima


def _mean(totals: np.ndarray, seen: np.ndarray) -> np.ndarray:
    return totals / np.maximum(seen.sum(axis=1, keepdims=True), 1)


def _statistic(scores: np.ndarray, terms: list[tuple[np.ndarray, ...]]) -> np.ndarray:
    return np.sum([w * (scores[:, members] @ columns) ** 2 for members, columns, w in terms], 0)
