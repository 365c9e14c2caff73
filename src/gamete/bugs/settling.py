"""A first fit of a mixture's parameters, to labels that split the data by size.

From arbitrary values, one component takes all the data, and under vague priors the empty ones
wander off for good.
"""

from typing import NamedTuple

import numpy as np

from gamete.bugs.dependence import mark_sources
from gamete.bugs.machine.extraction import computing
from gamete.bugs.machine.graph import Graph
from gamete.bugs.machine.operations import spread
from gamete.bugs.machine.programs import NO_SLOTS, Program, Workspace
from gamete.bugs.nodes import Model, Nodes, roots_of, terms_of
from gamete.bugs.planning import DISCRETE, Plan
from gamete.bugs.steps.colouring import owners_of
from gamete.bugs.steps.slicing import plan_slices
from gamete.bugs.steps.step import Step
from gamete.core.binding import invoke

_SWEEPS, _MOST_ROUNDS = 10, 50
_ENOUGH_LABELS, _FEWEST_TERMS = 200, 50  # for each continuous unknown


class Settling(NamedTuple):
    labels: list[np.ndarray]  # the roots of each statement, by the size of their data
    check: Program
    steps: list[Step]

    def run(self, space: Workspace) -> None:
        """Does nothing where the model rules out such labels."""
        moved = np.concatenate([*self.labels, *(step.roots for step in self.steps)])
        before = space.values[moved]
        for roots in self.labels:
            space.values[roots] = np.sort(space.values[roots])
        if not (np.isfinite(space.run(self.check)) and np.isfinite(self._climb(space))):
            space.values[moved] = before

    def _climb(self, space: Workspace) -> float:
        """The log density reached. A fit to a part of the data may be impossible for the rest."""
        calls, height = [step.start(space).call for step in self.steps], -np.inf
        noise = 10 + sum(len(step.roots) for step in self.steps)
        for _ in range(_MOST_ROUNDS):
            for call in calls * _SWEEPS:
                invoke(call)
            before_round, height = height, space.run(self.check)
            if height <= before_round + noise:
                break
        return height


def plan_settling(model: Model, plan: Plan) -> Settling | None:
    graph, terms = model.graph, plan.whole_terms
    continuous = [own for own in plan.sampled if own.distribution.domain not in DISCRETE]
    categorical = [own for own in plan.nodes if own.distribution.name in ("dcat", "dbern")]
    if not (continuous and categorical) or any(x.distribution.name == "dsum" for x in plan.data):
        return None
    operations, labels = graph.ancestors(terms_of(plan.data)), []
    sizes = np.concatenate(
        [graph.values[x.slots.reshape(len(x.terms), -1)[:, 0]] for x in plan.data]
    )
    for own in categorical:
        numbers = np.arange(len(own.slots))
        owner = owners_of(graph, operations, own.slots, numbers)[terms_of(plan.data)]
        is_owned = (owner >= 0) & np.isfinite(sizes)
        counts = np.bincount(owner[is_owned], minlength=len(own.slots))
        totals, seen = np.bincount(owner[is_owned], sizes[is_owned], len(counts)), counts > 0
        has_one_range = all(len(np.unique(x[own.slots])) == 1 for x in (graph.low, graph.high))
        if has_one_range and seen.sum() > 1:
            labels.append(own.slots[seen][np.argsort(totals[seen] / counts[seen], kind="stable")])
    check = computing(graph, NO_SLOTS, terms=terms)
    enough = _thin(graph, np.concatenate([NO_SLOTS, *labels]), continuous, terms)
    return Settling(labels, check, plan_slices(graph, continuous, enough))


def _thin(graph: Graph, labels: np.ndarray, nodes: list[Nodes], terms: np.ndarray) -> np.ndarray:
    """The terms of evenly spaced labels, if so few are enough for a start of all these nodes."""
    roots = roots_of(nodes)
    if (spacing := len(labels) // (_ENOUGH_LABELS * len(roots))) < 2:
        return terms
    owners = owners_of(graph, graph.ancestors(terms), labels, np.arange(len(labels)))[terms]
    is_kept = (owners < 0) | (owners % spacing == spacing // 2) | np.isin(terms, terms_of(nodes))
    mark_sources(graph, terms[~is_kept], is_thinned := np.zeros(graph.size, bool))
    kept = terms[is_kept]
    operations = graph.ancestors(kept)
    counts = (spread(operations, graph.mark(x))[kept].sum() for x in roots[is_thinned[roots]])
    return kept if all(count >= _FEWEST_TERMS for count in counts) else terms
