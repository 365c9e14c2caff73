"""Any part of the graph, computed again at each of many states."""

import numpy as np

from gamete.bugs.machine.extraction import computing
from gamete.bugs.machine.graph import Graph
from gamete.bugs.steps.step import Step
from gamete.core.binding import Call, invoke
from gamete.core.jit import kernel


def replay(
    graph: Graph,
    slots: np.ndarray,
    roots: np.ndarray,
    states: np.ndarray,
    rng: np.random.Generator,
    before: Step | None = None,
) -> np.ndarray:
    """The values [..., *slots.shape] when `roots` are set to `states` [..., root]."""
    program, space = computing(graph, slots), graph.workspace(rng)
    leading = states.shape[:-1]
    rows = np.require(states, float, ["C", "W"]).reshape(np.prod(leading, dtype=int), len(roots))
    out = np.empty((len(rows), slots.size))
    inward, outward = (np.array(x, np.int32).ravel() for x in (roots, slots))
    steps = [] if before is None else [before.start(space)]
    calls = np.array([*(step.call for step in steps), space.forward(program)], np.int64)
    _replay(calls, space.values, inward, outward, rows, out)
    return out.reshape(leading + slots.shape)


def thin_states(states: np.ndarray, most: float) -> np.ndarray:
    """Evenly spaced ones of [chain, state, ...]: at most so many in all, but one of each chain."""
    if (count := int(max(most // len(states), 1))) >= states.shape[1]:
        return states
    return states[:, np.arange(count) * states.shape[1] // count]


@kernel
def _replay(
    calls: np.ndarray,
    values: np.ndarray,
    roots: np.ndarray,
    slots: np.ndarray,
    states: np.ndarray,
    out: np.ndarray,
) -> None:
    for state in range(len(states)):
        for i in range(len(roots)):
            values[roots[i]] = states[state, i]
        for k in range(len(calls)):
            invoke(Call(calls[k, 0], calls[k, 1]))
        for i in range(len(slots)):
            out[state, i] = values[slots[i]]
