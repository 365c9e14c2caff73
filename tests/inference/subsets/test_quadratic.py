import itertools

import numpy as np
import pytest

from gamete.inference.subsets.enumeration import enumerate_subsets
from gamete.inference.subsets.quadratic import quadratic_problem


@pytest.mark.parametrize("scale", [1, 1e4])
def test_weights_are_gaussian_integrals(scale):
    rng = np.random.default_rng(0)
    root = rng.normal(size=(9, 5))
    curvature = scale * root.T @ root + np.eye(5)
    slope = curvature @ [2, 0, 0, 0, 0] + np.sqrt(scale) * rng.normal(size=5)
    log_priors, log_sizes = rng.normal(size=5), rng.normal(size=6)
    subsets = sorted(x for size in range(6) for x in itertools.combinations(range(5), size))
    expected = []
    for held in map(list, subsets):
        block = curvature[np.ix_(held, held)]
        fit = slope[held] @ np.linalg.solve(block, slope[held]) - np.linalg.slogdet(block)[1]
        expected.append(fit / 2 + log_priors[held].sum() + log_sizes[len(held)])
    found = enumerate_subsets(quadratic_problem(curvature, slope, log_priors, log_sizes, 5))
    shares = [np.exp(x - np.logaddexp.reduce(x)) for x in (found.log_weights, np.array(expected))]
    np.testing.assert_allclose(*shares, atol=1e-5)
