"""Random pedigrees, and their genotypes by brute force."""

import itertools

import numpy as np

from gamete.genetics.pedigree import FEMALE, MALE, UNKNOWN, Pedigree


def random_pedigree(rng, count, founders=2, unknown=0.15, reach=10**9, selfing=0.0):
    """Mates are drawn from the `reach` born last, which makes loops. Rows are shuffled."""
    sex = np.append([FEMALE, MALE], rng.integers(2, size=count - 2))
    parents = np.full((count, 2), UNKNOWN)
    for child in range(founders, count):
        for column, role in enumerate((MALE, FEMALE)):
            if rng.random() >= unknown:
                parents[child, column] = rng.choice(np.flatnonzero(sex[:child] == role)[-reach:])
        if rng.random() < selfing:
            parents[child] = parents[child, 0]
    ids = tuple(f"p{number}" for number in range(count))
    return Pedigree(ids, *parents.T, sex).subset(rng.permutation(count))


def side_by_side(pedigrees):
    starts = np.cumsum([0, *map(len, pedigrees)])
    father, mother = (
        np.concatenate(
            [np.where(own < 0, own, own + at) for own, at in zip(x, starts, strict=False)]
        )
        for x in ([p.father for p in pedigrees], [p.mother for p in pedigrees])
    )
    ids = tuple(f"p{number}" for number in range(starts[-1]))
    return Pedigree(ids, father, mother, np.concatenate([p.sex for p in pedigrees]))


def enumerate_genotypes(pedigree, evidence, frequency, mutation=0.0, x_linked=False):
    """Every assignment [assignment, individual], and its chance jointly with the evidence."""
    assignments = np.array(list(itertools.product(range(3), repeat=len(pedigree))))
    chances = np.ones(len(assignments))
    for child, own in enumerate(assignments.T):
        gametes = []
        for parent, is_father in ((pedigree.father[child], True), (pedigree.mother[child], False)):
            carried = assignments[:, parent] / (1 if x_linked and is_father else 2)
            carried = np.minimum(carried, 1) if parent != UNKNOWN else frequency
            passed = carried if pedigree.founders[child] else carried + (1 - carried) * mutation
            gametes.append(0 if x_linked and is_father and pedigree.sex[child] == MALE else passed)
        first, second = gametes
        none, both = (1 - first) * (1 - second), first * second
        one = first * (1 - second) + (1 - first) * second
        chances *= np.choose(own, [none, one, both]) * np.exp(evidence[child, own])
    return assignments, chances


def marginals_of(assignments, chances):
    return np.einsum("a,aig->ig", chances, np.eye(3)[assignments]) / chances.sum()


def tabular_relationship(pedigree):
    related = np.zeros((len(pedigree) + 1,) * 2)
    for child in np.argsort(pedigree.generation, kind="stable"):
        father, mother = pedigree.father[child], pedigree.mother[child]
        related[child] = related[:, child] = (related[father] + related[mother]) / 2
        related[child, child] = 1 + related[father, mother] / 2
    return related[:-1, :-1]


def group_shares(pedigree, groups):
    """[individual, group]: the share of its genes from each group of unknown parents."""
    shares = np.zeros((len(pedigree), groups.max() + 1))
    for child in np.argsort(pedigree.generation, kind="stable"):
        parents = pedigree.father[child], pedigree.mother[child]
        for parent, group in zip(parents, groups[child], strict=True):
            if parent != UNKNOWN:
                shares[child] += shares[parent] / 2
            elif group >= 0:
                shares[child, group] += 0.5
    return shares
