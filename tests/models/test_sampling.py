"""`gamete.sample` as a user meets it."""

import math
import re
from dataclasses import replace

import numpy as np
import pytest
from numba import njit
from scipy import stats

import gamete
from gamete import Gibbs, Hastings, InputError, Model, Slice, sample
from tests.harness import assert_close, z_scores

REAL, POSITIVE = (None, None), (0, None)
Y = np.array([3.0, 5, 4, 6, 2, 4, 7, 3])


def log_likelihood(theta):
    return Y * math.log(theta[0]) - theta[0]


def log_prior(theta):
    return -theta[0]


COUNTS = Model(log_likelihood, log_prior, {"rate": POSITIVE}, name="counts", data=Y)
EXACT = stats.gamma(1 + Y.sum(), scale=1 / (1 + len(Y)))


def draws_of(result, name):
    return result.draws.variables[name][1]


def test_the_posterior_is_exact_and_survives_saving(tmp_path):
    model = replace(COUNTS, replicate=lambda theta, rng: rng.poisson(theta[0], len(Y)))
    result = sample(model, statistics={"zeros": lambda y: np.sum(y == 0)}, out=tmp_path)
    rate = draws_of(result, "rate")
    assert result.converged
    assert_close(z_scores({"m": rate, "q": rate < EXACT.ppf(0.1)}, {"m": EXACT.mean(), "q": 0.1}))
    at_maximum = log_likelihood([Y.mean()]).sum()
    assert result.summary["criteria"]["bic"] == pytest.approx(math.log(8) - 2 * at_maximum)
    assert "zeros" in result.summary["predictive"]["checks"]
    loaded = gamete.load(tmp_path)
    assert (loaded.to_json(), str(loaded)) == (result.to_json(), str(result))
    assert np.array_equal(loaded.posterior["posterior"]["rate"], rate)


def test_python_and_numba_functions_give_the_same_draws_on_any_threads():
    def stretch(theta, rng):
        return theta[0] * math.exp(rng.normal())

    def draw(theta, rng):
        return [rng.standard_gamma(1 + Y.sum()) / (1 + len(Y))]

    def run(jit, prior, jobs):
        density = jit(lambda new, old: -math.log(new[0]))
        steps = [Slice(), Gibbs("rate", jit(draw)), Hastings("rate", jit(stretch), density)]
        model = Model(jit(log_likelihood), prior, COUNTS.bounds, steps=steps)
        return draws_of(sample(model, draws=100, evidence="none", jobs=jobs), "rate")

    compiled = run(njit, njit(log_prior), 2)
    assert np.array_equal(run(njit, log_prior, 1), compiled)
    assert run(lambda function: function, log_prior, 2) == pytest.approx(compiled)


@pytest.mark.parametrize("size", [3, 12])
def test_a_thin_ridge_of_any_scale_far_from_the_start(size):
    rng = np.random.default_rng(size)
    scales, mean = 10.0 ** rng.uniform(-4, 4, size), 10.0 ** rng.uniform(-2, 4, size)
    precision = np.linalg.inv(0.001 * np.eye(size) + 0.999)

    def log_density(theta):
        gap = (theta - mean) / scales
        return -gap @ precision @ gap / 2

    result = sample(Model(log_density, None, {"x": [REAL] * size}), evidence="none")
    gaps = (draws_of(result, "x") - mean) / scales
    assert result.converged
    assert result.summary["run"]["draws"] * result.summary["run"]["thin"] < 5000
    ends = {"first": gaps[..., 0], "last": gaps[..., -1] ** 2}
    assert_close(z_scores(ends, {"first": 0, "last": 1}))


def test_whole_numbers_are_sampled_and_summed_over():
    model = Model(
        lambda theta: stats.binom._logpmf(3, theta[0], 0.4), None, {"n": (3, 30)}, integers="n"
    )
    result, options = sample(model, evidence="all"), np.arange(3, 31)
    weights = stats.binom.pmf(3, options, 0.4) / 28
    assert_close(z_scores({"n": draws_of(result, "n")}, {"n": options @ weights / weights.sum()}))
    estimates = result.evidence["estimates"]
    assert_close(
        {k: (x["value"] - math.log(weights.sum())) / x["se"] for k, x in estimates.items()}
    )
    assert list(result.evidence["skipped"]) == ["laplace"]


def test_a_function_may_overwrite_its_argument():
    def careless(theta):
        value = log_likelihood(theta)
        theta[:] = 99
        return value

    runs = [sample(replace(COUNTS, log_likelihood=f), draws=50) for f in (careless, log_likelihood)]
    assert runs[0].to_json() == runs[1].to_json()


@pytest.mark.parametrize("jit", [lambda function: function, njit])
def test_nan_is_reported_with_its_point(jit):
    model = Model(
        jit(lambda theta: np.sqrt(theta[1]) - theta[1] ** 2), None, {"a": (0, 1), "b": REAL}
    )
    with pytest.raises(InputError, match=r"log_likelihood returned NaN at a = 0\.\d+, b = -\d"):
        sample(model)


@pytest.mark.parametrize("jit", [lambda function: function, njit])
def test_the_users_own_exception_comes_through_with_its_point(jit):
    def failing(theta):
        if theta[0] > 0.9:
            raise KeyError("mine")
        return 0.0

    with pytest.raises(KeyError, match="mine") as caught:
        sample(Model(jit(failing), None, {"a": (0, 1)}, start=[0.5]))
    assert re.fullmatch(r"In log_likelihood, at a = 0\.9\d+\.", caught.value.__notes__[0])


def test_overflow_far_from_the_posterior_is_no_fault():
    model = Model(lambda theta: 200 * theta[0] - math.exp(200 * theta[0]), None, {"x": REAL})
    drawn = np.exp(200 * draws_of(sample(model, evidence="none"), "x"))
    assert_close(z_scores({"x": drawn}, {"x": 1}))


def test_ctrl_c_keeps_the_draws():
    calls = iter(range(10**9))

    def interrupted(theta):
        if next(calls) == 250_000:
            raise KeyboardInterrupt
        return log_likelihood(theta)

    result = sample(replace(COUNTS, log_likelihood=interrupted), chains=1, draws=200_000)
    assert (result.summary["run"]["stop"], result.evidence) == ("interrupted", None)
    assert result.parameters["rate"]["mean"] == pytest.approx(EXACT.mean(), abs=0.5)


@pytest.mark.parametrize("tempering", [None, "parallel", "simulated"])
def test_no_time_gives_a_result_that_says_so(tempering):
    result = sample(COUNTS, tempering=tempering, max_time=0)
    assert not result.converged
    assert "Time ran out" in str(result)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"bounds": {}}, "bounds is empty"),
        ({"bounds": {"rate": (1, 0)}}, r"bounds of rate are \(1, 0\)"),
        ({"bounds": {"rate": 3}}, "bounds of rate are 3"),
        ({"bounds": {"draw": REAL}}, "cannot be named 'draw'"),
        ({"bounds": [REAL] * 5001}, "at most 5,000"),
        ({"log_prior": 0.0}, "log_prior must be a function"),
        ({"log_prior": lambda theta: None}, "must return numbers, but returned NoneType"),
        ({"log_prior": lambda theta: math.inf}, "log_prior of counts returned infinity at rate"),
        ({"log_prior": lambda theta: -math.inf}, "-inf at every point tried"),
        ({"flat": "rat"}, "no parameter 'rat'. Did you mean 'rate'"),
        ({"start": {"rate": -1}}, "start gives rate the value -1"),
        ({"start": [1, 2]}, "start must give 1 number"),
        ({"data": Y[:5]}, "returns 8 terms, but data has 5 rows"),
        ({"data": [1, np.nan]}, "missing values"),
        ({"replicate": lambda theta, rng: [1, 2]}, "must return 8 values, but returned 2"),
        ({"steps": Slice()}, "steps must be a list"),
        ({"steps": [Gibbs("rate", lambda theta, rng: (1, 2))]}, "must return 1 value, but"),
        ({"steps": [Gibbs("rate", lambda theta, rng: -1)]}, "drew rate = -1.0, which the bounds"),
        ({"steps": [Hastings("rate", lambda theta, rng: 1, None)]}, 'or "symmetric"'),
        ({"steps": [Hastings("rate", lambda theta, rng: -1, "symmetric")]}, "None of 2,000"),
    ],
)
def test_bad_models_are_explained(changes, message):
    with pytest.raises(InputError, match=message):
        sample(replace(COUNTS, **changes))


def test_a_start_is_found_for_ordered_parameters():
    model = Model(lambda x: 0.0 if (np.diff(x) > 0).all() else -np.inf, None, {"x": [(0, 1)] * 9})
    assert_close(z_scores({"x": draws_of(sample(model, evidence="none"), "x")[..., 2]}, {"x": 0.3}))
