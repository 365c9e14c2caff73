"""gamete simulate"""

import gamete
from gamete.cli.jobs import Jobs
from gamete.cli.options import Output, call


def cross(
    *,
    design: str | None = None,
    individuals: int | None = None,
    chromosomes: int | None = None,
    length: float | None = None,
    markers: int | None = None,
    x_chromosome: bool = False,
    qtl: str | None = None,
    pairs: str | None = None,
    traits: int | None = None,
    missing: float | None = None,
    typed: float | None = None,
    error_prob: float | None = None,
    map_function: str | None = None,
    jobs: Jobs = None,
    output: Output | None = None,
) -> int:
    """Simulate a cross, and write it with its true QTL under --out.

    Parameters
    ----------
    design
        bc, f2 (the default), ril-self, ril-sib, dh or four-way.
    individuals
        Number of individuals (250).
    chromosomes
        Number of autosomes (10).
    length
        Length of each chromosome in cM (100).
    markers
        Evenly spaced markers on each chromosome (11).
    x_chromosome
        Add an X, with both sexes and cross directions.
    qtl
        How many QTL to scatter (3), or a list of CHR:CM:ADDITIVE[:DOMINANCE] in residual sds.
    pairs
        Interactions, as FIRST:SECOND:EFFECT with the QTL counted from 1.
    traits
        Number of traits, which share the QTL (1).
    missing
        Share of calls that are missing (0).
    typed
        Share of individuals genotyped, taken from both extremes of the first trait (1).
    error_prob
        Probability that a call is wrong (0.0001).
    map_function
        haldane (the default) or kosambi.
    """
    return call(gamete.simulate_cross, locals())


def families(
    *,
    families: int | None = None,
    children: int | None = None,
    generations: int | None = None,
    markers: int | None = None,
    effects: str | None = None,
    frequency: float | None = None,
    error_model: str | None = None,
    error_rate: float | None = None,
    missing: float | None = None,
    missing_parents: float | None = None,
    heritability: float | None = None,
    covariate_effect: float | None = None,
    trait_gap: float | None = None,
    frequency_gap: float | None = None,
    jobs: Jobs = None,
    output: Output | None = None,
) -> int:
    """Simulate families with noisy genotypes, and write them with the truth under --out.

    Parameters
    ----------
    families
        Number of families (100).
    children
        Children of each couple (2).
    generations
        Generations in a family (2). Children marry founders.
    markers
        Number of unlinked markers (3). More than 200 are saved as PLINK files.
    effects
        Effects on y of a copy, for the first markers (0.8) or by name: g17:0.5,g900:-0.4.
    frequency
        Frequency of the counted allele. By default each marker's is drawn from 0.1 to 0.5.
    error_model
        allele (the default), adjacent, homozygote-blind or none.
    error_rate
        Each of the error model's rates (0.02).
    missing
        Share of calls that are missing (0).
    missing_parents
        Share of parents with no calls at all (0).
    heritability
        Polygenic share of the variance that markers, x and populations leave, which is 1 (0).
    covariate_effect
        Effect on y of the standard normal covariate x (0.5).
    trait_gap
        How much higher y is in a second population, which has every other family (0).
    frequency_gap
        How much higher every frequency is in that population (0).
    """
    return call(gamete.simulate_families, locals())


def herd(
    *,
    animals: int | None = None,
    generations: int | None = None,
    sires: int | None = None,
    herds: int | None = None,
    heritability: str | None = None,
    genetic_correlation: float | None = None,
    herd_share: float | None = None,
    permanent_share: float | None = None,
    maternal_share: float | None = None,
    records: int | None = None,
    missing: float | None = None,
    categories: str | None = None,
    selection: bool = False,
    markers: int | None = None,
    qtl: int | None = None,
    genotyped: float | None = None,
    missing_calls: float | None = None,
    jobs: Jobs = None,
    output: Output | None = None,
) -> int:
    """Simulate a breeding population, and write it with its true breeding values under --out.

    Parameters
    ----------
    animals
        Number of animals, founders included (2,000).
    generations
        Generations of equal size, one a year (5).
    sires
        Sires of each generation, used across herds. By default one for every 20 births.
    herds
        Number of herds (20, or as many as have a female). An animal stays in its dam's herd.
    heritability
        One for each trait: 0.3 (the default), or 0.3,0.1.
    genetic_correlation
        Between any two traits (0.5).
    herd_share
        Share of the variance between herds (0.1).
    permanent_share
        Share from each animal's permanent environment (0).
    maternal_share
        Share from the dam's genes for mothering (0).
    records
        Records of each animal (1).
    missing
        Share of trait values that are missing (0).
    categories
        For all traits or for each: 0 if normal (the default), 2 if binary, more if ordinal.
    selection
        Take as sires the males with the highest records of the first trait.
    markers
        Markers on 10 chromosomes of 100 cM (0). More than 200 are saved as PLINK files.
    qtl
        Markers that carry all the heritability (100, or all if fewer). With 0, none has an effect.
    genotyped
        Share of animals genotyped, from the youngest (1).
    missing_calls
        Share of calls that are missing (0).
    """
    return call(gamete.simulate_herd, locals())
