"""Haley-Knott regression: a block of traits or permutations is one matrix product."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from gamete.qtl.scan.algebra import Factor, orthonormalise, sum_of_squares, to_lod
from gamete.qtl.scan.design import Design
from gamete.qtl.scan.regions import Region, Span
from gamete.qtl.scan.running import RunningSums

_LEAST_PIVOT = 1e-12
_ROUGH_PIVOT = 0.005  # for each individual; below, rounding might show in the LOD
_SITES_AT_ONCE, _TRAITS_AT_ONCE, _RUNNING_AT_ONCE = 512, 512, 128

Maxima = Callable[[np.ndarray], np.ndarray]
"From orders[permutation, individual], the highest LOD of each permutation."


def unit_residuals(values: np.ndarray, null: np.ndarray) -> np.ndarray:
    """What the null leaves of each trait of [trait, individual], scaled to length one."""
    return orthonormalise(values[None].copy(), null)[0]


def qtl_basis(design: Design, probabilities: np.ndarray) -> np.ndarray:
    """At each site, what a QTL adds to the null: orthonormal [column, site, individual]."""
    return orthonormalise(design.expected(probabilities), design.null)


def in_pieces(rows: np.ndarray, most: int = _SITES_AT_ONCE) -> list[np.ndarray]:
    """Views of few enough rows that what is computed from each stays small."""
    return [rows[start : start + most] for start in range(0, len(rows), most)]


def explain(residuals: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """The share of each of these unit residuals that each site explains: [trait, site]."""
    products = (residuals @ basis.reshape(-1, basis.shape[-1]).T).reshape(-1, *basis.shape[:2])
    return np.einsum("tcs,tcs->ts", products, products)


def weighted_factor(
    sums: Callable[..., np.ndarray],
    columns: int,
    weights: np.ndarray,
    null: Sequence[np.ndarray],
    least: float,
) -> Factor:
    """Of what the null leaves of some columns. `sums(vectors, i, j)` is with column i times j."""
    overlaps = cache(lambda i: [sums(vectors, i) for vectors in null])

    def gram(i: int, j: int) -> np.ndarray:
        entry = sums(weights, i, j)
        for one, other in zip(overlaps(i), overlaps(j), strict=True):
            entry -= one * other
        return entry

    return Factor(gram, columns, least)


class WeightedTraits(NamedTuple):
    """Traits that each weigh the individuals in their own way. A missing value weighs nothing."""

    residuals: np.ndarray
    weights: np.ndarray
    null: list[np.ndarray]

    @classmethod
    def of(cls, values: np.ndarray, weights: np.ndarray, null: np.ndarray) -> "WeightedTraits":
        roots = np.sqrt(weights)
        columns = np.concatenate([null[:, None] * roots, [values * roots]])
        *weighted_null, residuals = orthonormalise(columns) * roots
        return cls(residuals, weights, weighted_null)

    def apply(self, change: Callable[[np.ndarray], np.ndarray]) -> "WeightedTraits":
        return WeightedTraits(
            change(self.residuals), change(self.weights), [*map(change, self.null)]
        )

    def explain(self, basis: np.ndarray) -> np.ndarray:
        def sums(vectors: np.ndarray, i: int, j: int | None = None) -> np.ndarray:
            return vectors @ (basis[i] if j is None else basis[i] * basis[j]).T

        factor = weighted_factor(sums, len(basis), self.weights, self.null, _LEAST_PIVOT)
        return sum_of_squares(factor.solve([sums(self.residuals, i) for i in range(len(basis))]))


def _by_individual(vectors: np.ndarray) -> np.ndarray:
    return vectors.T.astype(np.float32, order="C")


class _RoughSpan:
    """The highest share explained on one chromosome, by running sums; else infinity."""

    def __init__(self, design: Design, span: Span) -> None:
        self._sums, self._null = RunningSums(design, span.probabilities), design.null
        self._least = _ROUGH_PIVOT * len(design.rows)

    @cached_property
    def _shared(self) -> Factor:
        null = [_by_individual(column[None]) for column in self._null]
        return self._factor(np.ones_like(null[0]), null)

    def _factor(self, weights: np.ndarray, null: list[np.ndarray]) -> Factor:
        return weighted_factor(self._sums, self._sums.columns, weights, null, self._least)

    @property
    def is_usable(self) -> bool:
        return self._sums.is_quick and bool(self._shared.is_whole().all())

    def highest(self, traits: np.ndarray | WeightedTraits) -> np.ndarray:
        """Arrays are [individual, trait]."""
        if isinstance(traits, WeightedTraits):
            factor, residuals = self._factor(traits.weights, traits.null), traits.residuals
        else:
            factor, residuals = self._shared, traits
        sums = [self._sums(residuals, column) for column in range(self._sums.columns)]
        shares = sum_of_squares(factor.solve(sums)).max(axis=0)
        return np.where(factor.is_whole().all(axis=0), shares, np.inf)


class LinearScan:
    def __init__(self, design: Design, values: np.ndarray) -> None:
        self._design, self._weighted = design, None
        seen = ~np.isnan(values)
        self._sizes = np.count_nonzero(seen, axis=1)
        if seen.all():
            self._residuals = unit_residuals(values, design.null)
        else:
            self._weighted = WeightedTraits.of(np.where(seen, values, 0), seen * 1.0, design.null)

    def _explain(self, rows: np.ndarray, basis: np.ndarray) -> np.ndarray:
        if self._weighted is None:
            return explain(self._residuals[rows], basis)
        return self._weighted.apply(lambda x: x[rows]).explain(basis)

    def curves(self, span: Span, rows: np.ndarray) -> dict[str, np.ndarray]:
        bases = (qtl_basis(self._design, piece) for piece in in_pieces(span.probabilities))
        blocks = in_pieces(rows, _TRAITS_AT_ONCE)
        shares = np.block([[self._explain(block, basis).T for block in blocks] for basis in bases])
        return {"lod": to_lod(shares.T, self._sizes[rows, None])}

    def screener(self) -> Callable[[Span], np.ndarray]:
        """Gives each trait's highest LOD on a chromosome roughly, or else infinity."""
        count = len(self._sizes)
        blocks = [
            _by_individual(self._residuals[rows])
            if self._weighted is None
            else self._weighted.apply(lambda x, rows=rows: _by_individual(x[rows]))  # type: ignore[misc]
            for rows in in_pieces(np.arange(count * (count >= _RUNNING_AT_ONCE)), _RUNNING_AT_ONCE)
        ]

        def screen(span: Span) -> np.ndarray:
            if not blocks or not (rough := _RoughSpan(self._design, span)).is_usable:
                return np.full(count, np.inf)
            shares = np.concatenate([rough.highest(block) for block in blocks], dtype=float)
            return np.where(shares < 1, to_lod(shares, self._sizes), np.inf)

        return screen

    def permuter(self, region: Region) -> Maxima:
        design, running, bases = self._design, [], []
        for span in region.spans:
            if (rough := _RoughSpan(design, span)).is_usable:
                running.append(rough)
            else:
                bases += single_bases(design, span.probabilities)

        def maxima(orders: np.ndarray) -> np.ndarray:
            residuals = unit_residuals(self._residuals[0][orders], design.null)
            blocks = map(_by_individual, in_pieces(residuals, _RUNNING_AT_ONCE))
            shares = [
                np.max([np.zeros(block.shape[1]), *(x.highest(block) for x in running)], axis=0)
                for block in blocks
            ]
            lods = to_lod(np.concatenate(shares), residuals.shape[1])
            return np.maximum(lods, highest_lod(residuals, bases)) if bases else lods

        return maxima


def single_bases(design: Design, probabilities: np.ndarray) -> list[np.ndarray]:
    """In single precision, which is twice as fast and ample for a threshold."""
    return [qtl_basis(design, piece).astype(np.float32) for piece in in_pieces(probabilities)]


def highest_lod(residuals: np.ndarray, bases: list[np.ndarray]) -> np.ndarray:
    single = residuals.astype(np.float32)
    shares = np.max([explain(single, basis).max(axis=1) for basis in bases], axis=0)
    return to_lod(shares.astype(float), residuals.shape[1])
