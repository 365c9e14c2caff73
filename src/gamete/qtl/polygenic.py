"""The polygenic term: many small QTL, which make relatives resemble each other."""

from typing import NamedTuple

import numpy as np

from gamete.core.errors import InputError
from gamete.genetics.kinship import allele_sharing, unseen_sharing
from gamete.qtl.sites import Sites

_MOST_INDIVIDUALS = 10_000
_NEGLIGIBLE = 1e-6  # an eigenvalue, beside the largest


class Polygenic(NamedTuple):
    kinship: np.ndarray  # of everyone
    vectors: np.ndarray  # [axis, observed individual]
    values: np.ndarray


def polygenic_kinship(sites: Sites) -> np.ndarray:
    """Expected autosomal allele sharing, centred and scaled to a mean variance of 1."""
    cross, genome = sites.cross, sites.genome
    if len(cross) > _MOST_INDIVIDUALS:
        raise InputError(f"--kinship takes up to {_MOST_INDIVIDUALS:,} individuals. Leave it out.")
    kinship = np.zeros((len(cross), len(cross)))
    for chromosome, first, end in zip(
        cross.chromosomes, sites.first, sites.first[1:], strict=False
    ):
        if not chromosome.is_x:
            probabilities = genome.probabilities[first:end, :, : len(cross)].astype(float)
            weight = sites.length[first:end].mean()
            kinship += weight * allele_sharing(cross, False, probabilities)
            # Or the untyped would have no polygenic variance, and selective typing would mimic it.
            unseen = unseen_sharing(cross, False, probabilities)
            kinship[np.diag_indices(len(cross))] += weight * unseen
    total = kinship.trace()
    kinship -= kinship.mean(axis=0)
    kinship -= kinship.mean(axis=1, keepdims=True)
    if kinship.trace() <= _NEGLIGIBLE * total:
        raise InputError("--kinship needs autosomal genotypes that differ. Leave it out.")
    return kinship * (len(cross) / kinship.trace())


def decompose(kinship: np.ndarray, observed: np.ndarray) -> Polygenic:
    values, vectors = np.linalg.eigh(kinship[np.ix_(observed, observed)])
    kept = values > _NEGLIGIBLE * values[-1]
    return Polygenic(kinship, vectors[:, kept].T, values[kept])


def extend_to_unobserved(
    polygenic: Polygenic,
    observed: np.ndarray,
    values: np.ndarray,
    variances: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Draw [draw, unobserved individual], given each draw's values of the observed."""
    shared = polygenic.vectors @ polygenic.kinship[np.ix_(observed, ~observed)]
    weights = shared / polygenic.values[:, None]
    # Only each individual's own interval is reported, so their correlation is not needed.
    left = np.maximum(polygenic.kinship.diagonal()[~observed] - (shared * weights).sum(axis=0), 0)
    noise = rng.standard_normal((len(values), len(left))) * np.sqrt(np.outer(variances, left))
    return values @ (polygenic.vectors.T @ weights) + noise
