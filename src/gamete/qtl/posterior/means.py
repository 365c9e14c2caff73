"""The model's mean for each genotype of a locus or a pair, and the individuals who have it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from gamete.qtl.model import TraitModel
from gamete.qtl.posterior.draws import QtlDraws
from gamete.qtl.posterior.loci import Locus
from gamete.qtl.posterior.net import net_rows
from gamete.qtl.posterior.pairs import Interaction
from gamete.qtl.posterior.summary import Posterior, label


def _groups(
    model: TraitModel, draws: QtlDraws, site: int
) -> Iterator[tuple[list[str], np.ndarray, np.ndarray]]:
    """For each sex and direction: its genotypes' names, their codes, and each draw's mean."""
    trait, cross, is_x = model.trait, model.sites.cross, model.sites.chromosome_of(site).is_x
    membership, names = cross.inheritance(is_x=is_x).membership, cross.state_names(is_x=is_x)
    coefficients = np.array([draws.coefficients[name].ravel() for name in trait.covariate_names])
    for group in np.unique(membership[trait.observed]):
        members = trait.observed & (membership == group)
        centre = trait.design[members[trait.observed]].mean(axis=0) @ coefficients
        codes = model.coding_at(site).values[:, :, members].mean(axis=2)
        yield names[:, group].tolist(), codes, centre


def _estimate(draws: np.ndarray) -> dict[str, float]:
    low, high = np.quantile(draws, [0.025, 0.975])
    return {"mean": draws.mean(), "q2.5": low, "q97.5": high}


def genotype_means(model: TraitModel, draws: QtlDraws, locus: Locus) -> Iterator[dict[str, Any]]:
    for names, codes, centre in _groups(model, draws, locus.site):
        for name, gaps in zip(names, (locus.rows.effects @ codes).T, strict=True):
            row = {"locus": label(locus.summary), "genotype": name}
            yield row | _estimate(centre[locus.rows.draw] + gaps)


def pair_means(
    model: TraitModel, posterior: Posterior, pair: Interaction
) -> Iterator[dict[str, Any]]:
    """On the X, for the first sex and direction. Nothing for a pair within one region."""
    if pair.regions[0] == pair.regions[1]:
        return
    groups = [next(_groups(model, posterior.draws, site)) for site in pair.sites]
    names, codes, centres = zip(*groups, strict=True)
    mains = []
    for region, code in zip(pair.regions, codes, strict=True):
        rows = net_rows(model, posterior.draws, region)
        mains.append(rows.effects[np.searchsorted(rows.draw, pair.rows.draw)] @ code)
    first, second = (
        code[:count] for code, count in zip(codes, pair.rows.effects.shape[1:], strict=True)
    )
    means = first.T @ pair.rows.effects @ second + mains[0][:, :, None] + mains[1][:, None, :]
    for one, other in np.ndindex(means.shape[1:]):
        row = {
            "pair": label(pair.summary),
            "genotype_a": names[0][one],
            "genotype_b": names[1][other],
        }
        yield row | _estimate(centres[1][pair.rows.draw] + means[:, one, other])


def likeliest_genotypes(model: TraitModel, locus: Locus) -> pd.DataFrame:
    """Of each observed individual, from its markers alone."""
    sites, observed = model.sites, np.flatnonzero(model.trait.observed)
    is_x = sites.chromosome_of(locus.site).is_x
    names, membership = (
        sites.cross.state_names(is_x=is_x),
        sites.cross.inheritance(is_x=is_x).membership,
    )
    chances = sites.genome.probabilities[locus.site][:, observed]
    return pd.DataFrame(
        {
            "locus": label(locus.summary),
            "id": sites.cross.phenotypes.index[observed],
            "genotype": names[chances.argmax(axis=0), membership[observed]],
            "probability": chances.max(axis=0).astype(float).round(4),
        }
    )
