"""Carlin and Chib's sampler and reversible jump, against exact Bayes factors."""

import math
from dataclasses import replace

import numpy as np
import pytest
from numba import njit
from scipy import stats

import gamete
from gamete import Auxiliary, InputError, Jump, Model, choose_model
from tests.harness import assert_close, slow
from tests.models import classics
from tests.models.classics import PINES_EVIDENCE, PINES_LOG_FACTOR, POSITIVE, REAL

METHODS = ("product space", "jumps")


def score(result, exact):
    """Of the log Bayes factor of the best model to the other."""
    other = max(result.models, key=lambda model: model["two_ln_bf"])
    return (other["two_ln_bf"] - 2 * exact) / other["two_ln_bf_se"]


@pytest.fixture(scope="module")
def pines(reference_data):
    models = [classics.pines(reference_data, name, njit) for name in PINES_EVIDENCE]
    return models, {"product space": None, "jumps": [classics.pines_jump(*models, njit)]}


@pytest.mark.parametrize("method", METHODS)
def test_pines(pines, method, tmp_path):
    models, jumps = pines
    result = choose_model(models, jumps=jumps[method], out=tmp_path)
    assert result.converged
    assert_close({"factor": score(result, PINES_LOG_FACTOR)})
    assert all(0.35 < level["share"] < 0.65 for level in result.summary["sampler"]["levels"])
    assert result.average("b")["mean"] == pytest.approx(183.3, abs=1.5)
    loaded = gamete.load(tmp_path)
    assert str(loaded) == str(result)
    assert float(loaded.posterior["posterior"]["density: s2"].mean()) > 1e5


@pytest.mark.parametrize("seeds", [20, slow(400)])
@pytest.mark.parametrize("method", METHODS)
def test_the_errors_cover(pines, method, seeds):
    models, jumps = [replace(model, data=None) for model in pines[0]], pines[1][method]
    jumps = jumps and [replace(jumps[0], source=models[0], target=models[1])]
    results = (choose_model(models, jumps=jumps, seed=seed, draws=1000) for seed in range(seeds))
    classics.assert_standard([score(result, PINES_LOG_FACTOR) for result in results])


def test_onion(reference_data):
    models = [classics.onion(reference_data, name) for name in ("logistic", "gompertz")]
    assert_close({"factor": score(choose_model(models), math.log(21.4))})


GROUPS = np.array([[3.0, 5, 4], [7, 9, 6], [8, 5, 9]])


def rates_model(name, owners, power=1):
    """Poisson groups, which share their rates as `owners` says. Each rate is Gamma(2, 1/3)."""
    totals = np.bincount(owners, power * GROUPS.sum(axis=1))
    exposures = np.bincount(owners) * 3.0 * power
    model = Model(
        lambda theta: float(totals @ np.log(theta) - exposures @ theta),
        lambda theta: float(np.sum(np.log(theta / 9) - theta / 3)),
        {"rate": [POSITIVE] * len(totals)},
        name=name,
    )
    logs = np.log(1 / 9) - (2 + totals) * np.log(1 / 3 + exposures)
    return model, sum(logs + [math.lgamma(2 + total) for total in totals])


def split_last(source, target, **changes):
    """The last rate r becomes 2ru and 2r(1 - u), with u from Beta(4, 4)."""
    options = {
        "forward": lambda theta, u: [*theta[:-1], 2 * theta[-1] * u[0], 2 * theta[-1] * (1 - u[0])],
        "inverse": lambda theta, u: [*theta[:-2], theta[-2:].mean(), theta[-2] / theta[-2:].sum()],
        "log_jacobian": lambda theta, u: math.log(4 * theta[-1]),
        "auxiliary": Auxiliary(
            lambda theta, rng: rng.beta(4, 4),
            lambda theta, u: math.log(140) + 3 * math.log(u[0] * (1 - u[0])),
        ),
    }
    return Jump(source, target, **options | changes)


def nested(power=1):
    owners = {"one": [0, 0, 0], "two": [0, 1, 1], "three": [0, 1, 2]}
    models, logs = zip(*(rates_model(*each, power) for each in owners.items()), strict=True)
    return list(models), np.array(logs)


def probability_scores(result, logs, prior):
    exact = prior * np.exp(logs - logs.max())
    pairs = zip(result.models, exact / exact.sum(), strict=True)
    return {x["name"]: (x["probability"] - p) / x["probability_mcse"] for x, p in pairs}


@pytest.mark.parametrize("draws", [2000, slow(100_000)])
@pytest.mark.parametrize("power", [0, 1], ids=["no likelihood", "likelihood"])
@pytest.mark.parametrize("method", METHODS)
def test_models_of_three_dimensions(method, power, draws):
    (one, two, three), logs = nested(power)
    jumps = [split_last(two, three, log_jacobian=None), split_last(one, two)]
    prior = np.array([0.6, 0.1, 0.3])
    result = choose_model(
        [one, two, three], jumps=jumps if method == "jumps" else None, prior=prior, draws=draws
    )
    assert_close(probability_scores(result, logs, prior))
    assert not any(model["disagreements"] for model in result.models)
    last = result.compared["three"].parameters["rate[3]"]
    assert_close({"rate": (last["mean"] - (2 + 22 * power) / (1 / 3 + 3 * power)) / last["mcse"]})


def test_an_auxiliary_with_the_wrong_density_fails_and_is_reported():
    (one, two, _), logs = nested()
    careless = replace(split_last(one, two).auxiliary, draw=lambda theta, rng: rng.beta(9, 4))
    result = choose_model([one, two], jumps=[split_last(one, two, auxiliary=careless)], draws=1000)
    with pytest.raises(AssertionError, match="standard errors"):
        assert_close(probability_scores(result, logs[:2], np.ones(2)))
    assert "Check the densities of any auxiliaries" in " ".join(str(result).split())


@pytest.mark.parametrize("method", METHODS)
def test_a_factor_too_large_for_a_float(method):
    def normal(name, size, height):
        prior = lambda theta: stats.norm._logpdf(theta)  # noqa: E731
        return Model(lambda theta: height, prior, {"x": [REAL] * size}, name=name)

    small, large = normal("small", 1, -5000.0), normal("large", 3, 0.0)
    grow, shrink = (lambda x, u: np.append(x, 0.7 * u)), (lambda x, u: x / [1, 0.7, 0.7])
    jumps = [Jump(small, large, grow, shrink, log_jacobian=2 * math.log(0.7))]
    result = choose_model([small, large], jumps=jumps if method == "jumps" else None)
    assert_close({"factor": score(result, 5000)})
    assert "e+2171" in str(result)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"log_jacobian": 0.0}, "log_jacobian is 0, but finite differences of forward"),
        ({"log_jacobian": lambda theta, u: -math.log(4 * theta[0])}, "log_jacobian is -"),
        ({"inverse": lambda theta, u: [theta.sum(), 0.5]}, "inverse of the jump .* does not undo"),
        ({"forward": lambda theta, u: theta}, "must return 2 values, but returned 1"),
        (
            {"auxiliary": Auxiliary(lambda theta, rng: [], lambda theta, u: 0)},
            "have 1 and 2 values",
        ),
    ],
)
def test_a_faulty_jump_is_refused(changes, message):
    (one, two, _), _ = nested()
    with pytest.raises(InputError, match=message):
        choose_model([one, two], jumps=[split_last(one, two, **changes)])


def test_models_that_cannot_be_compared_are_refused():
    (one, two, three), _ = nested()
    cases = {
        "only 'two' has a flat prior on rate": ([one, replace(two, log_prior=None)], None),
        "fitted to different data": ([replace(one, data=[1, 2]), replace(two, data=[1, 3])], None),
        "must join all the models": ([one, two, three], [split_last(one, two)]),
        "Two models are named 'one'": ([one, one], None),
        "a list of 2 to": ([one], None),
    }
    for message, (models, jumps) in cases.items():
        with pytest.raises(InputError, match=message):
            choose_model(models, jumps=jumps)


@pytest.mark.parametrize("seed", range(4))
def test_both_modes_of_a_model_count(seed):
    near = njit(lambda x: -50 * (x[0] - 1) ** 2)
    mirrored = njit(lambda x: -50 * (abs(x[0]) - 1) ** 2)
    models = [Model(log_likelihood, None, {"x": (-3, 3)}) for log_likelihood in (near, mirrored)]
    assert_close({"factor": score(choose_model(models, seed=seed), math.log(2))})


def test_a_right_jacobian_passes_at_any_scale():
    def normal(size):
        return Model(lambda x: 0.0, lambda x: stats.norm._logpdf(x - 1e7), {"x": [REAL] * size})

    one, two = normal(1), normal(2)
    split = Jump(
        one,
        two,
        lambda x, u: [x[0] + u[0], x[0] - u[0]],
        lambda x, u: [x.mean(), (x[0] - x[1]) / 2],
        log_jacobian=math.log(2),
    )
    assert_close({"factor": score(choose_model([one, two], jumps=[split]), 0)})
