"""Where the sampler looks for QTL. Any choice here leaves the posterior the same."""

import numpy as np

from gamete.qtl.model import TraitModel
from gamete.qtl.sampler.jumps import ALONE, Proposals

_SPLIT_CM = 15.0
_LINKED_CM = 40.0
_FIRST_BIRTH_RATE = 10.0
_BIRTHS_A_DEATH = 1.2


def plan_proposals(model: TraitModel) -> Proposals:
    """Uniform births, which warm-up tunes, and pair births from a coarse scan of all pairs."""
    sites, priors = model.sites, model.priors
    weight = np.exp(sites.genome.log_weight)
    bin_of, bin_start, anchors, columns, residual, variance, obvious = model.coarse
    share = np.add.reduceat(weight, bin_start[:-1])
    intensity = priors.expected_qtl * share
    epistasis = priors.max_pairs > 0

    residual = residual / np.float32(variance)
    squares = columns * columns * residual * residual
    log_single = _log_factor(columns @ residual, squares.sum(axis=2), 1.0).sum(axis=0)
    pair_prior = np.outer(intensity, intensity) / 2
    pair_birth = np.zeros((2, *pair_prior.shape))
    pair_birth[0] = _rates(pair_prior, _log_linked(model, anchors, columns, residual), 0.02)
    partner_birth, toggle = np.zeros((2, *pair_prior.shape))
    if epistasis:
        log_pair = _log_interacting(model, columns, residual)
        chance = priors.interaction_probability(len(obvious) + priors.expected_qtl)
        log_both = log_pair + log_single + log_single[:, None]
        pair_birth[1] = _rates(pair_prior * chance, log_both, 0.02)
        partner_birth = _rates(intensity * chance, log_pair + log_single, 0.02, axis=1)
        toggle = np.exp(np.minimum(np.log(chance) + np.logaddexp(log_pair, -1), 0))
    return Proposals(
        bin_of=bin_of,
        bin_start=bin_start,
        site_weight=np.concatenate([[0], np.cumsum(weight)]),
        birth=np.vstack([partner_birth, share * _FIRST_BIRTH_RATE]).cumsum(axis=1),
        death=np.ones(len(share)),
        pair_birth=np.cumsum(pair_birth),
        toggle=toggle,
        spread=max(_SPLIT_CM / float(sites.length.mean()), 1.0),
        epistasis=epistasis,
    )


def tune_proposals(model: TraitModel, proposals: Proposals, occupancy: np.ndarray) -> Proposals:
    """Offer births where QTL come and go, and spare the deaths that are bound to be refused.

    `occupancy[mortal, bin]` is the mean number of QTL seen there.
    """
    immortal, mortal = (np.convolve(row, [0.25, 0.5, 0.25])[1:-1] for row in occupancy)
    share = np.diff(proposals.site_weight[proposals.bin_start])
    everywhere = share * max(0.15 * model.priors.expected_qtl, 0.4)
    birth = proposals.birth.copy()
    birth[ALONE] = np.cumsum(_BIRTHS_A_DEATH * mortal + everywhere)
    death = np.clip(4 * (mortal + everywhere) / (mortal + everywhere + immortal), 0.1, 1)
    return proposals._replace(birth=birth, death=death)


def _log_factor(score: np.ndarray, information: np.ndarray, precision: float) -> np.ndarray:
    """The log Bayes factor of one normal effect, with the score's variance as its information.

    That variance, unlike a regression's, stays right when only extreme individuals are typed.
    """
    information = np.maximum(information, 0)
    return 0.5 * (score * score / (information + precision) - np.log1p(information / precision))


def _log_linked(
    model: TraitModel, anchors: np.ndarray, columns: np.ndarray, residual: np.ndarray
) -> np.ndarray:
    """For two nearby QTL, whose sum and difference are about independent effects."""
    sites, log_factor = model.sites, np.zeros((len(anchors), len(anchors)))
    for scores in columns * residual:
        score, products = scores.sum(axis=1), scores @ scores.T
        own = products.diagonal() + products.diagonal()[:, None]
        for sign in (1, -1):
            log_factor += _log_factor(score + sign * score[:, None], own + 2 * sign * products, 2)
    chromosome, position = sites.genome.chromosome[anchors], sites.position[anchors]
    near = (chromosome == chromosome[:, None]) & (abs(position - position[:, None]) <= _LINKED_CM)
    return np.where(near, log_factor, -np.inf)


def _log_interacting(model: TraitModel, columns: np.ndarray, residual: np.ndarray) -> np.ndarray:
    effects, bins, size = columns.shape
    flat = columns.reshape(-1, size)
    scores = flat * residual
    weighted = np.abs(flat * scores)
    each = _log_factor(scores @ flat.T, weighted @ weighted.T, model.arrays.pair_precision)
    return each.reshape(effects, bins, effects, bins).sum(axis=(0, 2), dtype=float)


def _rates(
    prior: np.ndarray, log_factor: np.ndarray, least: float, axis: int | None = None
) -> np.ndarray:
    """Prior x Bayes factor, capped and scaled to a total from `least` to 1."""
    log_factor = np.maximum(log_factor, log_factor.T) if axis is None else log_factor
    rates = np.minimum(prior * np.exp(np.minimum(log_factor, 50, dtype=float)), 0.05)
    rates += 0.02 * prior * np.isfinite(log_factor)
    total = rates.sum(axis=axis, keepdims=True)
    return rates * np.clip(total, least, 1) / total
