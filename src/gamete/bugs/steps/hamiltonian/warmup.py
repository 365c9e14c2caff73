"""One chain's NUTS: its memory, and what is tuned between stretches of warm-up."""

import contextlib
import math
from typing import NamedTuple

import numpy as np

from gamete.bugs.machine.extraction import Density
from gamete.bugs.machine.programs import Program, Workspace
from gamete.bugs.steps.hamiltonian import centring, metric
from gamete.bugs.steps.hamiltonian import state as at
from gamete.bugs.steps.hamiltonian.probing import replay, slopes_at
from gamete.bugs.steps.transforms import Coordinates

_KEPT_NUMBERS = 2_000_000  # in the history, and in the directions
_FEWEST_DRAWS, _MOST_DRAWS = 20, 500
_FIRST_DEPTH = 5  # long trajectories are wasted on a poor metric
_SETTLED, _LAST_REFIT = 0.45, 0.85  # shares of warm-up
_FIRST_TRIAL, _LAST_TRIAL = 0.4, 0.6  # the same, for steps of two stages
_MANY_COORDINATES, _WORTH_TWO_STAGES = 100, 2.4  # the second in steps of one stage
_TARGET, _HALVINGS = 0.8, 6
_DENSE = 0.6  # the most coordinates for each draw that a dense metric is fitted with
_WEAKENINGS = 4.0 ** -np.arange(4)
_MANY_GROUPS = 30
_NUDGE = 1e-3


class Plan(NamedTuple):
    coordinates: Coordinates
    density: Density
    inputs: np.ndarray
    groups: list[centring.Group]
    below: list[Program]  # for each group, the density less such of its own terms as are apart
    axes: np.ndarray  # the positions of coordinates, from those likeliest to be in a ridge
    is_nested: bool  # whether a centred node has another below it


class Tuner:
    def __init__(self, plan: Plan, space: Workspace) -> None:
        self.plan, self._fitted_at = plan, 0
        self.state = state = _allocate(plan, space)
        self._below = [space.backward(program) for program in plan.below]
        state.numbers[[at.STEP, at.TARGET]] = 0.25, _TARGET
        state.counts[[at.DEPTH, at.STAGES]] = _FIRST_DEPTH, 1
        with np.errstate(all="ignore"):
            centring.centre(state, plan.groups)
            self._recentre(space.values[plan.inputs][None])

    def adapt(self, progress: float) -> None:
        counts, numbers = self.state.counts, self.state.numbers
        done = int(counts[at.TRANSITIONS])
        if progress > _SETTLED and self._fitted_at:
            counts[[at.DEPTH, at.HALVINGS]] = at.DEEPEST, _HALVINGS
        if numbers[at.AVERAGED] and progress >= 1:
            numbers[at.STEP] = math.exp(numbers[at.MEAN_LOG_STEP])
        if progress >= 1:
            counts[[at.PHASE, at.DEPTH]] = at.SAMPLING, at.DEEPEST
            counts[at.TRANSITIONS :] = 0
        elif progress < _LAST_REFIT and done >= max(_FEWEST_DRAWS, 1.3 * self._fitted_at):
            history, kept = self.state.history, self.state.values[self.plan.inputs]
            recent = np.arange(done - min(len(history), done * 2 // 3), done) % len(history)
            with np.errstate(all="ignore"), contextlib.suppress(np.linalg.LinAlgError):
                self._refit(history[recent])
            self.state.values[self.plan.inputs], self._fitted_at = kept, done
            counts[[at.PHASE, at.IS_CURRENT]] = at.TUNING, 0
            counts[at.DEPTH] = min(counts[at.DEPTH] + 1, at.DEEPEST)
            self._choose_stages(progress)
            usual = len(self.state.scales) ** -0.25 * counts[at.STAGES] ** 2
            numbers[at.STEP] = step = math.sqrt(numbers[at.STEP] * usual)
            numbers[at.FIRST_LOG_STEP :] = math.log(step), 0, 0, 0

    def figures(self) -> dict[str, int]:
        counts = self.state.counts[at.TRANSITIONS :].tolist()
        return dict(zip(("transitions", "divergences", "edges", "deepest"), counts, strict=True))

    def _choose_stages(self, progress: float) -> None:
        """Steps of two stages pay where the small errors of many coordinates add up.

        Where one stiff direction limits the step they do not, so they are tried for a while.
        """
        counts, numbers = self.state.counts, self.state.numbers
        if not numbers[at.AVERAGED] or len(self.state.scales) < _MANY_COORDINATES:
            return
        tuned, plain = math.exp(numbers[at.MEAN_LOG_STEP]), numbers[at.PLAIN_STEP]
        if not plain and _FIRST_TRIAL <= progress <= _LAST_TRIAL:
            counts[at.STAGES], numbers[[at.PLAIN_STEP, at.STEP]] = 2, (tuned, 2 * tuned)
        elif counts[at.STAGES] == 2 and tuned < _WORTH_TWO_STAGES * plain:
            counts[at.STAGES], numbers[at.STEP] = 1, plain

    def _recentre(self, draws: np.ndarray) -> None:
        """From the bottom up, as what lies below a group depends on how that is centred."""
        plan = self.plan
        count = min(len(draws), 8 if len(plan.groups) < _MANY_GROUPS else 2)
        draws = draws[np.linspace(-1, -len(draws), count).astype(int)]
        parts = list(zip(plan.groups, plan.below, self._below, strict=True))
        for group, program, call in reversed(parts):
            is_apart = len(program.terms) < len(plan.density.terms)
            centring.learn(self.state, group, call, is_apart, draws)

    def _weaken(self, draws: np.ndarray) -> None:
        """In a chain, curvature with all else held overstates what the data say of a link."""
        values, groups = self.state.values, self.plan.groups
        slots = np.concatenate([x for group in groups for x in (group.information, group.pull)])
        choices, misfits = values[slots] * _WEAKENINGS[:, None], []
        for choice in choices:
            values[slots] = choice
            misfits.append(metric.misfit(replay(self.state, draws)))
        values[slots] = choices[np.argmin(misfits)]

    def _refit(self, draws: np.ndarray) -> None:
        state, size = self.state, len(self.state.scales)
        self._recentre(draws)
        is_dense = size <= _DENSE * len(draws)
        if is_dense and self.plan.is_nested:
            self._weaken(draws)
        samples = replay(state, draws)
        if not (is_finite := np.isfinite(samples).all(axis=(0, 2))).all():
            samples = samples[:, is_finite]
        if (count := samples.shape[1]) < 2:
            return
        middle = samples[0].mean(axis=0)
        metric.temper(samples, state.scales)
        metric.fit_scales(samples, state.scales)
        if is_dense:
            directions, factors = metric.fit_stretches(samples)
        else:
            basis = self._ridges(middle, min(count // 2, len(state.directions)))
            directions, factors = metric.fit_stretches(samples @ basis.T)
            directions = directions @ basis
        state.counts[at.RANK] = rank = min(len(factors), len(state.directions))
        state.directions[:rank], state.stretches[:rank] = directions[:rank], factors[:rank] - 1

    def _ridges(self, middle: np.ndarray, most: int) -> np.ndarray:
        state = self.state

        def gradient(shift: np.ndarray) -> np.ndarray:
            position = middle + _NUDGE * state.scales * shift
            return slopes_at(state, position, state.backward, state.coordinates) * state.scales

        level, axes = gradient(0 * middle), self.plan.axes[: max(1, most * 2 // 3)]
        return metric.ridges(axes, len(middle), most, lambda x: (level - gradient(x)) / _NUDGE)


def _allocate(plan: Plan, space: Workspace) -> at.State:
    coordinates, density = plan.coordinates, plan.density
    size, inputs = len(coordinates.roots), len(plan.inputs)
    draws = min(max(_KEPT_NUMBERS // inputs, _FEWEST_DRAWS), _MOST_DRAWS)
    rank = min(size, draws // 2)
    return at.State(
        space.values,
        space.slopes,
        space.rng,
        inward=space.forward(coordinates.inward),
        prepare=space.forward(density.prepare),
        forward=space.forward(density.evaluate),
        backward=space.backward(density.evaluate),
        outward=space.forward(coordinates.outward),
        coordinates=coordinates.roots.astype(np.uint32),
        inputs=plan.inputs.astype(np.uint32),
        seen=np.zeros(inputs),
        history=np.zeros((draws, inputs)),
        scales=np.ones(size),
        directions=np.zeros((rank, size)),
        stretches=np.zeros(rank),
        vectors=np.zeros((at.VECTORS, size)),
        numbers=np.zeros(at.AVERAGED + 1),
        counts=np.zeros(at.AT_DEEPEST + 1, np.int64),
    )
