"""Which nodes the data speak of, and how."""

import numpy as np

from gamete.bugs.machine import codes
from gamete.bugs.machine.extraction import affected
from gamete.bugs.machine.graph import Graph
from gamete.bugs.nodes import Nodes, roots_of


def any_element(marked: np.ndarray) -> np.ndarray:
    """[node], from [node, ...]."""
    return np.any(marked.reshape(len(marked), -1), axis=1)


def select(nodes: list[Nodes], marked: np.ndarray) -> list[Nodes]:
    """Those with an unobserved element among the marked slots."""
    rows = (any_element(marked[own.slots] & ~own.observed) for own in nodes)
    return [
        x if kept.all() else x.take(kept) for x, kept in zip(nodes, rows, strict=True) if kept.any()
    ]


def mark_sources(graph: Graph, slots: np.ndarray, marked: np.ndarray) -> np.ndarray:
    """Marks these slots and all that they follow from. Gives the roots that are newly marked."""
    read = [np.ravel(slots)]
    for operation in graph.ancestors(slots, marked):
        read += [operand.ravel() for operand in operation.operands]
    found = np.concatenate(read)
    found = found[~marked[found]]
    marked[found] = True
    roots = np.sort(found[(graph.maker[found] < 0) & ~graph.known[found]])
    return roots[np.diff(roots, prepend=-1) > 0]  # np.unique hashes, which is many times slower


def above(graph: Graph, nodes: list[Nodes], slots: np.ndarray) -> np.ndarray:
    """Marks all that these slots follow from, through stochastic nodes too."""
    term_of, marked = np.full(graph.size, -1, np.int32), np.zeros(graph.size, bool)
    for own in nodes:
        term_of[own.slots.reshape(len(own.terms), -1)] = own.terms[:, None]
    while len(slots):
        slots = term_of[mark_sources(graph, slots, marked)]
        slots = slots[slots >= 0]
    return marked


def linked(graph: Graph, terms: np.ndarray, roots: np.ndarray) -> np.ndarray:
    """Marks the roots that any chain of shared terms leads to from these."""
    marked = graph.mark(roots)
    while len(roots):
        roots = mark_sources(graph, terms[affected(graph, terms, roots)], marked)
    return marked


def find_jumps(graph: Graph, nodes: list[Nodes], terms: np.ndarray) -> np.ndarray:
    """Marks the roots in which the density may jump, as through step() or round().

    A comparison that only chooses a branch does not count. Most are checks of a range, or kinks.
    """
    live, compared = graph.mark(terms), [np.empty(0, np.int32)]
    for whole in reversed(graph.ancestors(terms)):
        operation = whole.take(live[whole.out].any(axis=1))
        if not len(operation.out):
            continue
        for operand in operation.operands[operation.code == codes.WHERE :]:
            live[operand] = True
            if operation.code in codes.STEPPED:
                compared.append(operand.ravel())
    found = mark_sources(graph, np.concatenate(compared), np.zeros(graph.size, bool))
    return graph.mark(np.intersect1d(found, roots_of(nodes)))
