"""The hidden Markov model of genotypes along a chromosome, for every design.

Given its marker calls, an individual's genotypes are still a Markov chain. One backward pass finds
that chain's transitions between chosen sites, and one forward pass its marginals.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gamete.core.errors import choose, require_range
from gamete.genetics.cross import Chromosome, Cross
from gamete.genetics.designs import Inheritance
from gamete.genetics.maps import MAP_FUNCTIONS, fixed_grid
from gamete.genetics.recursions import condition

_CALLS = 16  # the sets of up to four genotypes
# Floors that leave conflicting calls at one position possible.
_LEAST_RECOMBINATION = 1e-14
_LEAST_ERROR = 1e-50


@dataclass(frozen=True)
class MarkerModel:
    """How calls relate to true genotypes, and cM to recombination."""

    error_prob: float = 1e-4
    map_function: str = "haldane"

    def __post_init__(self) -> None:
        require_range("--error-prob", self.error_prob, 0, 0.4)
        name = choose("--map-function", self.map_function, MAP_FUNCTIONS)
        object.__setattr__(self, "map_function", name)

    def transitions(
        self,
        inheritance: Inheritance,
        distances: np.ndarray,
        male_distances: np.ndarray | None = None,
    ) -> np.ndarray:
        chain, fractions = inheritance.chain, self._fractions(distances)
        if male_distances is None or chain.by_parent is None:
            return np.ascontiguousarray(chain.transitions(fractions))
        return np.ascontiguousarray(chain.by_parent(fractions, self._fractions(male_distances)))

    def _fractions(self, distances: np.ndarray) -> np.ndarray:
        return np.maximum(MAP_FUNCTIONS[self.map_function](distances), _LEAST_RECOMBINATION)

    def emissions(self, inheritance: Inheritance) -> np.ndarray:
        """P(call | state) as [state, group * 16 + call]. A wrong call is any other genotype."""
        error = max(self.error_prob, _LEAST_ERROR)
        genotypes = np.array([group.genotypes for group in inheritance.groups]).T
        allowed = (genotypes[:, :, None] & np.arange(_CALLS)) > 0
        nameable = np.array([[sum(g.genotypes) | g.miscalls] for g in inheritance.groups])
        width = np.bitwise_count(nameable & np.arange(_CALLS)).astype(int)
        wrong = error / (np.bitwise_count(nameable) - 1)
        table = np.where(allowed, 1 - error + (width - 1) * wrong, width * wrong)
        return np.where(width == 0, 1.0, table).reshape(len(genotypes), -1)


class GenotypePosterior(NamedTuple):
    """The genotypes at some sites of a chromosome, given all its markers."""

    positions: np.ndarray
    marker: np.ndarray  # each site's marker index, or -1 between markers
    probabilities: np.ndarray  # [site, state, individual]
    links: np.ndarray  # [site, state there, state at the next site, individual]


def genotype_posterior(
    cross: Cross,
    chromosome: Chromosome,
    model: MarkerModel,
    markers: np.ndarray,
    extra: np.ndarray,
) -> GenotypePosterior:
    """The posterior at the markers with these indices and at `extra` positions."""
    inheritance = cross.inheritance(is_x=chromosome.is_x)
    positions = np.concatenate([chromosome.positions, extra])
    order = np.argsort(positions, kind="stable")
    marker = np.where(order < len(chromosome.positions), order, -1)
    is_site = (marker < 0) | np.isin(marker, markers)
    male_distances = None
    if (male := chromosome.male_positions) is not None:
        male_distances = np.diff(np.r_[male, np.interp(extra, chromosome.positions, male)][order])

    sites, states, size = int(is_site.sum()), len(inheritance.chain.start), len(cross)
    probabilities = np.empty((sites, states, size))
    links = np.empty((sites - 1, states, states, size))
    condition(
        np.require(chromosome.calls, np.uint8, ["C", "W"]),
        (inheritance.membership * _CALLS).astype(np.uint8),
        marker,
        is_site,
        np.array(inheritance.chain.start),
        model.transitions(inheritance, np.diff(positions[order]), male_distances),
        model.emissions(inheritance),
        np.empty((2, states, states, size)),
        np.empty((2, size)),
        probabilities,
        links,
    )
    return GenotypePosterior(positions[order][is_site], marker[is_site], probabilities, links)


def grid_posterior(
    cross: Cross, chromosome: Chromosome, model: MarkerModel, step: float
) -> GenotypePosterior:
    """The posterior at every marker and every `step` cM."""
    markers = np.arange(len(chromosome.markers))
    extra = fixed_grid(chromosome.positions, step)
    return genotype_posterior(cross, chromosome, model, markers, extra)
