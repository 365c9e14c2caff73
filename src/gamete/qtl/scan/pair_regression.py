"""Haley-Knott regression on every pair of sites of two chromosomes.

A sum over individuals of something at one site times something at the other is, for all pairs, one
matrix product. Every entry of a pair's normal equations is of that kind.
"""

from functools import cache, cached_property
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from gamete.qtl.scan.algebra import Factor, sum_of_squares, to_lod
from gamete.qtl.scan.design import Design
from gamete.qtl.scan.fitted import well_typed
from gamete.qtl.scan.linear import explain, qtl_basis
from gamete.qtl.scan.pair_grid import Track

_LEAST_PIVOT = 1e-12  # for each individual
_AT_ONCE = 200_000  # joint probabilities


class Side:
    """One chromosome of a pair. `design` has its own modifiers, and the pair's null model."""

    def __init__(self, track: Track, design: Design) -> None:
        self.track, self.design = track.of(design), design
        self.codes = design.codes(track.probabilities.shape[1])
        self.basis = qtl_basis(design, self.track.probabilities)

    @cached_property
    def columns(self) -> np.ndarray:
        """The expected `codes` [column, site, individual], and then the later groups of an X."""
        expected, groups = self.design.expected(self.track.probabilities), self.design.modifiers[1:]
        return np.concatenate([expected, groups[:, None].repeat(expected.shape[1], axis=1)])

    @cached_property
    def single(self) -> np.ndarray:
        return self.track.probabilities.astype(np.float32)

    @cached_property
    def typed(self) -> np.ndarray:
        return well_typed(self.track.probabilities)


class Surfaces(NamedTuple):
    """LOD [trait, site, site], negative where a pair is out of order; and [trait] for one locus."""

    full: np.ndarray
    additive: np.ndarray
    single: np.ndarray


def count_partners(first: Side, second: Side) -> int:
    """How many of the second's `columns` the first's interact with.

    The full model has a mean for each pair of genotypes, and those of the X differ by group.
    """
    return len(second.codes) + len(second.design.modifiers) - len(first.design.modifiers)


def pair_codes(first: Side, second: Side) -> tuple[np.ndarray, int]:
    """[column, pair of states, individual], and how many are main effects, which come first."""
    groups = second.design.modifiers[1:, None].repeat(second.codes.shape[1], axis=1)
    partners = np.concatenate([second.codes, groups])[: count_partners(first, second)]
    one, other = np.broadcast_arrays(first.codes[:, None, :, None], partners[:, None])
    mains = [*one[:, 0], *other[0, : len(second.codes)]]
    crossed = [column for row in one * other for column in row if column.any()]
    return np.reshape(mains + crossed, (len(mains + crossed), -1, one.shape[-1])), len(mains)


def regress_pairs(first: Side, second: Side, residuals: np.ndarray) -> Surfaces:
    """For unit residuals [trait, individual]."""
    size = residuals.shape[1]
    additive, full = _independent_pairs(first, second, residuals)
    if first is second:
        codes, _ = pair_codes(first, second)
        close, lags = first.track.close_pairs(), 1 + _AT_ONCE // max(first.track.links.size, 1)
        while batch := list(islice(close, lags)):
            sites = np.hstack([np.arange(len(joint)) + np.c_[0, lag].T for lag, joint in batch])
            joint = np.concatenate([joint for _, joint in batch])
            full[:, *sites] = _joint_pairs(first.design, codes, joint, residuals)
    single = [explain(residuals, side.basis).max(axis=1) for side in (first, second)]
    surfaces = Surfaces(to_lod(full, size), to_lod(additive, size), to_lod(np.max(single, 0), size))
    if first is second:
        for surface in surfaces[:2]:
            surface[:, np.tri(surface.shape[1], dtype=bool)] = -1
    return surfaces


def _independent_pairs(
    first: Side, second: Side, residuals: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The shares that the additive and the full model explain, if joint chances are products."""
    # A column is a pair (i, j): first's column i times second's column j, with None for neither.
    ones, others = range(len(first.codes)), range(len(second.codes))
    terms: list[tuple[int | None, int | None]] = [*product(ones, [None]), *product([None], others)]
    terms += product(ones, range(count_partners(first, second)))
    null, count = first.design.null, len(residuals)

    @cache
    def multiply(side: Side, indices: tuple[int, ...]) -> np.ndarray:
        columns = [side.columns[index] for index in indices]
        return columns[0] * columns[1] if len(columns) == 2 else columns[0]

    @cache
    def moment(left: tuple[int, ...], right: tuple[int, ...]) -> np.ndarray:
        if not right:
            return multiply(first, left).sum(axis=1)[:, None]
        if not left:
            return multiply(second, right).sum(axis=1)[None]
        return multiply(first, left) @ multiply(second, right).T

    def against(vectors: np.ndarray, i: int | None, j: int | None) -> np.ndarray:
        if j is None:
            return (vectors @ first.columns[i].T)[:, :, None]
        if i is None:
            return (vectors @ second.columns[j].T)[:, None]
        weighted = (vectors[:, None] * first.columns[i]).reshape(-1, vectors.shape[1])
        return (weighted @ second.columns[j].T).reshape(len(vectors), -1, second.columns.shape[1])

    products = [against(np.vstack([residuals, null]), *term) for term in terms]

    def gram(row: int, column: int) -> np.ndarray:
        sides = zip(terms[row], terms[column], strict=True)
        left, right = (tuple(sorted(i for i in side if i is not None)) for side in sides)
        overlaps = zip(products[row][count:], products[column][count:], strict=True)
        return moment(left, right) - sum(one * other for one, other in overlaps)

    factor = Factor(gram, len(terms), _LEAST_PIVOT * null.shape[1])
    solved = factor.solve([entry[:count] for entry in products])
    mains = len(ones) + len(others)
    additive = sum_of_squares(solved[:mains][::-1])
    return additive, additive + sum_of_squares(solved[mains:])


def _joint_pairs(
    design: Design, codes: np.ndarray, joint: np.ndarray, residuals: np.ndarray
) -> np.ndarray:
    """The full model's share [trait, pair], from joint[pair, state, state, individual]."""
    columns = np.einsum("csi,psi->pci", codes, joint.reshape(len(joint), *codes.shape[1:]))
    overlaps = columns @ design.null.T
    gram = columns @ columns.mT - overlaps @ overlaps.mT
    factor = Factor(lambda i, j: gram[:, i, j], len(codes), _LEAST_PIVOT * codes.shape[2])
    return sum_of_squares(factor.solve(list((columns @ residuals.T).transpose(1, 2, 0))))
