"""Each design's chain against lines bred meiosis by meiosis."""

import numpy as np
import pytest

from gamete.genetics.designs import DESIGNS, x_inheritance

R, LINES = 0.15, 40_000


def gamete_of(parents, rng):
    """`parents[line, homologue, locus]` holds founder alleles at two loci."""
    first = rng.integers(0, 2, LINES)
    second = first ^ (rng.random(LINES) < R)
    return np.stack([parents[np.arange(LINES), first, 0], parents[np.arange(LINES), second, 1]], 1)


def mate(mother, father, rng):
    return np.stack([gamete_of(mother, rng), gamete_of(father, rng)], axis=1)


def breed(design, rng):
    hybrid = mother = father = np.broadcast_to([[0, 0], [1, 1]], (LINES, 2, 2))
    if design in ("bc", "dh"):
        return gamete_of(hybrid, rng)
    if design == "f2":
        return mate(hybrid, hybrid, rng).sum(axis=1)
    if design == "four-way":
        return gamete_of(mother, rng) + 2 * gamete_of(father, rng)
    his_x = np.zeros((LINES, 2), int)
    for _ in range(50):
        if design == "ril-self":
            mother = mate(mother, mother, rng)
        elif design == "ril-sib":
            mother, father = mate(mother, father, rng), mate(mother, father, rng)
        else:
            mother, his_x = np.stack([gamete_of(mother, rng), his_x], 1), gamete_of(mother, rng)
    return mother[:, 0]


@pytest.mark.parametrize("design", [*DESIGNS, "ril-sib X"])
def test_two_locus_frequencies(design):
    if design.endswith("X"):
        chain = x_inheritance(DESIGNS["ril-sib"], 1, None, np.array([False])).chain
    else:
        chain = DESIGNS[design].autosome
    expected = np.array(chain.start)[:, None] * chain.transitions(np.array([R]))[0]
    seen = np.zeros_like(expected)
    np.add.at(seen, tuple(breed(design, np.random.default_rng(2)).T), 1 / LINES)
    assert np.all(abs(seen - expected) < 4.5 * np.sqrt(expected / LINES))
