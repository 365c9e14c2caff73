"""In warm-up, moves a chain that fits the data far worse than most to where another is.

A vague prior makes traps, such as an empty segment whose rate has underflowed. They hold next to
none of the posterior, but a chain that leaves one late would spoil the moments unnoticed.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gamete.bugs.chain import BugsChain
from gamete.bugs.machine.extraction import computing
from gamete.bugs.machine.graph import Graph
from gamete.bugs.machine.programs import NO_SLOTS
from gamete.bugs.nodes import roots_of, terms_of
from gamete.bugs.planning import Plan

_FIRST_LOOK, _LAST_LOOK = 0.2, 0.5  # of the warm-up, so that the chain has time to part again
_FAR = 20.0  # in log likelihood, beyond its usual spread


class Rescue(NamedTuple):
    graph: Graph
    plan: Plan
    roots: np.ndarray
    is_movable: list[bool]  # by chain: not if the user chose its start

    def run(self, chains: Sequence[BugsChain], progress: float) -> None:
        """The model is the median chain, as the best may be caught in a spike."""
        if not _FIRST_LOOK <= progress <= _LAST_LOOK or len(chains) < 2:
            return
        # In each chain's own memory, the likelihood would take room for good.
        heights, spare = [], self.graph.workspace(np.random.default_rng(0))
        likelihood = computing(self.graph, NO_SLOTS, terms=self._likelihood_terms())
        for chain in chains:
            spare.values[self.roots] = chain.space.values[self.roots]
            heights.append(spare.run(likelihood))
        middle = int(np.argsort(heights)[len(chains) // 2])
        lowest = heights[middle] - _FAR - 4 * math.sqrt(len(roots_of(self.plan.sampled)))
        for chain, height, is_movable in zip(chains, heights, self.is_movable, strict=True):
            if is_movable and height < lowest:
                chain.space.values[self.roots] = chains[middle].space.values[self.roots]
                chain.was_moved = True

    def _likelihood_terms(self) -> np.ndarray:
        """Labels stay summed out. Given them, a wrong mode with sharper classes could fit best."""
        graph, terms, given = self.graph, self.plan.terms, terms_of(self.plan.data)
        if graph.mark(terms)[given].all():
            return given
        return terms[graph.mark(given)[terms] | ~graph.mark(self.plan.whole_terms)[terms]]
