"""Finding smallest sets of variables that lose the maximum, until no other variable is in one."""

from collections import Counter, deque
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from gamete.ising.engine import Engine
from gamete.ising.estimate import Cause
from gamete.ising.existence.cones import UndecidedError
from gamete.ising.existence.directions import find_direction, vanishing_cells
from gamete.ising.existence.parts import Network, Part
from gamete.ising.existence.rank import null_space
from gamete.ising.existence.triangles import frustrated_triangles
from gamete.ising.graph import Graph

MOST_PARAMETERS = 3000  # of a part, whose matrices are dense
_MOST_WORK = 4e9  # multiplications, a few seconds' worth; a clock would not be reproducible
_VISIT_WORK = 1e5  # for each variable of a part
_NONZERO = 1e-6


class Loss(NamedTuple):
    """A direction that loses the maximum."""

    cause: Cause
    lightest_first: list[int]  # its variables, by the size of their coefficients
    smallest: bool  # if that is already known


class Inquiry:
    """Into one connected part, by the rows that are complete on it."""

    def __init__(self, engine: Engine, network: Network) -> None:
        self.engine, self.network, self.work = engine, network, 0.0
        self._sound: list[Part] = []

    def causes(self, whole: Part, named: set[int]) -> list[Cause]:
        """Any other smallest set lacks a variable of a known one, so each is left out in turn.

        One line of this search is always followed to its end. Once the work allowed is spent, the
        others are dropped, and what that line still finds is not made smaller.
        """
        causes = list(frustrated_triangles(self.network, whole))
        blame = Counter(variable for cause in causes for variable in cause.variables)
        queue, visited = deque([(whole, True)]), set()
        while queue:
            variables, needed = queue.popleft()
            if not needed and self.work > _MOST_WORK:
                break
            for part in self.network.suspects(variables):
                self.work += _VISIT_WORK * len(part)
                if part in visited or part - named <= blame.keys():
                    continue
                visited.add(part)
                cause = next((x for x in causes if part.issuperset(x.variables)), None)
                if cause is None:
                    try:
                        loss = self.loss(part)
                    except UndecidedError:
                        if not causes:
                            raise
                        continue
                    if loss is None:
                        continue
                    causes.append(cause := self._shrunk(loss))
                    blame.update(cause.variables)
                first, *others = sorted(cause.variables, key=lambda x: -blame[x])
                queue.appendleft((part - {first}, needed))
                queue.extend((part - {other}, False) for other in others)
        return causes

    def loss(self, part: Part) -> Loss | None:
        if any(part <= sound for sound in self._sound):
            return None
        variables, graph = np.array(sorted(part)), self.network.subgraph(part)
        if graph.parameters > MOST_PARAMETERS:
            raise UndecidedError
        rows = self.network.seen(variables)
        basis = null_space(graph, rows)
        direction, work = find_direction(
            graph, rows, basis, lambda theta: self._highest(variables, graph, theta)
        )
        self.work += work + 5 * graph.parameters**3 + 30 * rows.size
        if direction is None:
            self._sound.append(part)
            return None
        sizes = np.abs(direction[1:])
        weights = sizes[: len(part)] + graph.sum_at_ends(sizes[len(part) :])
        used = np.flatnonzero(weights > _NONZERO)
        cells = {tuple(cell[x] for x in used) for cell in vanishing_cells(graph, rows, direction)}
        cause = Cause(tuple(variables[used].tolist()), tuple(sorted(cells)))
        return Loss(cause, variables[used[weights[used].argsort()]].tolist(), basis.shape[1] == 1)

    def _shrunk(self, loss: Loss) -> Cause:
        """Leaves out as many of the lightest variables at a time as it can."""
        vital: set[int] = set()
        count, may_shrink = len(loss.lightest_first) // 4 + 1, self.work <= _MOST_WORK
        while may_shrink and not loss.smallest:
            dropped = [x for x in loss.lightest_first if x not in vital][:count]
            if not dropped:
                break
            smaller = self._first_loss(set(loss.lightest_first).difference(dropped))
            if smaller is not None:
                loss = smaller
            elif len(dropped) == 1:
                vital.update(dropped)
            else:
                count = len(dropped) // 2
        return loss.cause

    def _first_loss(self, variables: Iterable[int]) -> Loss | None:
        try:
            return next(filter(None, map(self.loss, self.network.suspects(variables))), None)
        except UndecidedError:
            return None

    def _highest(self, variables: np.ndarray, graph: Graph, theta: np.ndarray) -> np.ndarray:
        whole = self.engine.graph
        keys = np.array([whole.variables, 1])
        edges = np.searchsorted(whole.edges @ keys, variables[graph.edges] @ keys)
        padded = np.zeros(whole.parameters)
        padded[np.concatenate([variables, whole.variables + edges])] = theta
        return self.engine.highest(padded)[:, variables]
