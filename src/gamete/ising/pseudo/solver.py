"""The estimate from complete rows: joint if the parameters are few, else the nodes' average."""

from collections.abc import Callable
from concurrent.futures import Executor

import numpy as np

from gamete.ising.graph import Graph
from gamete.ising.pseudo.group import Group
from gamete.ising.pseudo.regressions import Regressions

MOST_JOINT_PARAMETERS = 2100  # the full graph on 64 variables
_TASKS = 64


def is_joint(graph: Graph) -> bool:
    return graph.parameters <= MOST_JOINT_PARAMETERS


class Solver:
    """Its parameters are centred, as in `Regressions`."""

    def __init__(self, regressions: Regressions, ridge: float, pool: Executor) -> None:
        self.regressions, self.graph, self.ridge = regressions, regressions.graph, ridge
        self.pool, self.to_fields = pool, regressions.to_fields()
        variables = range(self.graph.variables)
        members = [list(variables)] if is_joint(self.graph) else [[each] for each in variables]
        self.groups = [Group(regressions, each, ridge) for each in members]
        self._parameters = np.concatenate([group.parameters for group in self.groups])
        self.shares = 1 / np.bincount(self._parameters)  # of one group in a parameter's estimate

    @property
    def separated(self) -> list[Group]:
        return [group for group in self.groups if len(group.flat)]

    def solve(self, tolerance: float) -> np.ndarray:
        """From where the last call ended, so that a small change in the rows costs little."""
        self.each(lambda group: group.climb(tolerance))
        return self._average([group.coefficients for group in self.groups])

    def draw_error(self, rng: np.random.Generator) -> np.ndarray:
        """A normal draw with the sandwich as its covariance: the scores, weighted at random."""
        counts = self.regressions.counts
        weights = np.sqrt(counts) * rng.standard_normal(len(counts))
        of_prior = rng.standard_normal(self.graph.parameters) / np.sqrt(self.ridge or 1.0)

        def error(group: Group) -> np.ndarray:
            score = group.evaluate(group.coefficients, weights)[1]
            return group.inverse @ (score + group.ridge * of_prior[group.parameters])

        return self._average(self.each(error))

    def reported(self, centred: np.ndarray) -> np.ndarray:
        """The fields in 0/1 coding, the couplings, and then the fields in -1/+1 coding."""
        fields, spins = np.split(self.to_fields.astype(centred.dtype) @ centred, 2)
        return np.concatenate([fields, centred[self.graph.variables :], spins])

    def each(self, work: Callable[[Group], object]) -> list:
        step = len(self.groups) // _TASKS + 1
        tasks = [self.groups[start : start + step] for start in range(0, len(self.groups), step)]
        return [
            x for part in self.pool.map(lambda task: list(map(work, task)), tasks) for x in part
        ]

    def _average(self, of_groups: list[np.ndarray]) -> np.ndarray:
        return np.bincount(self._parameters, np.concatenate(of_groups)) * self.shares
