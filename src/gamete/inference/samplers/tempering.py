"""Non-reversible parallel tempering, after Syed, Bouchard-Cote, Deligiannidis and Doucet (2022).

Rung k has the powers `hottest + betas[k] * (POSTERIOR - hottest)`, and `betas` falls from 1 to 0.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from gamete.core.errors import InputError
from gamete.inference.chains import Samples
from gamete.inference.samplers.budget import Budget
from gamete.inference.samplers.improper import flat_priors
from gamete.inference.samplers.model import Model
from gamete.inference.samplers.posterior import (
    Posterior,
    Sampled,
    describe_draws,
    describe_steps,
    require_movement,
)
from gamete.inference.samplers.scouting import typical_points
from gamete.inference.samplers.slots import Slot, plan_blocks
from gamete.inference.samplers.state import POSTERIOR
from gamete.inference.samplers.steps import Gibbs, Slice
from gamete.inference.samplers.sweeps import SWEEPS, empty_ladder
from gamete.inference.samplers.walker import Walker

PRIOR_ONLY = np.array([0.0, 1.0, 1.0, 0.0])

_FIRST_RUNGS, _FEWEST_RUNGS, _MOST_RUNGS = 10, 4, 128
_MOST_PILOTS = 6
_HIGHEST_REJECTION = 0.7  # at which the rates still tell how hard the path is
# Rungs are interpolated on this root of beta, as a vague prior needs them very near 0.
_ROOT = 8


def ladder_powers(hottest: np.ndarray, betas: np.ndarray) -> np.ndarray:
    return hottest + betas[:, None] * (POSTERIOR - hottest)


def rungs_of(slot: Slot, hottest: np.ndarray, betas: np.ndarray) -> list[Slot]:
    return [slot._replace(powers=powers) for powers in ladder_powers(hottest, betas)]


class LadderWalker(Walker):
    def __init__(self, rungs: Sequence[Slot], rng: np.random.Generator, **options: Any) -> None:
        super().__init__(rungs, rng, **options)
        self.ladder = empty_ladder(len(rungs))

    @property
    def rejection_rates(self) -> np.ndarray:
        """Since the last adaptation."""
        return self.ladder.rejections / max(self.ladder.counts[SWEEPS], 1)

    def adapt(self, progress: float) -> None:
        super().adapt(progress)
        self.ladder.rejections[:] = self.ladder.counts[:] = 0


class _Pilot(LadderWalker):
    """Moves its rungs in warm-up."""

    def __init__(self, slot: Slot, betas: np.ndarray, rng: np.random.Generator) -> None:
        super().__init__(rungs_of(slot, PRIOR_ONLY, betas), rng)
        self.betas = betas

    def adapt(self, progress: float) -> None:
        self.betas = _respace(self.betas, self.rejection_rates, len(self.betas))
        self.state.powers[:] = ladder_powers(PRIOR_ONLY, self.betas)
        super().adapt(progress)


def temperable(model: Model) -> Slot:
    """The default step is the slice, which suits modes of any width."""
    if any(isinstance(step, Gibbs) for step in model.steps):
        raise InputError(
            "A Gibbs step draws from the posterior itself, so it cannot run at another "
            "temperature. Leave it out of steps to get a slice sampler."
        )
    return Slot(model, plan_blocks(model, model.steps, default=Slice()))


def tune_ladder(slot: Slot, budget: Budget) -> np.ndarray:
    """Betas at which a little over half of all swaps succeed, which makes the most round trips."""
    (point,), _ = typical_points(slot, 1, budget)
    if flat := flat_priors(slot.model, point):
        raise InputError(
            f"Tempering samples the prior itself, but that of {flat[0]} has no finite "
            "integral. Give it a proper prior, or bounds on both sides."
        )
    betas = np.linspace(1, 0, _FIRST_RUNGS) ** 4
    for _ in range(_MOST_PILOTS):
        pilot = _Pilot(slot, betas, budget.rng.spawn(1)[0])
        budget.run(lambda _: pilot, "Tuning the ladder", chains=1, warmup=400, draws=200)  # noqa: B023
        rates = pilot.rejection_rates
        rungs = min(max(math.ceil(2.2 * rates.sum()) + 2, _FEWEST_RUNGS), _MOST_RUNGS)
        betas = _respace(pilot.betas, rates, rungs)
        if rates.max() < _HIGHEST_REJECTION or budget.spent:
            break
    return betas


def _respace(betas: np.ndarray, rates: np.ndarray, rungs: int) -> np.ndarray:
    """So that each gap has the same share of the rejections."""
    barrier = np.append(0, np.cumsum(rates + 1e-3))
    return np.interp(np.linspace(0, barrier[-1], rungs), barrier, betas ** (1 / _ROOT)) ** _ROOT


def sample_in_parallel(model: Model, budget: Budget) -> Sampled:
    slot, walkers = temperable(model), list[LadderWalker]()
    betas = tune_ladder(slot, budget)

    def start(rng: np.random.Generator) -> Walker:
        walkers.append(LadderWalker(rungs_of(slot, PRIOR_ONLY, betas), rng))
        return walkers[-1]

    def describe(samples: Samples) -> Posterior:
        require_movement(walkers)
        thetas, parts = samples["theta"][:, :, 0], samples["parts"][:, :, 0]
        return describe_draws(model, thetas, parts, samples["trips"])

    run, posterior = budget.converge(start, describe)
    rates = np.mean([walker.rejection_rates for walker in walkers], axis=0)
    method = {
        "method": "parallel tempering",
        "steps": describe_steps(walkers, 0),
        "round_trips": int(run.samples["trips"][:, -1].sum()),
        "levels": [
            {"beta": beta, "swap_acceptance": accepted}
            for beta, accepted in zip(betas, [*(1 - rates), None], strict=True)
        ],
    }
    return Sampled(run, posterior, method)
