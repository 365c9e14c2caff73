"""A pedigree as graphs of genotypes, with families of the same shape sharing one."""

from typing import NamedTuple

import numpy as np

from gamete.genetics.mendel import AUTOSOMAL, DAUGHTER, SON
from gamete.genetics.pedigree import FEMALE, MALE, UNKNOWN, Pedigree

_REFINEMENTS = 3
_MIXERS = np.array([0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB], np.uint64)


class Trios(NamedTuple):
    """Everyone has both parents or neither: an unknown mate is added after the pedigree's own."""

    father: np.ndarray
    mother: np.ndarray
    kind: np.ndarray  # of transmission; for a founder, SON marks one X
    family: np.ndarray


def complete_trios(pedigree: Pedigree, x_linked: bool) -> Trios:
    father, mother, sex = pedigree.father.copy(), pedigree.mother.copy(), pedigree.sex
    if x_linked and (sex == UNKNOWN).any():
        raise ValueError("On the X, everyone needs a sex.")
    family = pedigree.family
    for parent, role in ((father, MALE), (mother, FEMALE)):
        lacking = np.flatnonzero((parent == UNKNOWN) & ~pedigree.founders)
        parent[lacking] = len(sex) + np.arange(len(lacking))
        sex, family = np.append(sex, [role] * len(lacking)), np.append(family, family[lacking])
    added = np.full(len(sex) - len(pedigree), UNKNOWN)
    kind = np.where(sex == MALE, SON, DAUGHTER) if x_linked else np.full(len(sex), AUTOSOMAL)
    return Trios(np.append(father, added), np.append(mother, added), kind, family)


def with_mates(pedigree: Pedigree) -> Pedigree:
    """Unknown mates follow the pedigree's own, as founders whose alleles count too."""
    father, mother, _, _ = complete_trios(pedigree, x_linked=False)
    added = len(father) - len(pedigree)
    ids = pedigree.ids + tuple(f"\0{mate}" for mate in range(added))
    return Pedigree(ids, father, mother, np.pad(pedigree.sex, (0, added), constant_values=UNKNOWN))


def group_by_shape(trios: Trios) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each shape, [member, 3] of father, mother and kind; and the members [member, copy]."""
    order = np.lexsort((_roles(trios), trios.family))
    starts = np.flatnonzero(np.diff(trios.family[order], prepend=-1))
    place = np.full(len(order) + 1, UNKNOWN)
    place[order] = np.arange(len(order)) - starts[trios.family[order]]
    rows = np.column_stack([place[trios.father], place[trios.mother], trios.kind])[order]
    shapes: dict[bytes, tuple[np.ndarray, list[int]]] = {}
    for start, own in zip(starts.tolist(), np.split(rows, starts[1:]), strict=True):
        shapes.setdefault(own.tobytes(), (own, []))[1].append(start)
    return [(own, order[np.arange(len(own))[:, None] + at]) for own, at in shapes.values()]


def _roles(trios: Trios) -> np.ndarray:
    """A hash of each one's place among near relatives, so that row order makes no new shapes."""
    role = np.append(trios.kind + 1, 0).astype(np.uint64)
    for _ in range(_REFINEMENTS):
        role = (role ^ (role >> np.uint64(29))) * _MIXERS[0]
        refined = role.copy()
        for parent, mixer in zip((trios.father, trios.mother), _MIXERS[1:], strict=True):
            refined[:-1] += role[parent] * mixer
            np.add.at(refined, parent, (role[:-1] >> np.uint64(7)) * mixer)
        role = np.append(refined[:-1], np.uint64(0))
    return role[:-1]
