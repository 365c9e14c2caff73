"""The null model of a scan, and the columns that a QTL adds to it."""

from dataclasses import dataclass

import numpy as np

from gamete.genetics.cross import Cross
from gamete.qtl.covariates import Covariates
from gamete.qtl.scan.algebra import span_basis
from gamete.qtl.scan.regions import Region


@dataclass(frozen=True, eq=False)
class Design:
    """For the individuals in `rows`. A QTL adds each state but the first times each modifier."""

    rows: np.ndarray
    groups: np.ndarray
    null: np.ndarray  # [column, individual], orthonormal, and spanning the modifiers
    modifiers: np.ndarray  # [column, individual], of order one: groups times interacting covariates

    def take(self, probabilities: np.ndarray) -> np.ndarray:
        """These individuals' part of an array over all."""
        whole = probabilities.shape[-1] == len(self.rows)
        return probabilities if whole else probabilities.take(self.rows, axis=-1)

    def expected(self, probabilities: np.ndarray) -> np.ndarray:
        """The QTL's expected columns [column, site, individual], given those of all individuals."""
        later = self.take(probabilities[:, 1:]).transpose(1, 0, 2)
        columns = np.multiply(later[:, None], self.modifiers[:, None], order="C")
        return columns.reshape(-1, *later.shape[1:])

    def codes(self, states: int) -> np.ndarray:
        """The QTL's columns in each state: [column, state, individual]."""
        codes = np.eye(states)[1:, None, :, None] * self.modifiers[:, None]
        return codes.reshape(-1, states, len(self.rows))


@dataclass(frozen=True, eq=False)
class Adjustments:
    """The covariates as [column, individual], NaN where unknown."""

    additive: np.ndarray
    interacting: np.ndarray

    def design(self, groups: np.ndarray, rows: np.ndarray) -> Design:
        """The null has all that the QTL multiplies: on the X, sex would else pass for a QTL."""
        factors = [np.ones(len(rows)), *_standardise(self.interacting[:, rows])]
        members = groups[rows] == np.unique(groups[rows])[:, None]
        modifiers = span_basis(np.concatenate([members * factor for factor in factors]))
        modifiers *= np.sqrt(len(rows))
        null = span_basis(np.concatenate([modifiers, _standardise(self.additive[:, rows])]))
        return Design(rows, groups[rows], null, modifiers)


def _standardise(columns: np.ndarray) -> np.ndarray:
    shifted = columns - columns[:, :1]
    shifted -= shifted.mean(axis=1, keepdims=True)
    largest = np.abs(shifted).max(axis=1, keepdims=True)
    return shifted / np.where(largest > 0, largest, 1)


def gather_covariates(cross: Cross, covariates: Covariates, regions: list[Region]) -> Adjustments:
    """A marker stands for its genotype probabilities, within each sex and direction on the X."""
    additive = list(covariates.columns.values())
    for region in regions if covariates.markers else ():
        members = region.groups == np.unique(region.groups)[:, None]
        for span in region.spans:
            for site in np.flatnonzero(span.marker >= 0):
                if span.chromosome.markers[span.marker[site]] in covariates.markers:
                    additive += [*members, *np.vstack(span.probabilities[site, 1:, None] * members)]
    interacting = [covariates.columns[name] for name in covariates.interacting]
    return Adjustments(*(np.reshape(x, (-1, len(cross))) for x in (additive, interacting)))
