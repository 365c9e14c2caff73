"""Narrowing a graph to the parts that could lose the maximum.

Along a direction that loses it, every seen row has the greatest energy, so no flip of one variable
raises that. The variable's own parameters then separate its 0s from its 1s, given its neighbours.
If nothing can, they are all 0, and the variable can be left out. That may in turn free a neighbour.
"""

import heapq
from collections.abc import Iterable

import numpy as np

from gamete.ising.estimate import Cause
from gamete.ising.existence.cones import UndecidedError, project
from gamete.ising.graph import Graph
from gamete.ising.patterns import MISSING

_MOST_NEIGHBOURS = 8

Part = frozenset[int]


class Network:
    """The graph without its empty margins, and the data on it."""

    def __init__(self, graph: Graph, rows: np.ndarray, empty: Iterable[Cause]) -> None:
        self.columns = np.ascontiguousarray(rows.T)
        self.neighbours: list[set[int]] = [set() for _ in range(graph.variables)]
        dropped = {cause.variables for cause in empty}
        for first, second in graph.edges.tolist():
            if dropped.isdisjoint([(first, second), (first,), (second,)]):
                self.neighbours[first].add(second)
                self.neighbours[second].add(first)
        self._separable: dict[tuple[int, ...], bool] = {}

    def seen(self, variables: Iterable[int]) -> np.ndarray:
        """[row, variable]: the rows that have all of them."""
        columns = self.columns[list(variables)]
        return columns.compress((columns != MISSING).all(axis=0), axis=1).T

    def subgraph(self, part: Part) -> Graph:
        place = {variable: at for at, variable in enumerate(sorted(part))}
        edges = [(place[a], place[b]) for a in part for b in self.neighbours[a] & part if a < b]
        return Graph(len(part), np.array(sorted(edges), np.intp).reshape(-1, 2))

    def suspects(self, variables: Iterable[int]) -> list[Part]:
        """The connected parts that are left when all that can be left out is."""
        left = set(variables)
        queue = sorted((len(self.neighbours[variable] & left), variable) for variable in left)
        while queue and queue[0][0] <= _MOST_NEIGHBOURS:
            degree, variable = heapq.heappop(queue)
            if variable not in left or degree != len(around := self.neighbours[variable] & left):
                continue
            # One neighbour cannot separate it, as their margin is full.
            if degree < 2 or not self._is_separable((variable, *sorted(around))):
                left.remove(variable)
                for other in around:
                    heapq.heappush(queue, (len(self.neighbours[other] & left), other))
        return connected(self.neighbours, left)

    def _is_separable(self, star: tuple[int, ...]) -> bool:
        if star not in self._separable:
            places = np.arange(len(star))
            cells = np.flatnonzero(np.bincount(self.seen(star) @ (1 << places)))
            spins = 2.0 * (cells[:, None] >> places & 1) - 1
            self._separable[star] = len(cells) < 2 ** len(star) and _separates(spins)
        return self._separable[star]


def _separates(spins: np.ndarray) -> bool:
    """Whether a linear function of the other columns never has the wrong sign for the first."""
    signed = spins * spins[:, :1]
    signed[:, 0] = spins[:, 0]
    if len(signed) <= signed.shape[1] or np.linalg.det(signed.T @ signed) < 0.5:
        return True
    # By Stiemke's lemma, none has if positive weights add the rows up to 0.
    try:
        return bool(np.abs(project(-signed.sum(axis=0), signed)[0]).max() > 1e-9)
    except UndecidedError:
        return True


def connected(neighbours: list[set[int]], variables: set[int]) -> list[Part]:
    left, parts = set(variables), []
    for start in sorted(variables):
        if start in left:
            left.remove(start)
            part = [start]
            for variable in part:
                part += (reached := neighbours[variable] & left)
                left -= reached
            parts.append(frozenset(part))
    return parts
