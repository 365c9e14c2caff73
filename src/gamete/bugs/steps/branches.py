"""The log weight of each value of some finite roots, from a copy of their terms for each value."""

import numpy as np

from gamete.bugs.machine import codes
from gamete.bugs.machine.graph import Graph
from gamete.bugs.machine.operations import Operation, split, work_of
from gamete.bugs.machine.shortcuts import NONE
from gamete.bugs.machine.values import Value, along, each
from gamete.bugs.steps.colouring import starts_of

_MOST_COPIED_WORK = 5e6
_MOST_WIDTHS = 6  # of operations for one ragged reduction, before rows are padded


def can_copy(operations: list[Operation], bounds: np.ndarray) -> bool:
    return bool(((bounds[1] - bounds[0]).max() + 1) * work_of(operations) <= _MOST_COPIED_WORK)


def weigh_values(
    graph: Graph,
    operations: list[Operation],
    roots: np.ndarray,
    bounds: np.ndarray,
    terms: np.ndarray,
    owners: np.ndarray,
) -> np.ndarray:
    """[root, value from its lowest]: the sum of the terms that it owns.

    `bounds` is [lowest or highest, root]. `operations` lead from the roots to `terms`, and
    `owners` gives each term's root, in order.
    """
    return weigh_copies(graph, copy_values(graph, operations, roots, bounds, terms), bounds, owners)


def weigh_normals(
    graph: Graph,
    operations: list[Operation],
    roots: np.ndarray,
    bounds: np.ndarray,
    terms: np.ndarray,
    owners: np.ndarray,
) -> np.ndarray:
    """As `weigh_values`. If each root owns a normal density, its other terms join the constant.

    In a mixture all roots then share those sums, which leaves half the operations.
    """
    constants = graph.operand_of(terms, codes.NORMAL, 3)
    normals = np.flatnonzero(constants != NONE)
    normals = normals[np.diff(owners[normals], prepend=-1) > 0]
    if len(normals) < len(roots):
        return weigh_values(graph, operations, roots, bounds, terms, owners)
    given = (graph.operand_of(terms[normals], codes.NORMAL, j) for j in range(3))
    wanted = np.concatenate([terms, *given])
    wanted[normals] = constants[normals]
    operations = split(graph.ancestors(wanted), graph.mark(roots))[1]
    copies = copy_values(graph, operations, roots, bounds, wanted)
    weights = weigh_copies(graph, copies[:, : len(terms)], bounds, owners).T
    is_possible = ~_is_impossible(graph, weights)
    operands = (
        Value(graph, x[is_possible]) for x in (*np.hsplit(copies[:, len(terms) :], 3), weights)
    )
    weights[is_possible] = each(codes.NORMAL, *operands).slots
    return weights.T


def weigh_copies(
    graph: Graph, copies: np.ndarray, bounds: np.ndarray, owners: np.ndarray
) -> np.ndarray:
    """As `weigh_values`, from copies of the terms."""
    values, high = _values(bounds), bounds[1]
    cells = owners + len(high) * np.arange(len(values))[:, None]
    is_hopeless = (values > high).ravel()
    is_hopeless[cells[_is_impossible(graph, copies)]] = True
    is_kept = ~is_hopeless[cells] & (graph.values[copies] != 0)
    weights = _reduce(graph, codes.SUM, copies[is_kept], cells[is_kept], values.size, 0)
    return np.where(is_hopeless, graph.number(-np.inf), weights).reshape(values.shape).T


def sum_values(graph: Graph, weights: np.ndarray) -> np.ndarray:
    """[root]: the logarithm of its total weight."""
    is_kept = ~_is_impossible(graph, weights)
    rows = is_kept.nonzero()[0]
    return _reduce(graph, codes.LOG_SUM_EXP, weights[is_kept], rows, len(weights), -np.inf)


def draw_values(graph: Graph, weights: np.ndarray, low: np.ndarray) -> np.ndarray:
    """[root]: NaN if no value is possible."""
    drawn = Value(graph, graph.apply(codes.CATEGORICAL, [weights])[:, 0])
    return (drawn + Value(graph, graph.constant(low - 1))).slots


def copy_values(
    graph: Graph,
    operations: list[Operation],
    roots: np.ndarray,
    bounds: np.ndarray,
    wanted: np.ndarray,
) -> np.ndarray:
    """[value, wanted]. All values go through one operation, so they share what they can."""
    constants = graph.constant(np.minimum(_values(bounds), bounds[1]))
    changing = np.concatenate([roots, *(operation.out.ravel() for operation in operations)])
    place = np.full(graph.size, -1, np.int32)
    place[changing] = np.arange(len(changing))
    images = np.empty((len(constants), len(changing)), np.int32)
    images[:, : len(roots)] = constants
    for code, out, operands, address in operations:
        shape, copied = (len(images), len(out), -1), []
        for operand in operands:
            if len(operand) > 1 or (place[operand] >= 0).any():
                operand = np.broadcast_to(operand, (len(out), operand.shape[1]))
                places = place[operand]
                operand = np.where(places >= 0, images[:, places], operand)
            copied.append(operand.reshape(-1, operand.shape[-1]))
        result = graph.apply(code, copied, out.shape[1], address)
        images[:, place[out]] = result.reshape(shape)
    return np.where(place[wanted] >= 0, images[:, place[wanted]], wanted)


def _values(bounds: np.ndarray) -> np.ndarray:
    """[value, root], which run past the bound of a root that has fewer than others."""
    return bounds[0] + np.arange(int((bounds[1] - bounds[0]).max()) + 1)[:, None]


def _is_impossible(graph: Graph, slots: np.ndarray) -> np.ndarray:
    return graph.known[slots] & ~(graph.values[slots] > -np.inf)


def _reduce(
    graph: Graph, code: int, slots: np.ndarray, rows: np.ndarray, count: int, neutral: float
) -> np.ndarray:
    """Over the slots of each of `count` rows, which are in order."""
    starts, blank = starts_of(rows, count), graph.number(neutral)
    lengths, out = np.diff(starts), np.full(count, blank, np.int32)
    widths = lengths
    if np.count_nonzero(np.bincount(lengths)) > _MOST_WIDTHS:
        widths = np.where(lengths > 2, 2 ** np.frexp(lengths - 1)[1], lengths)
    for width in np.flatnonzero(np.bincount(widths)[1:]) + 1:
        own, columns = np.flatnonzero(widths == width), np.arange(width)
        table = slots.take(starts[own, None] + columns, mode="clip")
        value = Value(graph, np.where(columns < lengths[own, None], table, blank))
        is_pair = code == codes.SUM and width == 2
        out[own] = (value[0] + value[1] if is_pair else along(code, value)).slots
    return out
