"""A graph as seen from each variable."""

from typing import NamedTuple

import numpy as np

from gamete.ising.graph import Graph


class Neighbours(NamedTuple):
    """The terms of each variable's log odds given the rest: its field, then its couplings."""

    starts: np.ndarray  # [variable + 1]: where its terms begin
    others: np.ndarray  # [term]: the other variable, or for a field one past the last variable
    parameters: np.ndarray  # [term]

    def of(self, variable: int) -> slice:
        return slice(self.starts[variable], self.starts[variable + 1])


def list_neighbours(graph: Graph) -> Neighbours:
    variables, couplings = np.arange(graph.variables), np.arange(graph.variables, graph.parameters)
    low, high = graph.edges.astype(np.int64).T
    owners = np.concatenate([variables, high, low])
    order = np.argsort(owners, kind="stable")
    return Neighbours(
        np.concatenate([[0], np.bincount(owners).cumsum()]),
        np.concatenate([np.full(graph.variables, graph.variables), low, high])[order],
        np.concatenate([variables, couplings, couplings])[order],
    )
