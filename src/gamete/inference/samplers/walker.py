"""One chain over some slots: its start, its tuning, and the density at any point."""

import math
from collections.abc import Sequence

import numpy as np

from gamete.core.errors import InputError
from gamete.inference.chains import Samples
from gamete.inference.samplers.axes import axes_from_curvature, axes_from_draws
from gamete.inference.samplers.calls import Function, Switchboard
from gamete.inference.samplers.slots import (
    Slot,
    build_state,
    density_functions,
    number_functions,
    step_functions,
)
from gamete.inference.samplers.starts import candidate_starts, given_start
from gamete.inference.samplers.state import (
    APPROACHING,
    FREE,
    JACOBIAN,
    LIKELIHOOD,
    METROPOLIS,
    PRIOR,
    SLICE,
    THETA,
    TUNED,
    TUNING,
)
from gamete.inference.samplers.sweeps import empty_ladder, sweep_slots, visit

# Shares of warm-up. Axes follow the curvature during the approach, and the draws after it. The last
# fifth only tunes the lengths of steps.
_NEW_AXES_AT = (0.1, 0.2, 0.3, 0.5, 0.8)
_APPROACH_ENDS_AT = 0.3
_SLICE_WIDTH = 3.0  # in standard deviations
_POINTS_AT_ONCE = 64  # between chances for Ctrl-C


class Walker:
    """Sweeps all its slots, and records the points of the first `recorded`.

    `extras` are rows of other functions for a subclass to call, by `extra_numbers`.
    """

    def __init__(
        self,
        slots: Sequence[Slot],
        rng: np.random.Generator,
        *,
        start: np.ndarray | None = None,
        recorded: int = 1,
        extras: Sequence[Sequence[Function | None]] = (),
    ) -> None:
        self.slots, self.rng, self.recorded = slots, rng, recorded
        self.blocks = [(slot.model, block) for slot in slots for block in slot.blocks]
        functions: list[Function] = []
        densities = number_functions([density_functions(slot.model) for slot in slots], functions)
        of_steps = number_functions([step_functions(*pair) for pair in self.blocks], functions)
        self.extra_numbers = number_functions(extras, functions)
        self.board = Switchboard(functions, rng)
        self.state = build_state(slots, self.board.calls, densities, of_steps)
        self.ladder = empty_ladder(0)
        for slot in range(len(slots)):
            self._begin(slot, start)

    @property
    def theta(self) -> np.ndarray:
        """The point of slot 0."""
        return self.state.points[0, THETA, : self.slots[0].model.size].copy()

    def sample(self, draws: int, thin: int) -> Samples:
        count, size = self.state.lower.shape
        thetas, parts = np.zeros((draws, self.recorded, size)), np.zeros((draws, count, 4))
        trips = np.zeros(draws, np.int64)
        with self.board.running():
            sweep_slots(self.rng, self.state, self.ladder, thin, thetas, parts, trips)
        return {"theta": thetas, "parts": parts, "trips": trips}

    def adapt(self, progress: float) -> None:
        state, share = self.state, round(progress, 6)
        if share in _NEW_AXES_AT:
            self.learn_axes(by_curvature=share < _APPROACH_ENDS_AT)
        approaching = share < _APPROACH_ENDS_AT
        state.phase[0] = TUNED if share == 1 else APPROACHING if approaching else TUNING
        state.tries[:] = state.acceptances[:] = 0

    def learn_axes(self, *, by_curvature: bool = False) -> None:
        state = self.state
        for step in np.flatnonzero(np.isin(state.kinds, (METROPOLIS, SLICE)) & (state.ages > 3)):
            size = len(self.blocks[step][1].members)
            old, scatter = state.axes[step, :size, :size], state.scatters[step, :size, :size]
            new = self._measure_axes(int(step)) if by_curvature else None
            if new is None and (new := axes_from_draws(old, scatter, state.ages[step])) is not None:
                state.centres[step] = state.means[step]
            if new is not None:
                old[:] = new
                state.widths[step], state.scales[step] = _SLICE_WIDTH, 2.38 / math.sqrt(size)
            state.ages[step] = state.means[step] = state.scatters[step] = 0

    def _measure_axes(self, step: int) -> np.ndarray | None:
        state, (model, (_, members)) = self.state, self.blocks[step]
        slot, size = int(np.searchsorted(state.first_steps, step, "right")) - 1, len(members)
        if size == 1 or model.whole[members].any():
            return None
        point, parts = state.points[slot].copy(), state.parts[slot].copy()
        basis = state.axes[step, :size, :size] * state.widths[step, :size] / _SLICE_WIDTH
        counted = state.powers[slot] != 0

        def height(offsets: np.ndarray) -> np.ndarray:
            free = point[FREE, members] + offsets @ basis.T
            _, found = self._visit(free, slot, members, natural=False, weighing=True)
            return found[:, counted] @ state.powers[slot, counted]

        factor = axes_from_curvature(height, size)
        state.points[slot], state.parts[slot] = point, parts
        return None if factor is None else basis @ factor

    def weigh(self, free: np.ndarray, slot: int = 0) -> np.ndarray:
        """[point, part], at points [point, moving parameter] on the free scale."""
        return self._visit(free, slot, self.slots[slot].moving, natural=False, weighing=True)[1]

    def weigh_natural(self, thetas: np.ndarray, slot: int = 0) -> np.ndarray:
        """The same at whole points on the user's scale. The slot is left at the last."""
        everything = np.arange(self.slots[slot].model.size)
        return self._visit(thetas, slot, everything, natural=True, weighing=True)[1]

    def to_free(self, thetas: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Slot 0's moving parameters of `thetas` [..., parameter], and their log Jacobian.

        Spoils the slot's own point.
        """
        moving, shape = self.slots[0].moving, thetas.shape[:-1]
        free, parts = self._visit(thetas[..., moving], 0, moving, natural=True, weighing=False)
        return free.reshape(*shape, len(moving)), parts[:, JACOBIAN].reshape(shape)

    def _visit(
        self, points: np.ndarray, slot: int, members: np.ndarray, *, natural: bool, weighing: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        values = np.array(points, float, order="C").reshape(-1, len(members))
        parts = np.zeros((len(values), 4))
        stride = _POINTS_AT_ONCE if weighing else len(values)
        with self.board.running():
            for first in range(0, len(values), stride):
                rows = slice(first, first + stride)
                visit(
                    self.rng,
                    self.state,
                    slot,
                    members,
                    natural,
                    weighing,
                    values[rows],
                    parts[rows],
                )
        return values, parts

    def _begin(self, slot: int, start: np.ndarray | None) -> None:
        model = self.slots[slot].model
        given = given_start(model, self.rng) if start is None else start
        for theta in candidate_starts(model, given, self.rng):
            (parts,) = self.weigh_natural(theta, slot)
            if parts[LIKELIHOOD] > -np.inf:
                return
        name = model.label("log_likelihood" if parts[PRIOR] > -np.inf else "log_prior")
        where = "every point tried, such as " * bool(np.isnan(given).any()) + model.show(theta)
        raise InputError(f"{name} is -inf at {where}. Give a start where the density is positive.")
