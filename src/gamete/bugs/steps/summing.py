"""Variable elimination on the graph: finite nodes are summed out, and drawn again afterwards."""

from collections.abc import Sequence

import numpy as np

from gamete.bugs.dependence import mark_sources, select
from gamete.bugs.machine import codes
from gamete.bugs.machine.graph import Graph
from gamete.bugs.machine.operations import NOBODY, Operation, split
from gamete.bugs.machine.programs import encode
from gamete.bugs.machine.values import Value
from gamete.bugs.nodes import Nodes, terms_of
from gamete.bugs.steps.branches import draw_values, sum_values, weigh_normals, weigh_values
from gamete.bugs.steps.colouring import owners_of
from gamete.bugs.steps.step import Step, running
from gamete.bugs.steps.supports import count_values, support_of, take_nodes
from gamete.bugs.steps.ties import totals_of

_MOST_VALUES = 20
# Summing out a hyperparameter would join its children's priors in one term, and hide their scale.
_MOST_CHILDREN = 8


def sum_out(
    graph: Graph, nodes: list[Nodes], terms: np.ndarray, kept: Sequence[Nodes] = ()
) -> tuple[list[Nodes], np.ndarray, list[Step]]:
    """The nodes that remain, the terms of their posterior, and steps that draw the others.

    A remaining node's own term is replaced too if it has a summed-out parent, so its `terms` and
    `parameters` then no longer describe its prior. Its bounds stay valid, as do those of
    `kept`, the posterior's other unknowns.
    """
    finite = [count_values(graph, own) <= _MOST_VALUES for own in nodes]
    if not any(rows.any() for rows in finite):
        return nodes, terms, []
    from gamete.bugs.steps.summing_order import order_elimination

    candidates, others = take_nodes(nodes, finite), take_nodes(nodes, [~x for x in finite])
    others += kept
    roots = np.concatenate([own.slots for own in candidates])
    low, high = np.hstack([support_of(graph, own) for own in candidates])
    is_held = _bounding(graph, others)[roots]
    is_held |= _count_children(graph, roots, others) > _MOST_CHILDREN
    rounds = order_elimination(graph, roots, high - low + 1, is_held, terms, is_alone=not others)
    if not rounds:
        return nodes, terms, []
    first_new, draws = graph.size, []
    # Later rounds would copy a normal density again for every root that its constant has gained.
    weigh = weigh_normals if len(rounds) == 1 else weigh_values
    for members in rounds:
        own, bounds = roots[members], np.array([low[members], high[members]])
        operations = split(graph.ancestors(terms), graph.mark(own))[1]
        owners = owners_of(graph, operations, own, np.arange(len(own)))[terms]
        order = np.argsort(owners, kind="stable")[np.count_nonzero(owners == NOBODY) :]
        weights = weigh(graph, operations, own, bounds, terms[order], owners[order])
        terms = np.concatenate([terms[owners == NOBODY], sum_values(graph, weights)])
        draws.append((own, draw_values(graph, weights, bounds[0])))
    terms = np.append(terms[terms < first_new], _merge_repeats(graph, terms[terms >= first_new]))
    step = _recovery(graph, draws[::-1])
    return select(nodes, ~graph.mark(step.roots)), terms, [step]


def _bounding(graph: Graph, nodes: list[Nodes]) -> np.ndarray:
    """Marks what the ranges of these nodes follow from, as their samplers must know them."""
    bounds = [x[~own.observed] for own in nodes for x in (own.lower, own.upper)]
    marked = np.zeros(graph.size, bool)
    mark_sources(graph, np.concatenate([totals_of(nodes), *bounds]), marked)
    return marked


def _count_children(graph: Graph, roots: np.ndarray, nodes: list[Nodes]) -> np.ndarray:
    """[root]: how many of `nodes` have it, and no other of `roots`, in their prior."""
    priors = terms_of(nodes)
    owners = owners_of(graph, graph.ancestors(priors), roots, np.arange(len(roots)))[priors]
    return np.bincount(owners[owners >= 0], minlength=len(roots))


def _merge_repeats(graph: Graph, terms: np.ndarray) -> np.ndarray:
    """Nodes with the same data leave the same term."""
    distinct, counts = np.unique(terms, return_counts=True)
    if 4 * len(distinct) > len(terms):
        return terms
    return (Value(graph, distinct) * Value(graph, graph.constant(counts))).slots


def _recovery(graph: Graph, draws: list[tuple[np.ndarray, np.ndarray]]) -> Step:
    """What one round computes follows only from the rounds drawn before it, so it stays valid."""
    operations, is_computed = [], np.zeros(graph.size, bool)
    for roots, drawn in draws:
        for operation in graph.ancestors(drawn, is_computed):
            operations.append(operation)
            is_computed[operation.out] = True
        operations.append(Operation(codes.COPY, roots[:, None], (drawn[:, None],)))
    return running("summed out", np.concatenate([roots for roots, _ in draws]), encode(operations))
