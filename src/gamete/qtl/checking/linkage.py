"""Where in the genome a marker's calls fit."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gamete.genetics.cross import Chromosome, Cross
from gamete.genetics.hmm import MarkerModel, genotype_posterior
from gamete.genetics.maps import fixed_grid
from gamete.qtl.checking.likelihood import call_codes, stretched, unlinked_emissions

_BEYOND_ENDS = np.array([2.0, 5, 10, 15, 20, 30, 40])  # cM
_MOST_SITES, _NEARBY = 200, 6


class Sites(NamedTuple):
    chromosome: Chromosome
    positions: np.ndarray
    probabilities: np.ndarray  # [site, state, individual]


def lay_sites(
    cross: Cross,
    chromosome: Chromosome,
    model: MarkerModel,
    step: float,
    stretch: float,
    suspects: Sequence[int] = (),
) -> Sites:
    """A grid that runs past both ends, and is as fine as the markers around each suspect."""
    markers = chromosome.positions
    grid = np.union1d(markers, fixed_grid(markers, step))
    wanted = [grid[:: math.ceil(len(grid) / _MOST_SITES)]]
    wanted += [markers[0] - _BEYOND_ENDS / stretch, markers[-1] + _BEYOND_ENDS / stretch]
    for index in suspects:
        near = markers[max(index - _NEARBY, 0) : index + _NEARBY + 1]
        wanted += [near, (near[1:] + near[:-1]) / 2]
    positions = np.unique(np.concatenate(wanted))
    scaled = stretched(chromosome, stretch)
    posterior = genotype_posterior(cross, scaled, model, np.empty(0), positions * stretch)
    return Sites(chromosome, positions, posterior.probabilities.astype(np.float32))


def linkage_ratios(cross: Cross, model: MarkerModel, calls: np.ndarray, sites: Sites) -> np.ndarray:
    """[site, individual]: the ratio of a call's probability there to that of an unlinked one."""
    inheritance = cross.inheritance(is_x=sites.chromosome.is_x)
    ratios = model.emissions(inheritance) / unlinked_emissions(inheritance, model)
    weights = ratios[:, call_codes(inheritance, calls)].astype(np.float32)
    return np.einsum("psi,si->pi", sites.probabilities, weights)


def linkage_curves(
    cross: Cross, model: MarkerModel, calls: np.ndarray, genome: Sequence[Sites]
) -> list[np.ndarray]:
    """On each chromosome, the log likelihood ratio for linkage at each site."""
    ratios = (linkage_ratios(cross, model, calls, sites) for sites in genome)
    return [np.log(ratio).sum(axis=1, dtype=float) for ratio in ratios]


def slot(chromosome: Chromosome, index: int, reach: int = 1) -> tuple[float, float]:
    """From the typed marker so many before to that so many after, or without end."""
    typed = np.flatnonzero(chromosome.calls.any(axis=1))
    before, after = (
        chromosome.positions[side] for side in (typed[typed < index], typed[typed > index])
    )
    low = before[-reach] if len(before) >= reach else -np.inf
    return low, after[reach - 1] if len(after) >= reach else np.inf
