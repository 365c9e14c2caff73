"""Cross designs: which genotypes a chromosome can have, and how they change along it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

# A call is the set of genotypes that it allows, one bit each: "not BB" is AA | AB. A male's X is
# AA or BB. A is the first allele of the cross, and the recurrent parent's in a backcross.
MISSING, AA, AB, BB = 0, 1, 2, 4
# In a four-way cross the mother is AB and the father CD. A son's X is AD or BD, with D for his Y.
AC, BC, AD, BD = 1, 2, 4, 8


class MarkovChain(NamedTuple):
    """`start[state]`, and `transitions(r)[interval, from, to]` for recombination fractions r.

    `by_parent` takes the mother's fractions and the father's, if the states tell the two apart.
    """

    start: tuple[float, ...]
    transitions: Callable[[np.ndarray], np.ndarray]
    by_parent: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None


class Group(NamedTuple):
    """Individuals for whom the chain's states mean the same genotypes."""

    name: str
    genotypes: tuple[int, ...]
    hemizygous: bool = False
    miscalls: int = 0  # further genotypes that a wrong call can name


def _two_states(leave_first: np.ndarray, leave_second: np.ndarray) -> np.ndarray:
    rows = [[1 - leave_first, leave_first], [leave_second, 1 - leave_second]]
    return np.moveaxis(np.array(rows), -1, 0)


def _symmetric(switch: Callable[[np.ndarray], np.ndarray]) -> MarkovChain:
    return MarkovChain((0.5, 0.5), lambda r: _two_states(switch(r), switch(r)))


def _two_meioses(r: np.ndarray) -> np.ndarray:
    s = 1 - r
    rows = [[s * s, 2 * r * s, r * r], [r * s, s * s + r * r, r * s], [r * r, 2 * r * s, s * s]]
    return np.moveaxis(np.array(rows), -1, 0)


def _two_parents(mother: np.ndarray, father: np.ndarray) -> np.ndarray:
    maternal, paternal = _two_states(mother, mother), _two_states(father, father)
    return np.einsum("icd,iab->icadb", paternal, maternal).reshape(-1, 4, 4)


_ONE_MEIOSIS = _symmetric(lambda r: r)
_INTERCROSS = MarkovChain((0.25, 0.5, 0.25), _two_meioses)
_FOUR_WAY = MarkovChain((0.25,) * 4, lambda r: _two_parents(r, r), _two_parents)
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
    alleles: tuple[str, ...] = ("A", "B")  # their default names


DESIGNS = {
    design.name: design
    for design in (
        Design("bc", "backcross", (AA, AB), _ONE_MEIOSIS, _ONE_MEIOSIS, x_needs_sex=True),
        Design("f2", "F2 intercross", (AA, AB, BB), _INTERCROSS, _ONE_MEIOSIS, x_needs_sex=True),
        Design("ril-self", "inbred lines by selfing", (AA, BB), _SELFING, _SELFING),
        Design("ril-sib", "inbred lines by sib mating", (AA, BB), _SIB_MATING, _SIB_MATING_X),
        Design("dh", "doubled haploids", (AA, BB), _ONE_MEIOSIS, _ONE_MEIOSIS),
        Design(
            "four-way",
            "four-way cross",
            (AC, BC, AD, BD),
            _FOUR_WAY,
            _ONE_MEIOSIS,
            x_needs_sex=True,
            alleles=("A", "B", "C", "D"),
        ),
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
        if design.name == "four-way":
            # Only the mother's X recombines: the father gives his whole, or his Y.
            daughters = Group("female", (AC, BC), miscalls=AD | BD)
            sons = Group("male", (AD, BD), hemizygous=True, miscalls=AC | BC)
            return Inheritance(design.x_chromosome, (daughters, sons), male.astype(np.intp))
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
