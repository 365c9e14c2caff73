"""Simulated annealing: a chain cools from the prior until it rests on a mode of the posterior."""

import math
from typing import NamedTuple

import numpy as np

from gamete.inference.chains import Samples
from gamete.inference.samplers.budget import Budget
from gamete.inference.samplers.improper import flat_priors
from gamete.inference.samplers.model import Model
from gamete.inference.samplers.scouting import line_between, typical_points
from gamete.inference.samplers.slots import Slot, plan_blocks
from gamete.inference.samplers.state import APPROACHING, LIKELIHOOD, PRIOR, TUNING
from gamete.inference.samplers.steps import Slice
from gamete.inference.samplers.tempering import PRIOR_ONLY, temperable
from gamete.inference.samplers.walker import Walker

STAGES = 100

_COLDEST = 1e9  # which leaves a point some 1e-4 standard deviations from its mode
_HOTTEST = 1e-8
_HOTTEST_IF_FLAT = 1e-3
_HOT_STAGES = 10
_QUENCHING_STAGES = 30  # the last, in which a chain is far too cold to change its mode
_QUENCH_FROM = 10
_STAGES_ON_ONE_SET_OF_AXES = 5
# In log density: the dip that parts two modes, and how near a run that reached one is to its top.
_DIP, _SHORT = 1e-3, 1e-2


class Mode(NamedTuple):
    theta: np.ndarray
    log_likelihood: float
    log_prior: float
    runs: int  # that ended here


class Annealed(NamedTuple):
    modes: list[Mode]  # highest first
    powers: np.ndarray  # [stage]
    paths: np.ndarray  # [run, stage]: the log posterior density
    finished: bool


class _Annealer(Walker):
    """A draw is the end of a stage.

    Each sweep ends with slices along the parameters that stay as wide as they were when hot, and
    so can still reach another mode long after the adaptive steps have narrowed to one.
    """

    def __init__(
        self, slot: Slot, powers: np.ndarray, sweeps: int, rng: np.random.Generator
    ) -> None:
        wide = plan_blocks(slot.model, [Slice()])
        super().__init__([slot._replace(blocks=slot.blocks + wide)], rng)
        self.wide = slice(len(slot.blocks), None)
        self.powers, self.sweeps, self.stage = powers, sweeps, 0

    def sample(self, draws: int, thin: int) -> Samples:
        stages = [super().sample(0, 1)]
        for _ in range(draws):
            self.state.phase[0] = TUNING if self.stage else APPROACHING
            power = self.powers[min(self.stage, len(self.powers) - 1)]
            # The Jacobian keeps its power of 1, so that the mode is that of the user's own scale.
            self.state.powers[0] = power, max(power, 1), 1, 0
            # At an infinite age a step's widths are fixed, and at age 0 it gets no new axes.
            self.state.ages[self.wide] = 0 if self.stage < _HOT_STAGES else np.inf
            stages.append(super().sample(1, self.sweeps))
            self.state.ages[self.wide] = 0
            self.stage += 1
            if not self.stage % _STAGES_ON_ONE_SET_OF_AXES:
                self.learn_axes()
        return {name: np.concatenate([stage[name] for stage in stages]) for name in stages[0]}

    def adapt(self, progress: float) -> None:
        """Tuning never ends."""


def anneal_model(model: Model, sweeps: int, budget: Budget) -> Annealed:
    """Each of the budget's chains is a run of about `sweeps` sweeps."""
    slot = temperable(model)
    probe = Walker([slot], budget.rng.spawn(1)[0])
    hottest = _HOTTEST_IF_FLAT
    (point,), _ = typical_points(slot, 1, budget)
    if not flat_priors(model, point):
        prior = [slot._replace(powers=PRIOR_ONLY)]
        samples = budget.run(lambda rng: Walker(prior, rng), "Heating", chains=1, draws=200)
        hottest = _hot_enough(samples["parts"][..., LIKELIHOOD])
    cooling = np.geomspace(hottest, _QUENCH_FROM, STAGES - _QUENCHING_STAGES, endpoint=False)
    powers = np.append(cooling, np.geomspace(_QUENCH_FROM, _COLDEST, _QUENCHING_STAGES))
    each = math.ceil(sweeps / STAGES)
    samples = budget.run(
        lambda rng: _Annealer(slot, powers, each, rng), "Cooling", warmup=0, draws=STAGES
    )
    thetas, parts = samples["theta"][:, :, 0], samples["parts"][:, :, 0]
    paths = parts[..., LIKELIHOOD] + parts[..., PRIOR]
    modes = _distinct_modes(probe, thetas[:, -1], parts[:, -1])
    return Annealed(modes, powers[: paths.shape[1]], paths, paths.shape[1] == STAGES)


def _hot_enough(log_likelihoods: np.ndarray) -> float:
    """The power at which the likelihood hardly tells most draws from the prior apart."""
    finite = log_likelihoods[np.isfinite(log_likelihoods)]
    spread = finite.max() - np.median(finite) if len(finite) else 0
    return max(1 / max(spread, 10), _HOTTEST)


def _distinct_modes(probe: Walker, thetas: np.ndarray, parts: np.ndarray) -> list[Mode]:
    """Two ends are one mode unless the density dips on the line between them."""
    modes: list[Mode] = []
    heights = parts[:, LIKELIHOOD] + parts[:, PRIOR]
    for run in np.argsort(-heights, kind="stable"):
        for number, mode in enumerate(modes):
            between = line_between(probe, thetas[run], mode.theta)
            if (between[:, LIKELIHOOD] + between[:, PRIOR]).min() > heights[run] - _DIP:
                arrived = heights[run] > mode.log_likelihood + mode.log_prior - _SHORT
                modes[number] = mode._replace(runs=mode.runs + int(arrived))
                break
        else:
            modes.append(Mode(thetas[run], parts[run, LIKELIHOOD], parts[run, PRIOR], 1))
    return modes
