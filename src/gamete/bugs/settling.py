"""A first fit of a mixture's parameters, to labels that split the data by size.

From arbitrary values, one component takes all the data, and under vague priors the empty ones
wander off for good.
"""

from collections.abc import Callable
from functools import cache
from itertools import permutations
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
_FEWEST_IN_A_CLASS = 20
_MOST_PERMUTED, _ALIKE = 4, 0.1  # classes; and the relative gap between weights that count as equal


class Settling(NamedTuple):
    labels: list[np.ndarray]  # the roots of each statement, by the size of their data
    orders: list[np.ndarray]  # to try besides the ascending one: the rank of each value
    check: Program
    roots: np.ndarray  # the continuous ones
    spacing: int  # between labels that are enough for a start
    steps: Callable[[int], list[Step]]  # for a spacing

    def run(self, space: Workspace) -> None:
        """Does nothing where the model rules out such labels."""
        moved = np.concatenate([*self.labels, self.roots])
        best = before = space.values[moved]
        highest = -np.inf
        for ranks in (None, *self.orders):
            space.values[moved] = before
            for roots in self.labels:
                drawn = space.values[roots]
                keys = drawn if ranks is None else ranks[drawn.astype(int)]
                space.values[roots] = drawn[np.argsort(keys)]
            is_possible = np.isfinite(space.run(self.check))
            if is_possible and highest < (height := self._climb(space)) < np.inf:
                best, highest = space.values[moved], height
        space.values[moved] = best

    def _climb(self, space: Workspace) -> float:
        """The log density reached. A fit to a part of the data may be impossible for the rest."""
        # A class that the part misses would wander off as an empty one does.
        counts = (np.unique(space.values[x], return_counts=True)[1].min() for x in self.labels)
        is_rare = min(counts, default=0) < _FEWEST_IN_A_CLASS * self.spacing
        steps = self.steps(1 if is_rare else self.spacing)
        calls, height = [step.start(space).call for step in steps], -np.inf
        noise = 10 + len(self.roots)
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
    operations, labels, orders = graph.ancestors(terms_of(plan.data)), [], []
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
            orders = _other_orders(graph, own) if len(labels) == 1 else []
    check = computing(graph, NO_SLOTS, terms=terms)
    roots, every = roots_of(continuous), np.concatenate([NO_SLOTS, *labels])

    @cache
    def steps(spacing: int) -> list[Step]:
        return plan_slices(graph, continuous, _thin(graph, every, continuous, terms, spacing))

    spacing = max(len(every) // (_ENOUGH_LABELS * len(roots)), 1)
    return Settling(labels, orders, check, roots, spacing, steps)


def _other_orders(graph: Graph, labels: Nodes) -> list[np.ndarray]:
    """Fixed weights tell classes apart, and nothing says that the first has the smallest data."""
    if not graph.known[labels.parameters[0]].all():
        return []
    weights, first = graph.values[labels.parameters[0]].mean(axis=0), 1
    if labels.distribution.name == "dbern":
        weights, first = np.array([1 - weights, weights]), 0
    found = [classes := list(range(len(weights)))]
    is_few = len(classes) <= _MOST_PERMUTED
    for order in map(list, permutations(classes) if is_few else [classes[::-1]]):
        if not any(np.allclose(weights[order], weights[x], _ALIKE, 0) for x in found):
            found.append(order)
    return [np.pad(np.argsort(order), (first, 0)) for order in found[1:]]


def _thin(
    graph: Graph, labels: np.ndarray, nodes: list[Nodes], terms: np.ndarray, spacing: int
) -> np.ndarray:
    """The terms of evenly spaced labels, if so few are enough for a start of all these nodes."""
    if spacing == 1:
        return terms
    roots = roots_of(nodes)
    owners = owners_of(graph, graph.ancestors(terms), labels, np.arange(len(labels)))[terms]
    is_kept = (owners < 0) | (owners % spacing == spacing // 2) | np.isin(terms, terms_of(nodes))
    mark_sources(graph, terms[~is_kept], is_thinned := np.zeros(graph.size, bool))
    kept = terms[is_kept]
    operations = graph.ancestors(kept)
    counts = (spread(operations, graph.mark(x))[kept].sum() for x in roots[is_thinned[roots]])
    return kept if all(count >= _FEWEST_TERMS for count in counts) else terms
