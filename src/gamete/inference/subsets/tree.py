"""Every subset as a leaf of a tree, with the posterior moments of all effects.

Going down, each level leaves a term out, or eliminates it from the products of the columns still
to come: one step of a Cholesky factorisation, shared by all the leaves below. Going up reverses
that by back-substitution, which is linear, and so can act on sums over the leaves. Most nodes are
near the bottom, where the matrices are tiny, so a subset costs the same for any number of terms.

A level's nodes are the last axis of NumPy arrays, which leaves nothing to compile.
"""

from typing import NamedTuple

import numpy as np

from gamete.inference.subsets.collinearity import suspect_columns
from gamete.inference.subsets.problem import SubsetProblem
from gamete.inference.subsets.scores import LEAST_UNEXPLAINED

_BOUGH_WORK = 6_000_000  # matrix cells: a few hundredths of a second, and some 60 MB
_NODE_WORK = 3  # beside a node's matrix


class Tree(NamedTuple):
    """Cut into boughs, each of which takes one choice of the first `decided` terms in `order`."""

    problem: SubsetProblem
    order: np.ndarray
    suspects: np.ndarray  # columns that others may explain
    decided: int
    work: float  # in all, and at most


class Sums(NamedTuple):
    """Over subsets, each counted by its weight."""

    moments: np.ndarray  # of the products of (effects of unit columns in `order`, then -1)
    variance: np.ndarray  # the residual variance's mean, in those units
    inclusion: np.ndarray  # [term]
    sizes: np.ndarray  # [number of terms]


class Bough(NamedTuple):
    log_scale: float  # the largest log weight, and the unit of `weights` and `sums`
    sums: Sums
    counts: np.ndarray  # [number of terms], of the possible subsets
    subsets: np.ndarray  # [leaf]: bit t is set if it holds term t
    log_weights: np.ndarray
    weights: np.ndarray


class _Nodes(NamedTuple):
    products: np.ndarray  # [column, column, node], with y last
    shares: np.ndarray  # [suspect, column, node]: its part in the column, once eliminated
    inflation: np.ndarray  # [suspect, node]: the reciprocal of what the other columns leave of it
    subsets: np.ndarray
    columns: np.ndarray  # their number
    log_weights: np.ndarray  # without the parts for fit and size


class _Step(NamedTuple):
    """The next level has the first `left_out` nodes without the term, then `takers` with it."""

    term: int
    nodes: int
    left_out: int
    takers: np.ndarray | slice
    slopes: list[np.ndarray]  # for each of its columns: [later column, taker]
    inverses: list[np.ndarray]  # likewise, of the pivot


def plan_tree(problem: SubsetProblem) -> Tree:
    """Wide terms go first, where the nodes are few, but never before their margins."""
    count, widest = len(problem.widths), problem.widths.copy()
    for term in range(count):
        np.maximum.at(widest, problem.margins_of(term), problem.widths[term])
    order = np.lexsort([np.diff(problem.design.margin_starts), -widest])
    widths, suspects = problem.widths[order], suspect_columns(problem)
    to_come = np.cumsum(widths[::-1])[::-1].astype(float)
    cells = widths * to_come * (to_come + len(suspects)) + _NODE_WORK
    # A bough goes through its decided levels with one node, and then doubles.
    nodes = 2.0 ** (np.arange(count) - np.arange(count + 1)[:, None])
    decided = int(np.argmax((nodes * (nodes >= 1)) @ cells <= _BOUGH_WORK))
    work = 2.0**decided * float(nodes[decided].clip(1) @ cells)
    return Tree(problem, order, suspects, decided, work)


def weigh_bough(tree: Tree, number: int) -> Bough | None:
    """Bit k of `number` says whether `order[k]` is in. None if no such subset is possible."""
    design, units = tree.problem.design, tree.problem.units
    nodes, steps = _root(tree), []
    for level, term in enumerate(tree.order.tolist()):
        choice = bool(number >> level & 1) if level < tree.decided else None
        nodes, step = _descend(tree.problem, nodes, term, choice)
        steps.append(step)
        if level < tree.decided and not np.isfinite(nodes.log_weights).any():
            return None

    unexplained = np.maximum(nodes.products[0, 0], LEAST_UNEXPLAINED)
    sizes = np.bitwise_count(nodes.subsets).astype(np.intp)
    log_weights = nodes.log_weights - design.score.power * np.log(unexplained)
    log_weights += design.log_sizes[sizes]
    log_scale = float(log_weights.max())
    weights = np.exp(log_weights - log_scale)
    variance = weights * unexplained / (units.freedom - 2 - units.spent * nodes.columns)

    moments, inclusion = weights[None, None], np.zeros(len(steps))
    for step in reversed(steps):
        inclusion[step.term] = moments[-1, -1, step.left_out :].sum()
        moments, variance = _ascend(step, moments, variance)
    length = len(steps) + 1
    sums = Sums(moments[..., 0], variance[0], inclusion, np.bincount(sizes, weights, length))
    counts = np.bincount(sizes[log_weights > -np.inf], minlength=length)
    return Bough(log_scale, sums, counts, nodes.subsets, log_weights, weights)


def _root(tree: Tree) -> _Nodes:
    design, columns = tree.problem.design, tree.problem.columns_of(tree.order)
    products = np.ones((len(columns) + 1, len(columns) + 1))
    products[:-1, :-1] = tree.problem.products()[np.ix_(columns, columns)]
    products[-1, :-1] = products[:-1, -1] = design.response[columns]
    return _Nodes(
        products=products[..., None],
        shares=(tree.suspects[:, None] == columns)[..., None].astype(float),
        inflation=np.zeros((len(tree.suspects), 1)),
        subsets=np.zeros(1, np.uint32),
        columns=np.zeros(1, np.int16),
        log_weights=np.zeros(1),
    )


def _takers(problem: SubsetProblem, nodes: _Nodes, term: int) -> np.ndarray | slice:
    """The nodes that have room for a term, and hold its margins."""
    design, needed = (
        problem.design,
        sum(1 << margin for margin in problem.margins_of(term).tolist()),
    )
    able = nodes.columns <= design.most_columns - int(problem.widths[term])
    if design.cap < len(problem.widths):
        able &= np.bitwise_count(nodes.subsets) < design.cap
    if needed:
        able &= nodes.subsets & needed == needed
    return slice(None) if able.all() else np.flatnonzero(able)


def _descend(
    problem: SubsetProblem, nodes: _Nodes, term: int, choice: bool | None
) -> tuple[_Nodes, _Step]:
    """One level down: with the term, without it, or for a `choice` of None both."""
    design, width, count = problem.design, int(problem.widths[term]), len(nodes.subsets)
    takers = slice(0) if choice is False else _takers(problem, nodes, term)
    step = _Step(term, count, 0 if choice else count, takers, [], [])
    products, first = nodes.products[:, :, takers], step.left_out
    size = len(products) - width
    below = np.empty((size, size, first + products.shape[2]))
    below[:, :, :first] = nodes.products[width:, width:, :first]
    log_weights = nodes.log_weights[takers] + (
        design.log_priors[term] - design.score.penalty * width
    )
    shares, inflation = nodes.shares[..., takers], nodes.inflation[:, takers]
    for column in range(width):
        pivots, row = products[0, 0], products[0, 1:]
        redundant = pivots < design.tolerance
        if len(shares):  # the pivot alone would let the order of terms decide what is possible
            inflation = inflation + shares[:, 0] ** 2 / pivots.clip(design.tolerance)
            redundant |= inflation.max(axis=0) * design.tolerance > 1
        if redundant.any():
            pivots = np.where(redundant, np.inf, pivots)
            log_weights[redundant] = -np.inf
        if design.score.volume:
            log_weights -= design.score.volume * np.log(pivots)
        step.inverses.append(1 / pivots)
        step.slopes.append(row * step.inverses[-1])
        shares = shares[:, 1:] - shares[:, :1] * step.slopes[-1][:-1]
        out = below[:, :, first:] if column == width - 1 else None
        explained = np.multiply(step.slopes[-1][:, None], row, out=out)
        products = np.subtract(products[1:, 1:], explained, out=explained)
    if design.offsets[term]:
        products[-1, -1] += design.offsets[term]
    taken = shares, inflation, nodes.subsets[takers] | 1 << term, nodes.columns[takers] + width
    pairs = zip([nodes.shares[:, width:], *nodes[2:]], [*taken, log_weights], strict=True)
    return _Nodes(below, *(np.concatenate([x[..., :first], y], axis=-1) for x, y in pairs)), step


def _ascend(
    step: _Step, moments: np.ndarray, variance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Given the later ones, an effect has the mean -slopes . (later effects, -1), and the
    residual variance over its pivot."""
    width, first = len(step.slopes), step.left_out
    size, of_takers = len(moments) + width, variance[first:]
    above = np.empty((size, size, len(of_takers)))
    above[width:, width:] = moments[:, :, first:]
    for k in reversed(range(width)):
        slopes, row = -step.slopes[k], above[k, k + 1 :]
        np.einsum("in,ijn->jn", slopes, above[k + 1 :, k + 1 :], out=row)
        above[k + 1 :, k] = row
        above[k, k] = np.einsum("in,in->n", slopes, row) + of_takers * step.inverses[k]
    if len(of_takers) < step.nodes:
        above, of_takers = (_spread(x, step) for x in (above, of_takers))
    if not first:
        return above, of_takers
    above[width:, width:] += moments[:, :, :first]
    return above, of_takers + variance[:first]


def _spread(of_takers: np.ndarray, step: _Step) -> np.ndarray:
    of_all = np.zeros((*of_takers.shape[:-1], step.nodes))
    of_all[..., step.takers] = of_takers
    return of_all
