"""What the checks read off the HMM's posterior: likelihoods, their ratios and crossovers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gamete.genetics.cross import Chromosome, Cross
from gamete.genetics.designs import MISSING, Inheritance
from gamete.genetics.hmm import MarkerModel, genotype_posterior

CALLS = 16  # a call is a set of up to four genotypes
_BLOCK = 150_000  # calls at a time, which bounds memory whatever the chromosome


class Block(NamedTuple):
    """The posterior at every marker of a chromosome, for a run of individuals."""

    individuals: slice
    codes: np.ndarray  # [marker, individual], indexing the last axis of an emission table
    probabilities: np.ndarray  # [marker, state, individual]
    links: np.ndarray  # [interval, from, to, individual]

    def expect(self, table: np.ndarray) -> np.ndarray:
        """The posterior mean of `table[state, code]`, as [marker, individual].

        For a ratio of two emission tables this is exactly the likelihood ratio for changing
        that one call's model.
        """
        return np.einsum("msi,smi->mi", self.probabilities, table.take(self.codes, axis=1))

    def transition_counts(self) -> np.ndarray:
        """[interval, from, to], summed over individuals."""
        return np.einsum("msi,msti->mst", self.probabilities[:-1], self.links)


def typed_individuals(cross: Cross) -> np.ndarray:
    """Those with any call."""
    return np.flatnonzero(np.any([c.calls.any(axis=0) for c in cross.chromosomes], axis=0))


def select(cross: Cross, individuals: np.ndarray | slice) -> Cross:
    """These individuals, which may repeat."""
    return replace(
        cross,
        chromosomes=tuple(replace(c, calls=c.calls[:, individuals]) for c in cross.chromosomes),
        phenotypes=cross.phenotypes.iloc[individuals],
        male=None if cross.male is None else cross.male[individuals],
        reverse=None if cross.reverse is None else cross.reverse[individuals],
    )


def keep_markers(chromosome: Chromosome, indices: np.ndarray) -> Chromosome:
    names = tuple(chromosome.markers[index] for index in indices.tolist())
    positions, calls = chromosome.positions[indices], chromosome.calls[indices]
    return Chromosome(chromosome.name, names, positions, calls, chromosome.is_x)


def blanked(chromosome: Chromosome, indices: Sequence[int] | np.ndarray) -> Chromosome:
    calls = chromosome.calls.copy()
    calls[indices] = MISSING
    return replace(chromosome, calls=calls)


def without_markers(cross: Cross, markers: dict[str, list[int]]) -> Cross:
    """With no calls at these markers of these chromosomes."""
    kept = (blanked(c, markers[c.name]) if c.name in markers else c for c in cross.chromosomes)
    return replace(cross, chromosomes=tuple(kept))


def stretched(chromosome: Chromosome, factor: float) -> Chromosome:
    return replace(chromosome, positions=chromosome.positions * factor)


def call_codes(inheritance: Inheritance, calls: np.ndarray) -> np.ndarray:
    return calls + (inheritance.membership * CALLS).astype(np.uint8)


def allowed_states(inheritance: Inheritance) -> np.ndarray:
    """[state, code]: whether the call allows the state. A missing call allows none."""
    genotypes = np.array([group.genotypes for group in inheritance.groups]).T
    return (genotypes[:, :, None] & np.arange(CALLS) > 0).reshape(len(genotypes), -1)


def crossovers_between(inheritance: Inheritance) -> np.ndarray:
    """[from, to]: the fewest crossovers, which is the power of r in the transition."""
    rare = 1e-9
    return np.rint(np.log(inheritance.chain.transitions(np.array([rare]))[0]) / np.log(rare))


def blocks(cross: Cross, chromosome: Chromosome, model: MarkerModel) -> Iterator[Block]:
    markers = np.arange(len(chromosome.markers))
    width = max(_BLOCK // len(markers), 32)
    alone = replace(cross, chromosomes=(chromosome,))
    for first in range(0, len(cross), width):
        individuals = slice(first, first + width)
        part = select(alone, individuals) if width < len(cross) else alone
        (piece,) = part.chromosomes
        posterior = genotype_posterior(part, piece, model, markers, np.empty(0))
        codes = call_codes(part.inheritance(is_x=piece.is_x), piece.calls).astype(np.intp)
        yield Block(individuals, codes, posterior.probabilities, posterior.links)


def log_likelihoods(cross: Cross, chromosome: Chromosome, model: MarkerModel) -> np.ndarray:
    """Of each individual's calls: P(path, calls) / P(path | calls), for a path held in state 0."""
    inheritance = cross.inheritance(is_x=chromosome.is_x)
    stays = model.transitions(inheritance, np.diff(chromosome.positions))[:, 0, 0]
    path = np.log(inheritance.chain.start[0]) + np.log(stays).sum()
    emitted = np.log(model.emissions(inheritance)[0])
    parts = [
        emitted.take(block.codes).sum(axis=0)
        - np.log(block.probabilities[0, 0])
        - np.log(block.links[:, 0, 0]).sum(axis=0)
        for block in blocks(cross, chromosome, model)
    ]
    return path + np.concatenate(parts)


def unlinked_emissions(inheritance: Inheritance, model: MarkerModel) -> np.ndarray:
    """P(call) at a marker that has nothing to do with its neighbours, by code."""
    return np.array(inheritance.chain.start) @ model.emissions(inheritance)
