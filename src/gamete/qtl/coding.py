"""What each QTL effect means: the number that it is multiplied by, for each genotype."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from gamete.genetics.cross import Cross
from gamete.genetics.designs import AB, AC, AD, BB, BC, BD


class Coding(NamedTuple):
    """The effects of a QTL on one kind of chromosome.

    Those that can interact with another QTL come first, and interactions with covariates last.
    """

    names: tuple[str, ...]
    values: np.ndarray  # [effect, state, individual], centred within each sex and direction
    covariance: np.ndarray  # [effect, effect]: of the values, over genotypes and individuals
    products: np.ndarray  # [effect, effect, effect]: the product of two, regressed on all
    units: np.ndarray  # each effect's natural size, beside the first one's
    meioses: np.ndarray  # how many each effect depends on, which sets its decay with distance
    n_interacting: int
    options: tuple[int, ...]  # where every QTL's effects end, and then each covariate's


def code_effects(
    cross: Cross,
    observed: np.ndarray,
    covariates: Mapping[str, np.ndarray] | None = None,
    *,
    is_x: bool,
) -> Coding:
    """Only effects that the `observed` individuals can tell apart are included."""
    inheritance = cross.inheritance(is_x=is_x)
    genotypes, start = inheritance.genotypes, np.array(inheritance.chain.start)
    male = np.array([group.hemizygous for group in inheritance.groups])[inheritance.membership]
    if cross.design.name == "four-way":
        main = _four_way(genotypes)
    else:
        main = {"additive": (genotypes == AB) + np.where(male, 1.0, 2.0) * (genotypes == BB)}
        if len(np.unique(genotypes[:, observed & ~male])) == 3:
            main["dominance"] = 1.0 * (genotypes == AB)

    # Each effect is a main one times something known of the individual.
    effects = [(name, name, np.ones(len(male)), 1.0) for name in main]
    if 0 < male[observed].mean() < 1:
        effects.append(("sex_difference", next(iter(main)), male - 0.5, 1.0))
    options = [len(effects)]
    for covariate, column in (covariates or {}).items():
        centred = np.where(observed, column - column[observed].mean(), 0)
        spread = centred[observed].std()
        if spread > 0 and not (covariate == "sex" and options[0] > len(main)):
            effects += [(f"{name} x {covariate}", name, centred, 1 / spread) for name in main]
        options.append(len(effects))

    names, bases, factors, units = zip(*effects, strict=True)
    values = np.array([main[base] * factor for base, factor in zip(bases, factors, strict=True)])
    values -= (start @ values)[:, None]
    seen = values[:, :, observed]
    covariance = np.einsum("s,asi,bsi->ab", start, seen, seen) / observed.sum()
    meioses = np.array([1 + (base == "dominance" and len(start) > 2) for base in bases])
    own = seen[: len(main)]
    moments = np.einsum("s,asi,bsi,csi->abc", start, own, own, own) / observed.sum()
    products = np.zeros((len(main), len(main), len(names)))
    products[..., : len(main)] = moments @ np.linalg.pinv(covariance[: len(main), : len(main)])
    return Coding(
        names, values, covariance, products, np.array(units), meioses, len(main), tuple(options)
    )


def _four_way(genotypes: np.ndarray) -> dict[str, np.ndarray]:
    def among(*wanted: int) -> np.ndarray:
        return 1.0 * np.isin(genotypes, wanted)

    if len(genotypes) == 2:  # only the mother's X segregates
        return {"maternal": among(BC, BD)}
    return {"maternal": among(BC, BD), "paternal": among(AD, BD), "dominance": among(AC, BD)}


def describe_effects(cross: Cross) -> str:
    """The effects' definitions, in this cross's own genotype names."""
    names = [cross.genotype_name(genotype) for genotype in cross.design.genotypes]
    if cross.design.name == "four-way":
        return (
            "The maternal effect is of replacing allele {} by {}, and the paternal {} by {}; "
            "additive is their mean, and dominance = ({} - {} - {} + {}) / 2."
        ).format(*cross.alleles, *names)
    first, last = names[0], names[-1]
    if cross.design.name == "bc":
        meaning = f"additive = {last} - {first}"
    else:
        meaning = f"additive = ({last} - {first}) / 2"
    if cross.design.name == "f2":
        meaning += f", dominance = {names[1]} - ({first} + {last}) / 2"
    return f"Effects are of replacing allele {cross.alleles[0]} by {cross.alleles[1]}: {meaning}."
