"""Chib's estimate: likelihood times prior over posterior, all at one point.

The posterior ordinate is built block by block, each from a run that holds the blocks before it.
A Gibbs step's conditional density gives its factor (Chib 1995). All other parameters make the last
block, whose factor comes from Metropolis acceptance probabilities (Chib and Jeliazkov 2001).
"""

import numpy as np

from gamete.inference.marginal.estimate import Estimate, Fit, difference, log_mean
from gamete.inference.samplers.budget import Budget
from gamete.inference.samplers.calls import Function, unusable
from gamete.inference.samplers.model import Model
from gamete.inference.samplers.slots import Block, Slot, plan_blocks
from gamete.inference.samplers.state import JACOBIAN, log_posterior
from gamete.inference.samplers.steps import Gibbs
from gamete.inference.samplers.walker import Walker

_MOST_CONDITIONALS = 6  # each costs a run


def chib(fit: Fit, thin: int, budget: Budget) -> Estimate:
    model, point, held = fit.slot.model, fit.best, np.zeros(0, int)
    (parts,) = fit.walker.weigh_natural(point)
    ordinates = []
    blocks = _conditionals(fit.slot)
    for block in blocks:
        if len(held) + len(block.members) == model.size:
            ordinates.append(Estimate(float(_densities(model, block, point, point[None])[0]), 0))
        else:
            fit = _hold(fit, held, point, thin, budget)
            ordinates.append(log_mean(_densities(model, block, point, fit.thetas)))
        held = np.append(held, block.members)
    if len(held) < model.size:
        estimate = _by_acceptance(_hold(fit, held, point, thin, budget))
    else:
        estimate = Estimate(float(log_posterior(parts) - parts[JACOBIAN]), 0)
    for ordinate in ordinates:
        estimate = difference(estimate, ordinate)
    return estimate


def _conditionals(slot: Slot) -> list[Block]:
    """Disjoint ones. The largest go last, since the very last factor is exact."""
    chosen, taken = [], set[int]()
    for block in slot.blocks:
        known = isinstance(block.step, Gibbs) and block.step.log_density is not None
        if known and taken.isdisjoint(block.members):
            chosen.append(block)
            taken.update(block.members)
    return sorted(chosen, key=lambda block: len(block.members))[-_MOST_CONDITIONALS:]


def _hold(fit: Fit, held: np.ndarray, point: np.ndarray, thin: int, budget: Budget) -> Fit:
    if not len(held):
        return fit
    model, draws = fit.slot.model, fit.thetas.shape[1]
    slot = Slot(model, plan_blocks(model, model.steps, held))
    samples = budget.run(
        lambda rng: Walker([slot], rng, start=point), "Chib's estimate", draws=draws, thin=thin
    )
    return Fit(slot, samples["theta"][:, :, 0], samples["parts"][:, :, 0], fit.rng)


def _densities(model: Model, block: Block, point: np.ndarray, thetas: np.ndarray) -> np.ndarray:
    """Of the block's values at `point`, given the other values in each of `thetas`."""
    assert isinstance(block.step, Gibbs)
    label = f"log_density of {block.label(model)}"
    density = Function(block.step.log_density, "point", label, model.show, model.size)
    mixed = thetas.reshape(-1, model.size).copy()
    mixed[:, block.members] = point[block.members]
    values = np.array([density(theta.copy()).sum() for theta in mixed])
    for row in np.flatnonzero(~(values < np.inf)):
        raise unusable(density, mixed[row], values[row])
    return values.reshape(thetas.shape[:-1])


def _by_acceptance(fit: Fit) -> Estimate:
    """With the fitted t as the proposal, at the best draw."""
    point = fit.walker.to_free(fit.best[None])[0]
    at_point = float((log_posterior(fit.walker.weigh(point)) - fit.student.log_density(point))[0])
    at_draws, at_fresh = fit.log_ratios()
    leaving, arriving = np.minimum(at_fresh - at_point, 0), np.minimum(at_point - at_draws, 0)
    ratio = difference(log_mean(leaving), log_mean(arriving))
    return ratio._replace(value=ratio.value + at_point)
