"""Haley-Knott regression: a block of traits or permutations is one matrix product."""

from collections.abc import Callable
from functools import cache

import numpy as np

from gamete.qtl.scan.algebra import Factor, orthonormalise, sum_of_squares, to_lod
from gamete.qtl.scan.design import Design
from gamete.qtl.scan.regions import Region, Span

_LEAST_PIVOT = 1e-12
_SITES_AT_ONCE = 512

Maxima = Callable[[np.ndarray], np.ndarray]
"From orders[permutation, individual], the highest LOD of each permutation."


def unit_residuals(values: np.ndarray, null: np.ndarray) -> np.ndarray:
    """What the null leaves of each trait of [trait, individual], scaled to length one."""
    return orthonormalise(values[None].copy(), null)[0]


def qtl_basis(design: Design, probabilities: np.ndarray) -> np.ndarray:
    """At each site, what a QTL adds to the null: orthonormal [column, site, individual]."""
    return orthonormalise(design.expected(probabilities), design.null)


def in_pieces(probabilities: np.ndarray) -> list[np.ndarray]:
    """Views of few enough sites that what is computed from each stays small."""
    return np.array_split(probabilities, -(-len(probabilities) // _SITES_AT_ONCE))


def explain(residuals: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """The share of each of these unit residuals that each site explains: [trait, site]."""
    products = (residuals @ basis.reshape(-1, basis.shape[-1]).T).reshape(-1, *basis.shape[:2])
    return np.einsum("tcs,tcs->ts", products, products)


class WeightedTraits:
    """Traits that each weigh the individuals in their own way. A missing value weighs nothing."""

    def __init__(self, values: np.ndarray, weights: np.ndarray, null: np.ndarray) -> None:
        roots = np.sqrt(weights)
        columns = np.concatenate([null[:, None] * roots, [values * roots]])
        *self._null, self.residuals = orthonormalise(columns) * roots
        self._weights = weights

    def explain(self, basis: np.ndarray) -> np.ndarray:
        @cache
        def overlaps(i: int) -> list[np.ndarray]:
            return [column @ basis[i].T for column in self._null]

        def gram(i: int, j: int) -> np.ndarray:
            entry = self._weights @ (basis[i] * basis[j]).T
            for one, other in zip(overlaps(i), overlaps(j), strict=True):
                entry -= one * other
            return entry

        factor = Factor(gram, len(basis), _LEAST_PIVOT)
        return sum_of_squares(factor.solve([self.residuals @ column.T for column in basis]))


class LinearScan:
    def __init__(self, design: Design, values: np.ndarray) -> None:
        self._design = design
        seen = ~np.isnan(values)
        self._sizes = seen.sum(axis=1, keepdims=True)
        if seen.all():
            self._residuals = unit_residuals(values, design.null)
            self._explain = lambda basis: explain(self._residuals, basis)
        else:
            traits = WeightedTraits(np.where(seen, values, 0), seen * 1.0, design.null)
            self._explain = traits.explain

    def curves(self, span: Span) -> dict[str, np.ndarray]:
        shares = [self._explain(qtl_basis(self._design, x)) for x in in_pieces(span.probabilities)]
        return {"lod": to_lod(np.hstack(shares), self._sizes)}

    def permuter(self, region: Region) -> Maxima:
        bases = single_bases(self._design, region)

        def maxima(orders: np.ndarray) -> np.ndarray:
            residuals = unit_residuals(self._residuals[0][orders], self._design.null)
            return highest_lod(residuals, bases)

        return maxima


def single_bases(design: Design, region: Region) -> list[np.ndarray]:
    """In single precision, which is twice as fast and ample for a threshold."""
    return [qtl_basis(design, x).astype(np.float32) for x in in_pieces(region.probabilities)]


def highest_lod(residuals: np.ndarray, bases: list[np.ndarray]) -> np.ndarray:
    single = residuals.astype(np.float32)
    shares = np.max([explain(single, basis).max(axis=1) for basis in bases], axis=0)
    return to_lod(shares.astype(float), residuals.shape[1])
