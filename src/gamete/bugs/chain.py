"""One chain: its steps, bound to its own memory."""

from typing import NamedTuple

import numpy as np

from gamete.bugs.machine.programs import Program, Workspace
from gamete.bugs.planning import Plan
from gamete.bugs.sweeps import SPACING, STORED, Sweep, run_sweeps
from gamete.inference.chains import Samples


class Keeping(NamedTuple):
    """What the chains share of it."""

    monitored: np.ndarray  # slots
    observe: Program  # which computes them
    needs_completion: bool  # for them, and not only for whole states
    roots: np.ndarray  # of a whole state
    most_states: int  # even


class BugsChain:
    def __init__(self, space: Workspace, plan: Plan, keeping: Keeping) -> None:
        self.space, self.steps = space, [step.start(space) for step in plan.steps]
        self.was_moved = False  # in warm-up, to where another chain was
        calls = [self.steps[place].call for place in plan.order]
        completion = [step.start(space).call for step in plan.completion]
        if keeping.needs_completion:
            calls, completion = calls + completion, []
        self._sweep = Sweep(
            np.array(calls, np.int64).reshape(-1, 2),
            np.array(completion, np.int64).reshape(-1, 2),
            space.forward(keeping.observe),
            space.values,
            keeping.monitored.astype(np.uint32),
            keeping.roots.astype(np.uint32),
            np.zeros((keeping.most_states, len(keeping.roots))),
            np.zeros(3, np.int64),
        )

    @property
    def states(self) -> np.ndarray:
        return self._sweep.states[: self._sweep.counts[STORED]]

    def adapt(self, progress: float) -> None:
        for step in self.steps:
            step.adapt(progress)
        self._sweep.counts[SPACING] = progress == 1

    def sample(self, draws: int, thin: int) -> Samples:
        values = np.empty((draws, len(self._sweep.monitored)))
        run_sweeps(self._sweep, thin, values)
        return {"values": values}
