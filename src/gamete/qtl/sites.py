"""The sites where a QTL may be, and the genotype tables that the sampler reads there."""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from gamete.core.errors import InputError
from gamete.genetics.cross import Chromosome, Cross
from gamete.genetics.hmm import GenotypePosterior, MarkerModel, genotype_posterior
from gamete.genetics.maps import divide
from gamete.qtl.coding import Coding
from gamete.qtl.sampler.linkage import FLOOR, join_links
from gamete.qtl.sampler.state import Genome, padded

_MOST_GIGABYTES = 16


@dataclass(frozen=True, eq=False)
class Sites:
    """Each site stands for its cell, from `lower` to `upper`."""

    cross: Cross
    marker_model: MarkerModel
    genome: Genome
    position: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    length: np.ndarray
    first: np.ndarray  # each chromosome's first site, then the number of sites
    of_marker: dict[str, int]  # for the markers that are sites, in their order

    def expected_codes(self, site: int, coding: Coding) -> np.ndarray:
        """[effect, individual], given the markers."""
        _, states, size = coding.values.shape
        return (coding.values * self.genome.probabilities[site, :states, :size]).sum(axis=1)

    def chromosome_of(self, site: int) -> Chromosome:
        return self.cross.chromosomes[self.genome.chromosome[site]]


def build_sites(
    cross: Cross,
    model: MarkerModel,
    step: float,
    required: Collection[str] = (),
    jobs: int = 1,
    *,
    linked: bool = True,
) -> Sites:
    """Sites at most `step` cM apart, with one on each `required` marker.

    The links between sites take most of the memory, and only the sampler needs them.
    """
    plans = [
        divide(c.positions, step, [i for i, name in enumerate(c.markers) if name in required])
        for c in cross.chromosomes
    ]
    counts = np.array([len(cells.edges) - 1 for cells in plans])
    first = np.concatenate([[0], np.cumsum(counts)])
    level_start = np.cumsum([0, *((first[-1] - 1) >> np.arange(int(counts.max()).bit_length()))])
    probabilities, links = _allocate(cross, int(first[-1]), int(level_start[-1]) * linked)

    def tabulate(index: int) -> tuple[np.ndarray, np.ndarray]:
        posterior = genotype_posterior(cross, cross.chromosomes[index], model, *plans[index][:2])
        start, (count, states, size) = int(first[index]), posterior.probabilities.shape
        here = probabilities[start : start + count, :, :size]
        np.maximum(posterior.probabilities, FLOOR, out=here[:, :states])
        here[:, states:] = FLOOR  # the states that the X lacks
        if linked:
            _store_links(posterior, start, here[0], links)
        return posterior.positions, posterior.marker

    with ThreadPoolExecutor(jobs) as pool:
        positions, markers = zip(*pool.map(tabulate, range(len(plans))), strict=True)
    length = np.concatenate([cells.lengths for cells in plans])
    genome = Genome(
        probabilities,
        links,
        level_start,
        _find_reach(links, level_start) if linked else np.empty(0, int),
        np.repeat(np.arange(len(plans)), counts),
        np.repeat([int(chromosome.is_x) for chromosome in cross.chromosomes], counts),
        np.log(length / length.sum()),
    )
    of_marker = {
        chromosome.markers[marker]: int(start) + site
        for chromosome, indices, start in zip(cross.chromosomes, markers, first, strict=False)
        for site, marker in enumerate(indices.tolist())
        if marker >= 0
    }
    lower = np.concatenate([cells.edges[:-1] for cells in plans])
    upper = np.concatenate([cells.edges[1:] for cells in plans])
    position = np.concatenate(positions)
    return Sites(cross, model, genome, position, lower, upper, length, first, of_marker)


def _allocate(cross: Cross, sites: int, nodes: int) -> tuple[np.ndarray, np.ndarray]:
    states, size = len(cross.design.genotypes), padded(len(cross))
    gigabytes = 4 * size * states * (sites + nodes * states) / 1e9
    if gigabytes > _MOST_GIGABYTES:
        raise InputError(
            f"{len(cross):,} individuals at {sites:,} positions need {gigabytes:,.0f} GB, and the "
            f"limit is {_MOST_GIGABYTES} GB. Give a larger --step."
        )
    probabilities = np.empty((sites, states, size), np.float32)
    links = np.empty((nodes, states, states, size), np.float32)
    probabilities[..., len(cross) :] = links[: sites - 1, ..., len(cross) :] = 1 / states
    return probabilities, links


def _store_links(
    posterior: GenotypePosterior, start: int, at_start: np.ndarray, links: np.ndarray
) -> None:
    count, states, size = posterior.probabilities.shape
    within = links[start : start + count - 1]
    np.maximum(posterior.links, FLOOR, out=within[:, :states, :states, :size])
    within[:, :, states:, :size] = FLOOR
    within[:, states:] = within[:, :1]
    if start > 0:
        links[start - 1, :, :, :size] = at_start


def _find_reach(links: np.ndarray, level_start: np.ndarray) -> np.ndarray:
    forgets = np.empty(len(links), bool)
    join_links(links, level_start, forgets)
    sites = level_start[1] + 1
    reach = np.full(sites, sites)
    for level in reversed(range(len(level_start) - 1)):
        nodes = np.flatnonzero(forgets[level_start[level] : level_start[level + 1]])
        reach[nodes << level] = (nodes + 1) << level
    return np.minimum.accumulate(reach[::-1])[::-1].copy()
