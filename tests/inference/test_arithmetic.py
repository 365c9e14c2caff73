"""The vector arithmetic and the regression update, compiled, against NumPy and SciPy."""

import numba
import numpy as np
import pytest
from scipy import stats

from gamete.inference import regression, vectors
from gamete.inference.evidence import evidence_in_words, two_ln_bayes_factor


def compiled(function):
    return numba.njit(function)


def test_exp_is_right_to_single_precision():
    exp = compiled(vectors.exp_negative)
    x = -np.geomspace(1e-6, 50, 500).astype(np.float32)
    np.testing.assert_allclose([exp(value) for value in x], np.exp(x.astype(float)), rtol=4e-6)
    assert 0 < exp(np.float32(-1e30)) < 1e-23


@pytest.mark.parametrize("size", [1, 64, 2500])
def test_sum_of_logs(size):
    values = np.exp(np.random.default_rng(0).uniform(-60, 1, size)).astype(np.float32)
    expected = np.log(values.astype(float)).sum()
    assert compiled(vectors.sum_of_logs)(values) == pytest.approx(expected, abs=1e-8)


def test_uniforms_are_uniform_and_independent_within_and_between_calls():
    fill, rng, out = (
        compiled(vectors.fill_uniform),
        np.random.default_rng(0),
        np.empty((300, 300), "f4"),
    )
    for row in out:
        fill(rng, row)
    assert out.min() > 0 and out.max() < 1
    assert stats.kstest(out.ravel(), "uniform").pvalue > 0.001
    for one, other in [(out[1:], out[:-1]), (out[:, 1:], out[:, :-1])]:
        assert stats.pearsonr(one.ravel(), other.ravel()).pvalue > 0.001


def test_regression_draw_and_density_match_dense_algebra():
    rng = np.random.default_rng(1)
    design, linear = rng.normal(size=(9, 4)), rng.normal(size=4)
    precision = design.T @ design
    factor, draw = precision.copy(), linear.copy()
    assert regression.factorise(factor, 4)
    regression.draw_coefficients(np.random.default_rng(2), factor, draw, 4)
    mean, noise = np.linalg.solve(precision, linear), np.random.default_rng(2).normal(size=4)
    np.testing.assert_allclose(draw, mean + np.linalg.solve(np.linalg.cholesky(precision).T, noise))
    expected = stats.multivariate_normal(mean, np.linalg.inv(precision)).logpdf(draw)
    density = regression.log_normal_density(factor, mean, draw, 4)
    assert density - 2 * np.log(2 * np.pi) == pytest.approx(expected)
    assert not regression.factorise(np.ones((2, 2)), 2)


def test_bayes_factors_and_their_words():
    assert two_ln_bayes_factor(0.8, 0.5, 1000) == pytest.approx(2 * np.log(4))
    assert two_ln_bayes_factor(1, 0.5, 1000) == pytest.approx(2 * np.log(1999))
    words = [evidence_in_words(value) for value in (-1, 1, 4, 8, 11)]
    assert words == ["against", "weak support", "support", "strong evidence", "very strong support"]
