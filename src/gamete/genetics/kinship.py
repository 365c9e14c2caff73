"""Kinship from genotype probabilities: the chance that an allele from each of two is the same."""

import numpy as np

from gamete.genetics.cross import Cross
from gamete.genetics.designs import AA, AB, AC, AD, BB, BC, BD

# By the number of alleles: the genotypes that have each one first, and those that have it second.
_CARRIERS = {
    2: ((AA | AB, BB), (AA, AB | BB)),
    4: ((AC | AD, BC | BD, 0, 0), (0, 0, AC | BC, AD | BD)),
}


def allele_sharing(cross: Cross, is_x: bool, probabilities: np.ndarray) -> np.ndarray:
    """[individual, individual] in float64, summed over `probabilities[site, state, individual]`.

    Add up the chromosomes and divide by their sites for R/qtl2's `calc_kinship`.
    """
    shares = _allele_shares(cross, is_x)
    alleles = len(shares)
    # The shares sum to one, so contrasts among them hold the rest in one column fewer.
    contrasts = np.linalg.qr(np.ones((alleles, 1)), mode="complete").Q[:, 1:]
    codes = np.einsum("ac,asi->csi", contrasts, shares)
    columns = np.einsum("csi,psi->pci", codes, probabilities).reshape(-1, len(cross))
    sharing = columns.T @ columns
    sharing += len(probabilities) / alleles
    return sharing


def unseen_sharing(cross: Cross, is_x: bool, probabilities: np.ndarray) -> np.ndarray:
    """What the diagonal of `allele_sharing` lacks, as an uncertain genotype still equals itself."""
    shares = _allele_shares(cross, is_x)
    expected = np.einsum("asi,psi->pai", shares, probabilities)
    return np.einsum("asi,si->i", shares**2, probabilities.sum(axis=0)) - (expected**2).sum(
        axis=(0, 1)
    )


def _allele_shares(cross: Cross, is_x: bool) -> np.ndarray:
    """[allele, state, individual]. A male's one X is all of his."""
    inheritance = cross.inheritance(is_x=is_x)
    carriers = np.array(_CARRIERS[len(cross.alleles)])
    first, second = (carriers[:, :, None, None] & inheritance.genotypes) > 0
    male = np.array([group.hemizygous for group in inheritance.groups])[inheritance.membership]
    return np.where(male, first, 0.5 * first + 0.5 * second)
