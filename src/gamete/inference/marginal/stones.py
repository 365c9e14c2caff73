"""Stepping stones (Xie et al. 2011): the marginal likelihood as a product of ratios on a ladder."""

import math

import numpy as np

from gamete.inference.diagnostics import probability_error
from gamete.inference.marginal.estimate import Estimate, Fit, shares_of_mean
from gamete.inference.samplers.budget import Budget
from gamete.inference.samplers.slots import Slot, plan_blocks
from gamete.inference.samplers.tempering import LadderWalker, ladder_powers, rungs_of

_REFERENCE_ONLY = np.array([0.0, 0.0, 0.0, 1.0])


def stepping_stones(fit: Fit, thin: int, budget: Budget) -> Estimate:
    """From the fitted t (Fan et al. 2011): far nearer than the prior, and proper if that is not."""
    model, best = fit.slot.model, fit.best
    betas = np.linspace(1, 0, 3 + math.ceil(math.sqrt(model.size)))
    rungs = rungs_of(
        Slot(model, plan_blocks(model, ()), reference=fit.student), _REFERENCE_ONLY, betas
    )
    samples = budget.run(
        lambda rng: LadderWalker(rungs, rng, start=best),
        "Stepping stones",
        draws=fit.thetas.shape[1],
        thin=thin,
    )
    return ladder_estimate(samples["parts"], ladder_powers(_REFERENCE_ONLY, betas))


def ladder_estimate(parts: np.ndarray, powers: np.ndarray) -> Estimate:
    """From `parts` [chain, draw, rung, part]. The error allows for rungs sharing their points."""
    values, shares = zip(*map(shares_of_mean, log_steps(parts, powers)), strict=True)
    return Estimate(sum(values), probability_error(np.sum(shares, axis=0)))


def log_steps(parts: np.ndarray, powers: np.ndarray) -> list[np.ndarray]:
    """At the draws of each rung but the coldest, the next colder density over its own."""
    changes = powers[:-1] - powers[1:]
    return [
        parts[:, :, rung, change != 0] @ change[change != 0]
        for rung, change in enumerate(changes, 1)
    ]
