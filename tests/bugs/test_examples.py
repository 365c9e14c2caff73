import math

import pytest

import gamete
from benchmarks.peers.jags import example_in_jags
from tests.bugs.classics import MOST_ERRORS, MOST_SD_CHANGE
from tests.bugs.examples import EXAMPLES, lectures_mixture


def fit(example, draws):
    options = {"monitor": example.monitor, "draws": draws, "chains": 2, "seed": 1}
    return gamete.run_bugs(example.model, data=example.data, **options).parameters


def assert_agrees(found, name, mean, sd, mcse=0.0):
    assert found["ess"] > 50, name  # or a chain that hardly moves passes by its large error
    assert abs(found["mean"] - mean) < MOST_ERRORS * math.hypot(found["mcse"], mcse), name
    assert found["sd"] == pytest.approx(sd, rel=MOST_SD_CHANGE), name


@pytest.mark.parametrize("build", EXAMPLES)
def test_posterior_is_the_exact_one_or_covers_the_truth(build):
    example = build()
    parameters = fit(example, 2000 if example.exact else 500)
    for name, (mean, sd) in (example.exact or {}).items():
        assert_agrees(parameters[name], name, mean, sd)
    for name, value in (example.truth or {}).items():
        found = parameters[name]
        assert abs(found["q50"] - value) < 3.5 * found["sd"], name
        # A posterior as wide as the prior would cover the truth too.
        assert found["q97.5"] - found["q2.5"] < 2 + abs(value), name


def test_lectures_mixture_survives_an_empty_component():
    example = lectures_mixture(100, apart=1)
    parameters = fit(example, 500)
    assert min(parameters[f"P[{k}]"]["q2.5"] for k in (1, 2, 3)) < 0.01
    means = [parameters[f"lambda[{k}]"]["mean"] for k in (1, 2, 3)]
    assert means == sorted(means)


@pytest.mark.thorough
@pytest.mark.parametrize("build", EXAMPLES)
def test_posterior_agrees_with_live_jags(build, tmp_path):
    example = build()
    jags = example_in_jags(example, 2 if example.exact else 4, tmp_path)
    if jags is None:
        pytest.skip("R is not installed.")
    parameters = fit(example, 10_000)
    for name, peer in jags.parameters.items():
        assert_agrees(parameters[name], name, peer["mean"], peer["sd"], peer["mcse"])
