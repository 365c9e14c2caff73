"""Mapping a trait that is far from normal by its ranks, in its own units.

Latent genotypes and interactions can reproduce any shape of distribution, so under a normal model
skew and outliers turn into QTL that are not there.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import ndtri, softmax

from gamete.qtl.censoring import expected_beyond, rank_levels, sides
from gamete.qtl.model import TraitModel
from gamete.qtl.responses import Response

# A bend is 1 - r^2 of values and scores. Normal data pass 6 / n about once in 2,000 times.
_LEAST_BEND, _CHANCE_BEND = 0.03, 6.0
_MAJOR_SHARE = 0.5  # of the variance
_LEAST_SLOPE = 0.7  # of the trait on what the markers predict
_MIDDLE = (0.05, 0.95)
_ROUNDS = 20


def straighten(model: TraitModel) -> Response | None:
    """The response with normal residuals from its covariates, or None if its own will do."""
    response, trait = model.response, model.trait
    side, residuals = sides(response.category), model.standard.values * model.standard.scale
    exact = side == 0
    if response.levels or 2 * np.unique_counts(trait.values[exact]).counts.max() > exact.sum():
        return None  # mostly ties, which no scale makes normal
    bend = _bend(residuals[exact], ndtri(rank_levels(residuals, side))[exact])
    limit = max(_LEAST_BEND, _CHANCE_BEND / exact.sum())
    if bend < limit or any(_explain_shape(model, sites, limit) for sites in _suspects(model)):
        return None

    # The outliers misled least squares, so the covariates are fitted again to the scores.
    covariates = np.linalg.qr(trait.design)[0][:, 1:]
    for _ in range(_ROUNDS if covariates.size else 0):
        scores, line = _scores(residuals, side)
        residuals = residuals - covariates @ (covariates.T @ line(expected_beyond(scores, side)))
    scores, line = _scores(residuals, side)
    note = (
        f"{trait.name} is far from normal (a straight line misses {bend:.0%} of its normal "
        "quantile plot), which latent QTL would soak up. It is therefore mapped by its ranks, "
        "rescaled to match its middle 90%: effects are those on a typical individual. "
        "--keep-scale maps the values as they are."
    )
    values = trait.values - residuals + line(scores)
    trait = replace(trait, values=values, notes=(*trait.notes, note))
    return replace(response, trait=trait, straightened=True)


def _bend(values: np.ndarray, scores: np.ndarray, weights: np.ndarray | None = None) -> float:
    moments = np.cov(values, scores, aweights=weights)
    return 1 - moments[0, 1] ** 2 / (moments[0, 0] * moments[1, 1])


def _scores(values: np.ndarray, side: np.ndarray) -> tuple[np.ndarray, np.polynomial.Polynomial]:
    """Normal scores, and the line from them to the middle of the exact values."""
    scores, exact = ndtri(rank_levels(values, side)), side == 0
    low, high = np.quantile(values[exact], _MIDDLE, method="nearest")
    middle = exact & (low <= values) & (values <= high)
    return scores, np.polynomial.Polynomial.fit(scores[middle], values[middle], 1)


def _suspects(model: TraitModel) -> Iterator[np.ndarray]:
    """Up to two unlinked sites that might be major genes: by main effects, then as a pair."""
    coarse, chromosome = model.coarse, model.sites.genome.chromosome
    _, firsts = np.unique(chromosome[coarse.obvious], return_index=True)
    yield coarse.obvious[np.sort(firsts)[:2]]
    additive, on = coarse.columns[0], chromosome[coarse.anchors]
    scores = abs((additive * coarse.residual) @ additive.T) * (on != on[:, None])
    if scores.any():
        yield coarse.anchors[list(np.unravel_index(scores.argmax(), scores.shape))]


def _explain_shape(model: TraitModel, sites: np.ndarray, limit: float) -> bool:
    """Whether these sites' joint genotype, fitted by EM, leaves small and normal residuals."""
    values, exact = model.standard.completed, sides(model.response.category) == 0
    prior = np.ones((1, len(values)))
    for site in sites:
        own = model.sites.genome.probabilities[site][:, np.flatnonzero(model.trait.observed)]
        prior = (prior[:, None] * own).reshape(-1, len(values))
    weights = prior
    for _ in range(_ROUNDS):
        means = weights @ values / weights.sum(axis=1)
        gaps = values - means[:, None]
        variance = max((weights * gaps**2).sum() / len(values), 1e-12)
        weights = softmax(np.log(prior) - gaps**2 / (2 * variance), axis=0) + 1e-300
    # An outlier can have a genotype to itself, by calling the others who have it mistyped.
    predicted = means @ prior - (means @ prior).mean()
    borne_out = predicted @ values > _LEAST_SLOPE * (predicted @ predicted)
    if not borne_out or variance > (1 - _MAJOR_SHARE) * values.var():
        return False
    order = np.argsort(gaps[:, exact], axis=None)
    gaps, weights = gaps[:, exact].ravel()[order], weights[:, exact].ravel()[order]
    levels = (weights.cumsum() - weights / 2 + 0.25) / (weights.sum() + 0.5)
    return variance <= 1e-12 or _bend(gaps, ndtri(levels), weights) < limit
