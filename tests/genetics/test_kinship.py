"""Allele sharing against a count of matching alleles."""

import numpy as np
import pytest

from gamete.genetics.designs import DESIGNS
from gamete.genetics.kinship import allele_sharing
from gamete.qtl.simulation import draw_cross


@pytest.mark.parametrize("precision", [np.float32, np.float64])
@pytest.mark.parametrize("is_x", [False, True])
@pytest.mark.parametrize("design", DESIGNS)
def test_equals_the_chance_that_two_drawn_alleles_match(design, is_x, precision):
    rng = np.random.default_rng(0)
    cross = draw_cross(rng, design=design, individuals=9, chromosomes=1, x_chromosome=True)
    names = cross.state_names(is_x=is_x)[:, cross.inheritance(is_x=is_x).membership]
    probabilities = rng.dirichlet(np.ones(len(names)), (4, 9)).transpose(0, 2, 1)
    expected = np.zeros((9, 9))
    for (s, i), one in np.ndenumerate(names):
        for (t, j), other in np.ndenumerate(names):
            match = np.mean([a == b for a in one[:2].strip("Y") for b in other[:2].strip("Y")])
            expected[i, j] += match * probabilities[:, s, i] @ probabilities[:, t, j]
    found = allele_sharing(cross, is_x, probabilities.astype(precision))
    assert found.dtype == np.float64
    np.testing.assert_allclose(found, expected, atol=1e-6 if precision is np.float32 else 1e-12)
