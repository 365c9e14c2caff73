"""The order of summing out, and what a fit in that order will cost."""

from typing import NamedTuple

import numpy as np

from gamete.inference.junction.ordering import Order, find_order
from gamete.ising.graph import Graph

WIDEST = 24
MOST_DENSE = 2500  # parameters for which the information is held as a matrix
MOST_EXACT_SECONDS = 100.0  # for that matrix; past them it is estimated from draws

_GOOD_WIDTH = 4  # no other order is worth looking for
_START_SECONDS = 0.7  # to load the compiled code
_ENTRY_SECONDS = 3e-9  # for one direction
_DRAWING_SECONDS = 10.0
_PASSES, _PROBES = 50, 1000  # typical, to climb and to find variances with no matrix
_ENTRY_BYTES, _WORK_BYTES, _THREAD_BYTES = 16, 300_000_000, 500_000_000


class TreePlan(NamedTuple):
    graph: Graph
    order: np.ndarray  # [turn]: the variable summed out
    sizes: np.ndarray  # [turn]: of its separator

    @property
    def width(self) -> int:
        return int(self.sizes.max())

    @property
    def entries(self) -> int:
        return int((2 << self.sizes).sum())

    @property
    def bytes(self) -> int:
        dense = 48 * min(self.graph.parameters, MOST_DENSE) ** 2
        threads = min(_THREAD_BYTES, 8 * self.entries * self.graph.parameters)
        return _ENTRY_BYTES * self.entries + (24 << self.width) + dense + threads + _WORK_BYTES

    @property
    def covariance_seconds(self) -> float:
        return _ENTRY_SECONDS * self.entries * self.graph.parameters

    @property
    def seconds(self) -> float:
        """Of a fit to complete rows on a nominal core, good to a factor of about 3."""
        one_pass, parameters = _ENTRY_SECONDS * self.entries, self.graph.parameters
        if parameters > MOST_DENSE:
            errors = _PROBES * (one_pass + 3e-8 * parameters)
        else:
            exact = self.covariance_seconds
            errors = exact if exact <= MOST_EXACT_SECONDS else _DRAWING_SECONDS
            errors += 2e-10 * parameters**3
        return _START_SECONDS + _PASSES * one_pass + errors


def plan_tree(graph: Graph) -> TreePlan | None:
    """The best of a greedy order and two banded ones. None if all are wider than WIDEST."""
    if len(graph.edges) > np.minimum(np.arange(graph.variables), WIDEST).sum():
        return None  # no graph of that width has so many edges
    edges = graph.edges.tolist()
    orders = [find_order(graph.variables, edges, WIDEST)]
    if orders[0].held or max(map(len, orders[0].separators)) > _GOOD_WIDTH:
        neighbours: list[list[int]] = [[] for _ in range(graph.variables)]
        for first, second in edges:
            neighbours[first].append(second)
            neighbours[second].append(first)
        as_given = list(range(graph.variables))
        orders += [_follow(neighbours, turns) for turns in (_banded(neighbours), as_given)]
    complete = [order for order in orders if not order.held]
    if not complete:
        return None
    best = min(complete, key=lambda order: order.entries(2))
    return TreePlan(graph, np.array(best.variables), np.array(list(map(len, best.separators))))


def _banded(neighbours: list[list[int]]) -> list[int]:
    """Reverse Cuthill-McKee, from a far end of each connected piece."""
    turns: dict[int, None] = {}
    for start in range(len(neighbours)):
        if start not in turns:
            reached = [start]
            for _ in range(3):
                reached = _breadth_first(neighbours, reached[-1])
            turns.update(dict.fromkeys(reached[::-1]))
    return list(turns)


def _breadth_first(neighbours: list[list[int]], start: int) -> list[int]:
    reached, seen = [start], {start}
    for variable in reached:
        new = sorted(set(neighbours[variable]) - seen, key=lambda at: (len(neighbours[at]), at))
        reached += new
        seen.update(new)
    return reached


def _follow(neighbours: list[list[int]], variables: list[int]) -> Order:
    turn = {variable: index for index, variable in enumerate(variables)}
    separators = [{at for at in neighbours[own] if turn[at] > turn[own]} for own in variables]
    for separator in separators:
        if len(separator) > WIDEST:
            return Order([], [], variables)
        if separator:
            parent = min(separator, key=turn.__getitem__)
            separators[turn[parent]] |= separator - {parent}
    return Order(variables, separators, [])
