import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gamete.inference.averaging import average_draws, average_summaries
from gamete.inference.evidence import posterior_probabilities, probability_errors, ratio_in_digits


@given(
    st.lists(st.tuples(st.floats(-1e6, 1e6), st.floats(1e-3, 1)), min_size=2, max_size=6),
    st.floats(-1e3, 1e3),
)
def test_probabilities_depend_only_on_differences(models, shift):
    values, prior = np.array(models).T
    posterior = posterior_probabilities(values, prior / prior.sum())
    assert posterior.sum() == pytest.approx(1)
    np.testing.assert_allclose(posterior_probabilities(values + shift, prior), posterior, atol=1e-8)


def test_errors_match_the_spread_over_noisy_evidence():
    values, errors, prior = np.array([0, -1, -0.5]), np.array([0.02, 0.05, 0]), np.full(3, 1 / 3)
    noisy = np.random.default_rng(0).normal(values, errors, (4000, 3))
    simulated = np.array([posterior_probabilities(each, prior) for each in noisy])
    posterior, means = posterior_probabilities(values, prior), np.array([1.0, 4, -2])
    np.testing.assert_allclose(probability_errors(posterior, errors), simulated.std(0), rtol=0.05)
    summaries = [{"mean": mean, "sd": 1, "mcse": 0} for mean in means]
    stated = average_summaries(summaries, posterior, errors)["mcse"]
    assert stated == pytest.approx((simulated @ means).std(), rel=0.05)


@given(st.integers(1, 9), st.sampled_from([0, 1e8]))
def test_an_average_is_the_pool_with_draws_in_proportion(tenths, offset):
    rng = np.random.default_rng(tenths)
    first, second = offset + rng.normal(0, 1, (2, 600)), offset + rng.normal(5, 2, (1, 400))
    pooled = np.concatenate([np.repeat(first, tenths), np.repeat(second, 3 * (10 - tenths))])
    average = average_draws([first, second], np.array([tenths, 10 - tenths]) / 10)
    assert average["mean"] == pytest.approx(pooled.mean(), abs=1e-6)
    assert average["sd"] == pytest.approx(pooled.std(), rel=2e-3)
    for key, level in {"q2.5": 0.025, "q50": 0.5, "q97.5": 0.975}.items():
        assert (pooled <= average[key]).mean() == pytest.approx(level, abs=0.003)


@pytest.mark.parametrize(
    ("log_ratio", "text"),
    [
        (math.log(4), "4.00"),
        (math.log(0.25), "0.250"),
        (math.log(99.99), "100"),
        (math.log(4862.1), "4,862"),
        (math.log(9.99e8), "1.0e+9"),
        (math.log(3.1) + 1200 * math.log(10), "3.1e+1200"),
        (math.log(3.1) - 1200 * math.log(10), "3.1e-1200"),
    ],
)
def test_ratios_of_any_size_are_readable(log_ratio, text):
    assert ratio_in_digits(log_ratio) == text
