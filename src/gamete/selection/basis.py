"""Columns for factors and interactions that owe nothing to a reference level or an origin.

A term's working columns are orthonormal, and orthogonal to its margins, once the fixed columns are
taken out. Any coding of the term then gives the same prior.
"""

from typing import NamedTuple

import numpy as np

from gamete.inference.subsets.projection import needed_columns, project

# A column is redundant if others leave less than this share of its sum of squares, which is near
# what rounding leaves of an exact dependence.
TOLERANCE = 1e-10
# Its margins may leave far less of an interaction, if they are far from their origins.
_MARGIN_TOLERANCE = 1e-18


class Block(NamedTuple):
    """The working columns `targets` are the given columns `sources` times `weights`."""

    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray  # [source, target]


def reshape_term(
    margins: np.ndarray, own: np.ndarray, fixed: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Which of `own` [column, row] add something, and the weights of the margins' and of those.

    `fixed` [row, column] is orthonormal.
    """
    vectors, lengths, _ = project(np.vstack([margins, own]).T, fixed, np.float64, TOLERANCE)
    before, left = np.split(vectors, [len(margins)])
    slopes = np.zeros((0, len(own)))
    if len(margins):
        slopes = np.linalg.lstsq(before.T, left.T)[0]
        left = left - slopes.T @ before
    squares = np.einsum("ij,ij->i", left, left)
    adds = squares > _MARGIN_TOLERANCE
    left /= np.sqrt(np.where(adds, squares, np.inf))[:, None]
    adds &= needed_columns(left, np.array([0]), np.array([len(own)]), TOLERANCE)
    factor = np.linalg.cholesky((left @ left.T)[np.ix_(adds, adds)])
    residuals = np.vstack([-slopes, np.eye(len(own))])[:, adds] / np.sqrt(squares[adds])
    used = np.append(np.ones(len(margins), bool), adds)
    return adds, residuals[used] @ np.linalg.inv(factor).T / lengths[used, None]


def working_columns(columns: np.ndarray, blocks: list[Block]) -> np.ndarray:
    """[column, row], in place. Margins come first, so going backwards leaves them as given."""
    for block in reversed(blocks):
        columns[block.targets] = block.weights.T @ columns[block.sources]
    return columns


def way_back(blocks: list[Block], fixed: int, count: int) -> tuple[np.ndarray, ...]:
    """The values, rows and columns of the matrix [working, given] that converts coefficients."""
    same = np.ones(count, bool)
    entries = []
    for sources, targets, weights in blocks:
        same[fixed + targets] = False
        rows, columns = np.meshgrid(fixed + targets, fixed + sources)
        entries.append((weights.ravel(), rows.ravel(), columns.ravel()))
    entries.append((np.ones(same.sum()), np.flatnonzero(same), np.flatnonzero(same)))
    return tuple(map(np.concatenate, zip(*entries, strict=True)))
