"""The positions of a scan. The autosomes and the X have their own null models and thresholds."""

from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any

import numpy as np

from gamete.core.errors import InputError
from gamete.genetics.cross import Chromosome, Cross
from gamete.genetics.hmm import MarkerModel, grid_posterior
from gamete.genetics.maps import fixed_grid

_MOST_GIGABYTES = 8
_LEAST_LENGTH = 10.0  # cM: even one marker stands for the stretch around it


@dataclass(frozen=True, eq=False)
class Span:
    """One chromosome's sites."""

    chromosome: Chromosome
    positions: np.ndarray
    marker: np.ndarray  # each site's marker index, or -1 between markers
    probabilities: np.ndarray  # [site, state, individual]


@dataclass(frozen=True, eq=False)
class Region:
    """All autosomes, or the X. The spans' probabilities are views of the region's."""

    is_x: bool
    spans: tuple[Span, ...]
    probabilities: np.ndarray
    groups: np.ndarray  # [individual]: the sex and direction, where the region's genotypes differ
    share: float  # of the genome's length

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle would send the views as copies."""
        places = [(span.chromosome, span.positions, span.marker) for span in self.spans]
        return _restore, (self.is_x, places, self.probabilities, self.groups, self.share)


def _restore(is_x: bool, places: list[Any], probabilities: np.ndarray, *rest: Any) -> Region:
    views = np.split(probabilities, np.cumsum([len(place[1]) for place in places])[:-1])
    spans = tuple(Span(c, x, m, view) for (c, x, m), view in zip(places, views, strict=True))
    return Region(is_x, spans, probabilities, *rest)


def build_regions(cross: Cross, model: MarkerModel, step: float, pool: Executor) -> list[Region]:
    counts = {c: len(c.markers) + len(fixed_grid(c.positions, step)) for c in cross.chromosomes}
    sites = sum(counts.values())
    gigabytes = 8 * sites * len(cross.design.genotypes) * len(cross) / 1e9
    if gigabytes > _MOST_GIGABYTES:
        raise InputError(
            f"{len(cross):,} individuals at {sites:,} positions need {gigabytes:,.0f} GB, and the "
            f"limit is {_MOST_GIGABYTES} GB. Give a larger --step, or thin the markers."
        )
    lengths = {c: max(float(np.ptp(c.positions)), _LEAST_LENGTH) for c in cross.chromosomes}

    def fill(chromosome: Chromosome, place: np.ndarray) -> Span:
        posterior = grid_posterior(cross, chromosome, model, step)
        place[:] = posterior.probabilities
        return Span(chromosome, posterior.positions, posterior.marker, place)

    regions = []
    for is_x in sorted({c.is_x for c in cross.chromosomes}):
        members = [c for c in cross.chromosomes if c.is_x == is_x]
        inheritance = cross.inheritance(is_x=is_x)
        ends = np.cumsum([counts[c] for c in members])
        probabilities = np.empty((ends[-1], len(inheritance.chain.start), len(cross)))
        spans = tuple(pool.map(fill, members, np.split(probabilities, ends[:-1])))
        share = sum(lengths[c] for c in members) / sum(lengths.values())
        regions.append(Region(is_x, spans, probabilities, inheritance.membership, share))
    return regions


def list_sites(regions: list[Region]) -> dict[str, np.ndarray]:
    """The `chr`, `pos` and `marker` of every site, and `pos_mb` if there is a physical map."""
    spans = [span for region in regions for span in region.spans]
    columns = {
        "chr": [np.full(len(s.positions), s.chromosome.name, object) for s in spans],
        "pos": [s.positions for s in spans],
        "marker": [np.array([*s.chromosome.markers, None], object)[s.marker] for s in spans],
    }
    if any(span.chromosome.megabases is not None for span in spans):
        columns["pos_mb"] = [s.chromosome.to_megabases(s.positions) for s in spans]
    return {name: np.concatenate(parts) for name, parts in columns.items()}
