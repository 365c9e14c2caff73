"""Which pairs are coupled, and so the order of the parameters: all fields, then the couplings.

In 0/1 coding, the energy of a row is the parameters times its statistics.
"""

from typing import NamedTuple

import numpy as np


class Graph(NamedTuple):
    variables: int
    edges: np.ndarray  # [edge, 2]: the lower variable first, and the pairs in ascending order

    @property
    def parameters(self) -> int:
        return self.variables + len(self.edges)

    @property
    def terms(self) -> np.ndarray:
        """[parameter, 2]: the variables whose product is its statistic. A field's is doubled."""
        return np.concatenate([np.arange(self.variables).repeat(2).reshape(-1, 2), self.edges])

    def statistics(self, rows: np.ndarray) -> np.ndarray:
        """[row, parameter], of complete rows."""
        first, second = self.terms.T
        return rows[:, first] * rows[:, second]

    def sum_at_ends(self, of_edges: np.ndarray) -> np.ndarray:
        """[variable]: the total over its edges."""
        return np.bincount(self.edges.ravel(), of_edges.repeat(2), self.variables)


def full_graph(variables: int) -> Graph:
    return Graph(variables, np.column_stack(np.triu_indices(variables, 1)))
