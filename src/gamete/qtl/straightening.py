"""Mapping a trait that is far from normal by its ranks, in its own units.

Latent genotypes and interactions can reproduce any shape of distribution, so under a normal model
skew and outliers turn into QTL that are not there.
"""

from dataclasses import replace

import numpy as np
from scipy.special import ndtr, ndtri

from gamete.qtl.responses import Response, rank_levels
from gamete.qtl.sampler.state import ABOVE, BELOW, EXACT

# Past this share of the variance, the shape is the QTL's own doing.
_MAJOR_GENES = 0.5
# A bend is 1 - r^2 of values and scores. Normal data pass 6 / n about once in 2,000 times.
_LEAST_BEND, _CHANCE_BEND = 0.03, 6.0
_MIDDLE = (0.05, 0.95)
_ROUNDS, _GRID = 10, 256


def straighten(response: Response, obvious_share: float) -> Response | None:
    """The response on the scale that makes it normal, or None if its own will do."""
    if response.levels or obvious_share > _MAJOR_GENES:
        return None
    trait, exact = response.trait, response.category == EXACT
    scores = _scores(response)
    values, matching = trait.values[exact], scores[exact]
    bend = 1 - np.corrcoef(values, matching)[0, 1] ** 2
    if bend < max(_LEAST_BEND, _CHANCE_BEND / len(values)):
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
