"""The sites of a two-locus scan, and the joint genotype probabilities of two of them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from gamete.core.errors import InputError
from gamete.genetics.cross import Chromosome, Cross
from gamete.genetics.hmm import MarkerModel, genotype_posterior
from gamete.genetics.maps import fixed_grid
from gamete.qtl.scan.design import Design

_MOST_SITES, _MOST_ON_ONE = 10_000, 1001
_MOST_GIGABYTES = 8
_INDEPENDENT = 1e-8


@dataclass(frozen=True, eq=False)
class Track:
    """One chromosome, on which the genotypes are a Markov chain given the markers."""

    chromosome: Chromosome
    positions: np.ndarray
    probabilities: np.ndarray  # [site, state, individual]
    links: np.ndarray  # [site, state there, state at the next site, individual]

    def of(self, design: Design) -> "Track":
        return replace(
            self, probabilities=design.take(self.probabilities), links=design.take(self.links)
        )

    def close_pairs(self) -> Iterator[tuple[int, np.ndarray]]:
        """Each lag with its joint[site, state, state lag sites on, individual].

        It ends at the lag where the markers in between leave all pairs independent.
        """
        joint = self.probabilities[:-1, :, None] * self.links
        for lag in range(1, len(self.positions)):
            product = self.probabilities[:-lag, :, None] * self.probabilities[lag:, None]
            if np.abs(joint - product).max() < _INDEPENDENT:
                return
            yield lag, joint
            joint = np.einsum("pabi,pbci->paci", joint[:-1], self.links[lag:])

    def joint(self, site: int, later: int) -> np.ndarray:
        """[state at the one site, state at the other, individual]"""
        joint = self.probabilities[site, :, None] * self.links[site]
        for link in self.links[site + 1 : later]:
            joint = np.einsum("abi,bci->aci", joint, link)
        return joint


def plan_tracks(cross: Cross, step: float) -> list[tuple[Chromosome, np.ndarray, np.ndarray]]:
    """Markers and other positions: every `step` cM from the first marker, or else the markers."""
    plans = [
        (c, np.arange(len(c.markers) * (step == 0)), _even_grid(c.positions, step))
        for c in sorted(cross.chromosomes, key=lambda c: c.is_x)
    ]
    counts = [len(markers) + len(extra) for _, markers, extra in plans]
    gigabytes = 8 * sum(counts) * len(cross.design.genotypes) ** 2 * len(cross) / 1e9
    if sum(counts) > _MOST_SITES or max(counts) > _MOST_ON_ONE or gigabytes > _MOST_GIGABYTES:
        raise InputError(
            f"--pairs takes up to {_MOST_SITES:,} positions, {_MOST_ON_ONE:,} on a chromosome and "
            f"{_MOST_GIGABYTES} GB; here they are {sum(counts):,}, {max(counts):,} and "
            f"{gigabytes:.1f}. Give a larger --step."
        )
    if sum(counts) < 2:
        raise InputError("--pairs needs two positions, and there is one. Give a smaller --step.")
    return plans


def _even_grid(markers: np.ndarray, step: float) -> np.ndarray:
    if step == 0:
        return np.empty(0)
    return np.append(markers[0], fixed_grid(markers[[0, -1]] + [0, 1e-9], step))


def build_track(
    cross: Cross, model: MarkerModel, plan: tuple[Chromosome, np.ndarray, np.ndarray]
) -> Track:
    posterior = genotype_posterior(cross, plan[0], model, *plan[1:])
    return Track(plan[0], posterior.positions, posterior.probabilities, posterior.links)
