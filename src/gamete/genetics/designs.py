"""Cross designs: which genotypes a chromosome can have, and how they change along it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

# A call is the set of genotypes that it allows, one bit each: "not BB" is AA | AB. A male's X is
# AA or BB. A is the first allele of the cross, and the recurrent parent's in a backcross.
MISSING, AA, AB, BB = 0, 1, 2, 4


class MarkovChain(NamedTuple):
    """`start[state]`, and `transitions(r)[interval, from, to]` for recombination fractions r."""

    start: tuple[float, ...]
    transitions: Callable[[np.ndarray], np.ndarray]


class Group(NamedTuple):
    """Individuals for whom the chain's states mean the same genotypes."""

    name: str
    genotypes: tuple[int, ...]
    hemizygous: bool = False


def _two_states(leave_first: np.ndarray, leave_second: np.ndarray) -> np.ndarray:
    rows = [[1 - leave_first, leave_first], [leave_second, 1 - leave_second]]
    return np.moveaxis(np.array(rows), -1, 0)


def _symmetric(switch: Callable[[np.ndarray], np.ndarray]) -> MarkovChain:
    return MarkovChain((0.5, 0.5), lambda r: _two_states(switch(r), switch(r)))


def _two_meioses(r: np.ndarray) -> np.ndarray:
    s = 1 - r
    rows = [[s * s, 2 * r * s, r * r], [r * s, s * s + r * r, r * s], [r * r, 2 * r * s, s * s]]
    return np.moveaxis(np.array(rows), -1, 0)


_ONE_MEIOSIS = _symmetric(lambda r: r)
_INTERCROSS = MarkovChain((0.25, 0.5, 0.25), _two_meioses)
# Inbred lines: Haldane and Waddington (1931). State 0 of the directed X is the founding mother's.
_SELFING = _symmetric(lambda r: 2 * r / (1 + 2 * r))
_SIB_MATING = _symmetric(lambda r: 4 * r / (1 + 6 * r))
_SIB_MATING_X = _symmetric(lambda r: 8 / 3 * r / (1 + 4 * r))
_SIB_MATING_DIRECTED_X = MarkovChain(
    (2 / 3, 1 / 3), lambda r: _two_states(2 * r / (1 + 4 * r), 4 * r / (1 + 4 * r))
)


@dataclass(frozen=True)
class Design:
    name: str
    title: str
    genotypes: tuple[int, ...]
    autosome: MarkovChain
    x_chromosome: MarkovChain
    x_needs_sex: bool = False


DESIGNS = {
    design.name: design
    for design in (
        Design("bc", "backcross", (AA, AB), _ONE_MEIOSIS, _ONE_MEIOSIS, x_needs_sex=True),
        Design("f2", "F2 intercross", (AA, AB, BB), _INTERCROSS, _ONE_MEIOSIS, x_needs_sex=True),
        Design("ril-self", "inbred lines by selfing", (AA, BB), _SELFING, _SELFING),
        Design("ril-sib", "inbred lines by sib mating", (AA, BB), _SIB_MATING, _SIB_MATING_X),
        Design("dh", "doubled haploids", (AA, BB), _ONE_MEIOSIS, _ONE_MEIOSIS),
    )
}


class Inheritance(NamedTuple):
    """How one kind of chromosome segregates. `membership[individual]` indexes `groups`."""

    chain: MarkovChain
    groups: tuple[Group, ...]
    membership: np.ndarray

    @property
    def genotypes(self) -> np.ndarray:
        """The genotype that each state stands for: [state, individual]."""
        return np.array([group.genotypes for group in self.groups], np.uint8)[self.membership].T


def autosome_inheritance(design: Design, size: int) -> Inheritance:
    return Inheritance(design.autosome, (Group("all", design.genotypes),), np.zeros(size, np.intp))


def x_inheritance(
    design: Design, size: int, male: np.ndarray | None, reverse: np.ndarray | None
) -> Inheritance:
    """The X by sex and direction. `reverse` is R/qtl's pgm: the founding mother was B."""
    forward = np.ones(size, bool) if reverse is None else ~reverse
    if design.x_needs_sex:
        if male is None:
            raise ValueError(f"The X chromosome of a {design.title} needs each individual's sex.")
        groups = (
            Group("female", (AA, AB)),
            Group("reverse female", (BB, AB)),
            Group("male", (AA, BB), hemizygous=True),
        )
        membership = np.where(male, 2, np.where(forward | (design.name == "bc"), 0, 1))
        return Inheritance(design.x_chromosome, groups, membership)
    if design.name == "ril-sib" and reverse is not None:
        directions = (Group("forward", (AA, BB)), Group("reverse", (BB, AA)))
        return Inheritance(_SIB_MATING_DIRECTED_X, directions, reverse.astype(np.intp))
    return autosome_inheritance(design, size)._replace(chain=design.x_chromosome)
