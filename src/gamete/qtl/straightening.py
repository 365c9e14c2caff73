"""Mapping a trait that is far from normal by its ranks, in its own units.

Latent genotypes and interactions can reproduce any shape of distribution, so under a normal model
skew and outliers turn into QTL that are not there.
"""

from dataclasses import replace

import numpy as np
from scipy.special import ndtr, ndtri, softmax

from gamete.qtl.model import TraitModel
from gamete.qtl.responses import Response, rank_levels
from gamete.qtl.sampler.state import ABOVE, BELOW, EXACT

# Past this share of the variance, the shape is the QTL's own doing.
_MAJOR_GENES = 0.5
# A bend is 1 - r^2 of values and scores. Normal data pass 6 / n about once in 2,000 times.
_LEAST_BEND, _CHANCE_BEND = 0.03, 6.0
_MIDDLE = (0.05, 0.95)
_ROUNDS, _GRID = 10, 256


def straighten(model: TraitModel) -> Response | None:
    """The response on the scale that makes it normal, or None if its own will do."""
    response = model.response
    if response.levels:
        return None
    trait, exact = response.trait, response.category == EXACT
    scores = _scores(response)
    values, matching = trait.values[exact], scores[exact]
    bend = 1 - np.corrcoef(values, matching)[0, 1] ** 2
    if bend < max(_LEAST_BEND, _CHANCE_BEND / len(values)) or _major_share(model) > _MAJOR_GENES:
        return None

    low, high = np.quantile(values, _MIDDLE)
    middle = (low <= values) & (values <= high) if low < high else slice(None)
    line = np.polynomial.Polynomial.fit(matching[middle], values[middle], 1)
    note = (
        f"{trait.name} is far from normal (a straight line misses {bend:.0%} of its normal "
        "quantile plot), which latent QTL would soak up. It is therefore mapped by its ranks, "
        "rescaled to match its middle 90%: effects are those on a typical individual. "
        "--keep-scale maps the values as they are."
    )
    trait = replace(trait, values=line(scores), notes=(*trait.notes, note))
    return replace(response, trait=trait, straightened=True)


def _major_share(model: TraitModel) -> float:
    """What the joint genotype of the two most obvious QTL explains, by maximum likelihood.

    Regression would overstate that under selective typing, and understate it between markers.
    """
    genome, values = model.sites.genome, model.standard.values
    _, firsts = np.unique(genome.chromosome[model.coarse.obvious], return_index=True)
    prior = np.ones((1, len(values)))
    for site in model.coarse.obvious[np.sort(firsts)[:2]]:
        own = genome.probabilities[site][:, np.flatnonzero(model.trait.observed)]
        prior = (prior[:, None] * own).reshape(-1, len(values))
    weights = prior
    for _ in range(_ROUNDS):
        squares = (values - (weights @ values / weights.sum(axis=1))[:, None]) ** 2
        left = (weights * squares).sum() / (values @ values)
        if left < 1 - _MAJOR_GENES:
            break
        weights = softmax(np.log(prior) - squares / (2 * left * values.var()), axis=0) + 1e-300
    return 1 - left


def _scores(response: Response) -> np.ndarray:
    """The quantiles that the ranks would have if covariates added to a normal trait."""
    values, design = response.trait.values, response.trait.design
    levels = rank_levels(values, response.category)
    if design.shape[1] == 1:
        return ndtri(levels)
    sides = [response.category == ABOVE, response.category == BELOW]
    typical = np.select(sides, [(1 + levels) / 2, levels / 2], levels)
    basis, scores = np.linalg.qr(design)[0], values - values.mean()
    for _ in range(_ROUNDS):
        fitted = basis @ (basis.T @ scores)
        spread = np.sqrt(((scores - fitted) ** 2).sum() / (len(values) - basis.shape[1]))
        counts, edges = np.histogram(fitted / spread, _GRID)
        grid = np.linspace(edges[0] - 6, edges[-1] + 6, _GRID)
        centres = ((edges[1:] + edges[:-1]) / 2)[counts > 0]
        mixture = ndtr(grid[:, None] - centres) @ counts[counts > 0] / len(values)
        scores = np.interp(typical, mixture, grid)
    return np.interp(levels, mixture, grid)
