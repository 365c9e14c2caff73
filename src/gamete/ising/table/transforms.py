"""Sums over the subsets and supersets of every cell, several variables to a matrix product."""

from functools import cache

import numpy as np

from gamete.ising.graph import Graph

_BLOCK_BITS = 15  # so many variables' cells stay in cache
_STAGE_BITS = 4


def bits_of(cells: np.ndarray, variables: int) -> np.ndarray:
    """[cell, variable], int8."""
    octets = cells.astype("<u4").view(np.uint8).reshape(-1, 4)
    return np.unpackbits(octets, axis=1, count=variables, bitorder="little").view(np.int8)


def cells_of(bits: np.ndarray) -> np.ndarray:
    return bits @ (1 << np.arange(bits.shape[1]))


def subset_sums(graph: Graph, theta: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """[cell]: its energy, the sum of the parameters whose variables are all 1 in it."""
    size, split = graph.variables, graph.variables // 2
    weights = np.zeros((size, size))
    weights[tuple(graph.terms.T)] = theta
    low, high = _all_bits(split), _all_bits(size - split)
    # A cell's energy is that of each half, and of the couplings between them.
    of_low = ((low @ weights[:split, :split]) * low).sum(axis=1)
    of_high = ((high @ weights[split:, split:]) * high).sum(axis=1)
    left = np.column_stack([high @ weights[:split, split:].T, of_high, np.ones(len(high))])
    right = np.vstack([low.T, np.ones(len(low)), of_low])
    return np.matmul(left, right, out=None if out is None else out.reshape(len(high), -1)).ravel()


def small_sets(variables: int, order: int) -> np.ndarray:
    """The sets of at most `order` variables, written as cells, ascending from the empty one."""
    return _plan(variables, order)[0]


def superset_sums(values: np.ndarray, order: int) -> np.ndarray:
    """[small set, table] from [cell, table]: the sum over the cells in which the set is all 1s."""
    variables, tables = len(values).bit_length() - 1, values.shape[1]
    if variables <= _BLOCK_BITS:
        for contains, kept in _plan(variables, order)[1]:
            values = contains @ values.reshape(kept.shape[0], contains.shape[1], -1)
            values = values if kept.all() else values[kept]
        return values.reshape(-1, tables)
    low, blocks = small_sets(_BLOCK_BITS, order), values.reshape(-1, 2**_BLOCK_BITS, tables)
    within = np.empty((len(blocks), len(low), tables))
    for place, block in enumerate(blocks):
        within[place] = superset_sums(block, order)
    sums = superset_sums(within.reshape(len(blocks), -1), order)
    sets = small_sets(variables - _BLOCK_BITS, order)[:, None] << _BLOCK_BITS | low
    return sums.reshape(-1, tables)[np.bitwise_count(sets.ravel()) <= order]


@cache
def _all_bits(variables: int) -> np.ndarray:
    return bits_of(np.arange(2**variables), variables).astype(float)


@cache
def _plan(variables: int, order: int) -> tuple[np.ndarray, list[tuple[np.ndarray, np.ndarray]]]:
    """The small sets. For each stage, its matrix and which of its sums are still wanted."""
    sets, stages = np.zeros(1, np.int64), []
    for done in range(0, variables, _STAGE_BITS):
        width = min(_STAGE_BITS, variables - done)
        cells = np.arange(2**width)
        parts = cells[np.bitwise_count(cells) <= order]
        grown = sets[:, None] << width | parts
        kept = np.bitwise_count(grown) <= order
        stages.append(((parts[:, None] & ~cells == 0).astype(float), kept))
        sets = grown[kept]
    return sets, stages
