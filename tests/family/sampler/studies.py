"""Studies with a known truth, made without the package's simulator."""

from types import SimpleNamespace

import numpy as np

from gamete.family.sampling import sample_family
from gamete.family.study import Study
from gamete.genetics.pedigree import UNKNOWN, Pedigree
from gamete.inference.chains import RunSettings


def nuclear(families):
    first, is_child = np.repeat(4 * np.arange(families), 4), np.tile([0, 0, 1, 1], families) > 0
    father, mother = (np.where(is_child, first + role, UNKNOWN) for role in (0, 1))
    return Pedigree(
        tuple(map(str, range(len(first)))), father, mother, np.tile([1, 0, 0, 1], families)
    )


def drop_genes(rng, pedigree, frequencies):
    """[marker, individual]"""
    copies = np.zeros((len(pedigree), len(frequencies)), np.int8)
    for generation in range(pedigree.generation.max() + 1):
        born = pedigree.generation == generation
        for parent in (pedigree.father[born], pedigree.mother[born]):
            chances = np.where(parent[:, None] == UNKNOWN, frequencies, copies[parent] / 2)
            copies[born] += rng.random(chances.shape) < chances
    return copies.T


def relationships(pedigree):
    related = np.zeros((len(pedigree) + 1,) * 2)
    for own in np.argsort(pedigree.generation, kind="stable"):
        father, mother = pedigree.father[own], pedigree.mother[own]
        related[own] = related[:, own] = (related[father] + related[mother]) / 2
        related[own, own] = 1 + related[father, mother] / 2
    return related[:-1, :-1]


def miscall(rng, genotypes, table):
    passed = rng.random((*genotypes.shape, 1)) > table.cumsum(axis=1)[genotypes][..., :2]
    return passed.sum(axis=-1).astype(np.int8)


def simulate(rng, pedigree, effects, table, h2=0.0, frequency=0.4, missing=0.0):
    genotypes = drop_genes(rng, pedigree, np.full(len(effects), frequency))
    trait = np.array(effects) @ genotypes + np.sqrt(1 - h2) * rng.normal(size=len(pedigree))
    if h2:
        trait += np.sqrt(h2 / 50) * (drop_genes(rng, pedigree, np.full(100, 0.5)) - 1).sum(axis=0)
    calls = np.where(rng.random(genotypes.shape) < missing, -1, miscall(rng, genotypes, table))
    return Study(pedigree, trait, np.empty((0, len(pedigree))), np.empty(0, int), calls)


def draw(study, assumptions, draws, chains=2, warmup=200):
    settings = RunSettings(chains=chains, draws=draws, warmup=warmup, jobs=1)
    run, _, genotypes = sample_family(study, assumptions, settings, lambda _: SimpleNamespace())
    return run.samples | {"genotypes": genotypes}
