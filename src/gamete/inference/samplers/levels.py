"""One chain wandering over easier versions of a model: simulated tempering, and sintering.

Only its draws of the model itself are kept. Sintering follows Liu and Sabatti (1999): the easier
versions are coarser, with fewer parameters, and reversible jumps join them.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gamete.core.errors import InputError
from gamete.inference.chains import Samples
from gamete.inference.marginal.estimate import shares_of_mean
from gamete.inference.marginal.stones import log_steps
from gamete.inference.samplers.budget import Budget
from gamete.inference.samplers.jumps import Jump, link_models
from gamete.inference.samplers.model import Model
from gamete.inference.samplers.posterior import (
    Posterior,
    Sampled,
    describe_draws,
    describe_steps,
    draws_in_slot,
    require_movement,
)
from gamete.inference.samplers.slots import whole_model
from gamete.inference.samplers.switches import JUMPS, TEMPERATURES
from gamete.inference.samplers.switching import (
    Space,
    SwitchingWalker,
    balance_weights,
    pilot_draws,
)
from gamete.inference.samplers.tempering import (
    PRIOR_ONLY,
    LadderWalker,
    ladder_powers,
    rungs_of,
    temperable,
    tune_ladder,
)

_OWN_WEIGHT = 2  # of the time on the model itself, against that on each other level


def sample_by_tempering(model: Model, budget: Budget) -> Sampled:
    slot = temperable(model)
    betas = tune_ladder(slot, budget)
    rungs = rungs_of(slot, PRIOR_ONLY, betas)
    pilot = budget.run(lambda rng: LadderWalker(rungs, rng), "Tuning weights", chains=1, draws=300)
    steps = log_steps(pilot["parts"], ladder_powers(PRIOR_ONLY, betas))
    log_weights = np.cumsum([0, *(shares_of_mean(x)[0] if x.max() > -np.inf else 0 for x in steps)])
    levels = [{"beta": beta} for beta in betas]
    return _sample("simulated tempering", Space(TEMPERATURES, rungs), levels, log_weights, budget)


def sample_by_sintering(model: Model, jumps: Sequence[Jump], budget: Budget) -> Sampled:
    models = joined_models(model, jumps)
    names = [each.name or f"level {number}" for number, each in enumerate(models, 1)]
    slots = [whole_model(each) for each in models]
    draws = [thetas.reshape(-1, thetas.shape[-1]) for thetas, _ in pilot_draws(slots, budget, 10)]
    space = Space(JUMPS, slots, link_models(models, names, jumps, draws, budget.rng))
    levels = [{"name": name, "parameters": x.size} for name, x in zip(names, models, strict=True)]
    return _sample("simulated sintering", space, levels, np.zeros(len(models)), budget)


def joined_models(first: Model, jumps: Sequence[Jump]) -> list[Model]:
    """The models of all the jumps, the nearest to `first` first."""
    if not isinstance(jumps, Sequence) or not jumps or not all(isinstance(x, Jump) for x in jumps):
        raise InputError("Give the jumps as a list of Jump.")
    models = [first]
    for model in models:
        for ends in ({jump.source: jump.target, jump.target: jump.source} for jump in jumps):
            if model in ends and ends[model] not in models:
                models.append(ends[model])
    if any(jump.source not in models for jump in jumps):
        raise InputError(
            f"Not every jump can be reached from {first.name or 'the first model'}. Join all the "
            "models, and give each Jump the same Model objects."
        )
    return models


def _sample(
    name: str, space: Space, levels: list[dict[str, Any]], log_weights: np.ndarray, budget: Budget
) -> Sampled:
    model, walkers = space.slots[0].model, list[SwitchingWalker]()
    aims = np.append(_OWN_WEIGHT, np.ones(len(levels) - 1))
    log_weights = balance_weights(space, log_weights + np.log(aims), aims / aims.sum(), budget)

    def start(rng: np.random.Generator) -> SwitchingWalker:
        walkers.append(SwitchingWalker(space, log_weights, 0, rng))
        return walkers[-1]

    def describe(samples: Samples) -> Posterior:
        require_movement(walkers)
        return describe_draws(model, *draws_in_slot(samples, 0, model), samples["trips"])

    run, posterior = budget.converge(start, describe)
    shares = np.bincount(run.samples["slot"].ravel(), minlength=len(levels))
    method = {
        "method": name,
        "steps": describe_steps(walkers, 0),
        "round_trips": int(run.samples["trips"][:, -1].sum()),
        "levels": [
            level | {"log_weight": log_weight, "share": share}
            for level, log_weight, share in zip(
                levels, log_weights, shares / shares.sum(), strict=True
            )
        ],
    }
    return Sampled(run, posterior, method)
