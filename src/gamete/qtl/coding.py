"""What each QTL effect means: the number that it is multiplied by, for each genotype."""

from typing import NamedTuple

import numpy as np

from gamete.genetics.cross import Cross
from gamete.genetics.designs import AB, BB, Inheritance


class Coding(NamedTuple):
    """The effects of a QTL on one kind of chromosome. Those that can interact come first."""

    names: tuple[str, ...]
    values: np.ndarray  # [effect, state, individual], centred within each sex and direction
    covariance: np.ndarray  # [effect, effect]: of the values, over genotypes and individuals
    n_interacting: int
    meioses: np.ndarray  # how many each effect depends on, which sets its decay with distance


def code_effects(inheritance: Inheritance, observed: np.ndarray) -> Coding:
    """Only effects that the `observed` individuals can tell apart are included."""
    genotypes, start = inheritance.genotypes, np.array(inheritance.chain.start)
    male = np.array([group.hemizygous for group in inheritance.groups])[inheritance.membership]
    effects = {"additive": (genotypes == AB) + np.where(male, 1.0, 2.0) * (genotypes == BB)}
    if len(np.unique(genotypes[:, observed & ~male])) == 3:
        effects["dominance"] = 1.0 * (genotypes == AB)
    n_interacting = len(effects)
    if 0 < male[observed].mean() < 1:
        effects["sex_difference"] = effects["additive"] * (male - 0.5)

    values = np.array(list(effects.values()))
    values -= (start @ values)[:, None]
    seen = values[:, :, observed]
    covariance = np.einsum("s,asi,bsi->ab", start, seen, seen) / observed.sum()
    meioses = np.array([1 + (name == "dominance" and len(start) > 2) for name in effects])
    return Coding(tuple(effects), values, covariance, n_interacting, meioses)


def describe_effects(cross: Cross) -> str:
    """The effects' definitions, in this cross's own genotype names."""
    first, *_, last = (cross.genotype_name(genotype) for genotype in cross.design.genotypes)
    if cross.design.name == "bc":
        meaning = f"additive = {last} - {first}"
    else:
        meaning = f"additive = ({last} - {first}) / 2"
    if cross.design.name == "f2":
        meaning += f", dominance = {cross.genotype_name(AB)} - ({first} + {last}) / 2"
    return f"Effects are of replacing allele {cross.alleles[0]} by {cross.alleles[1]}: {meaning}."
