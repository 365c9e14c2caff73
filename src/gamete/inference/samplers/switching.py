"""A chain that moves between slots, and the weights that make it visit them all."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from gamete.inference.chains import Samples
from gamete.inference.samplers.budget import Budget
from gamete.inference.samplers.calls import Function
from gamete.inference.samplers.slots import Slot
from gamete.inference.samplers.sweeps import empty_ladder
from gamete.inference.samplers.switches import SLOT, TEMPERATURES, Switch, sweep_and_switch
from gamete.inference.samplers.walker import Walker

_BALANCED = 0.5  # the largest log ratio of a share to its aim
_SETTLED_ROUNDS = 4
_PILOTS = 12


class Link(NamedTuple):
    """One direction of a jump."""

    source: int
    target: int
    reverse: int
    is_forward: bool
    auxiliaries: int
    functions: Sequence[Function | None]  # the map, draw, density and Jacobian
    log_jacobian: float  # if that function is None


class Space(NamedTuple):
    kind: int
    slots: Sequence[Slot]
    links: Sequence[Link] = ()  # in order of source


class SwitchingWalker(Walker):
    """Warm-up sweeps every slot, so that each is tuned and has a typical point."""

    def __init__(
        self, space: Space, log_weights: np.ndarray, slot: int, rng: np.random.Generator
    ) -> None:
        kind, slots, links = space
        super().__init__(slots, rng, recorded=0, extras=[link.functions for link in links])
        self.warm, count = False, len(slots)
        self.ladder, self.trips = empty_ladder(count * (kind == TEMPERATURES)), empty_ladder(1)
        numbers = zip(links, self.extra_numbers, strict=True)
        rows = [[x.target, x.reverse, x.is_forward, x.auxiliaries, *row] for x, row in numbers]
        self.switch = Switch(
            kind=kind,
            position=np.array([slot, 1]),
            log_weights=log_weights.copy(),
            log_chances=np.zeros(count),
            first_links=np.searchsorted([link.source for link in links], np.arange(count + 1)),
            links=np.array(rows, np.int64).reshape(-1, 8),
            log_jacobians=np.array([link.log_jacobian for link in links], float),
            vectors=np.zeros((2, len(self.state.calls.inbox))),
        )

    def sample(self, draws: int, thin: int) -> Samples:
        if draws and not self.warm:
            return super().sample(draws, thin)
        count, size = self.state.lower.shape
        record = {
            "theta": np.zeros((draws, size)),
            "parts": np.zeros((draws, 4)),
            "slot": np.zeros(draws, np.int64),
            "log_chances": np.zeros((draws, count)),
            "trips": np.zeros(draws, np.int64),
        }
        with self.board.running():
            sweep_and_switch(self.rng, self.state, self.switch, self.trips, thin, *record.values())
        return record

    def adapt(self, progress: float) -> None:
        super().adapt(progress)
        self.warm = progress == 1


def pilot_draws(
    slots: Sequence[Slot], budget: Budget, draws: int
) -> list[tuple[np.ndarray, np.ndarray]]:
    """The points and parts of each slot sampled alone, by many chains lest a few miss a mode."""
    warmup = budget.settings.warmup // 2
    samples = budget.run(
        lambda rng: Walker(slots, rng, recorded=len(slots)),
        "Pilot runs",
        chains=_PILOTS,
        warmup=warmup,
        draws=draws,
    )
    return [
        (samples["theta"][:, :, number, : slot.model.size], samples["parts"][:, :, number])
        for number, slot in enumerate(slots)
    ]


def balance_weights(
    space: Space, log_weights: np.ndarray, aims: np.ndarray, budget: Budget
) -> np.ndarray:
    """Log weights under which the chain spends about these shares of its time in the slots.

    The chances of a move measure a neighbour even if it is never entered, so a round can bridge
    a gap of any size.
    """
    count, settled = len(aims), 0
    pilot = SwitchingWalker(space, log_weights, 0, budget.rng.spawn(1)[0])
    log_weights, draws = pilot.switch.log_weights, min(max(400, 30 * count**2), 20_000)
    for attempt in range(10 + 3 * count):
        warmup = budget.settings.warmup * (attempt == 0)
        samples = budget.run(
            lambda _: pilot, "Tuning weights", chains=1, warmup=warmup, draws=draws
        )
        (chances,), (slots,) = samples["log_chances"], samples["slot"]
        gaps = np.log(aims) - (logsumexp(chances, axis=0) - np.log(len(chances)))
        reached = np.isfinite(gaps)
        gaps[~reached] = gaps[reached].max()
        settled += len(np.unique(slots)) == count
        log_weights += gaps / max(settled, 1)
        log_weights -= log_weights[pilot.switch.position[SLOT]]
        balanced = reached.all() and np.abs(gaps).max() < _BALANCED
        if balanced or settled == _SETTLED_ROUNDS or budget.spent:
            break
    return log_weights - log_weights[0]
