"""NUTS with slice samplers in reserve, for a posterior whose edges keep stopping its paths."""

from typing import Any, NamedTuple

import numpy as np

from gamete.bugs.machine.programs import Workspace
from gamete.bugs.steps.step import Running, Step
from gamete.core.binding import Call, invoke
from gamete.core.jit import kernel
from gamete.inference.resuming.state import Later

_MOST_STOPPED = 0.2  # of transitions, in a window of the warm-up
_FIRST_LOOK, _LAST_LOOK = 0.3, 0.8


class _Calls(NamedTuple):
    calls: np.ndarray  # [call, 2], with 0 for an address not yet in use


def with_reserve(nuts: Step, reserve: list[Step]) -> Step:
    """A chain that needs them calls them up in warm-up. The others never compile them."""

    def start(space: Workspace) -> Running:
        main, calls = nuts.start(space), np.zeros((1 + len(reserve), 2), np.int64)
        calls[0], seen = main.call, [0, 0]

        def call_up() -> tuple[Workspace, list[Running]]:
            own = Workspace(space.values, space.rng)  # which leaves the chain's as it was built
            started = [step.start(own) for step in reserve]
            calls[1:] = np.reshape([x.call for x in started], (-1, 2))
            return own, started

        helpers = Later(call_up, calls)

        def adapt(progress: float) -> None:
            figures = main.figures()
            counts = [figures["transitions"], figures["divergences"] + figures["edges"]]
            transitions, stopped = np.subtract(counts, seen)
            is_needed = (
                _FIRST_LOOK <= progress <= _LAST_LOOK and stopped > _MOST_STOPPED * transitions
            )
            if is_needed:
                helpers.make()
            for step in (main, *(helpers.made[1] if helpers.made else ())):
                step.adapt(progress)
            figures = main.figures()
            seen[:] = figures["transitions"], figures["divergences"] + figures["edges"]

        def figures() -> dict[str, Any]:
            return main.figures() | {"chains_also_sliced": int(bool(helpers.made))}

        return Running(space.bind(_run_calls, _Calls(calls)), adapt, figures)

    return nuts._replace(start=start)


@kernel
def _run_calls(record: _Calls) -> float:
    calls = record.calls
    for k in range(len(calls)):
        if calls[k, 0]:
            invoke(Call(calls[k, 0], calls[k, 1]))
    return 0.0
