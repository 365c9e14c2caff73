"""The estimators of the marginal likelihood, against exact answers."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numba import njit
from scipy import stats

import gamete
from gamete import Gibbs, Model, sample
from gamete.inference.samplers.improper import flat_priors
from tests.harness import assert_close, slow
from tests.models import classics
from tests.models.classics import ONION_EVIDENCE, PINES_EVIDENCE, POSITIVE, REAL


def errors_of(result, exact):
    estimates = result.evidence["estimates"]
    return {name: (x["value"] - exact) / x["se"] for name, x in estimates.items() if x["se"]}


@pytest.fixture(scope="module")
def pines(reference_data):
    return {name: classics.pines(reference_data, name, njit, gibbs=True) for name in PINES_EVIDENCE}


SWEEPS = {"gibbs": slice(2), "metropolis": slice(0), "gibbs and metropolis": slice(1, 2)}


@pytest.mark.parametrize("sweep", SWEEPS)
def test_pines_by_every_estimator(pines, sweep):
    fits = [
        sample(replace(x, steps=x.steps[SWEEPS[sweep]]), evidence="all") for x in pines.values()
    ]
    for fit, exact in zip(fits, PINES_EVIDENCE.values(), strict=True):
        assert len(errors_of(fit, exact)) == 3
        assert_close(errors_of(fit, exact))
        assert fit.evidence["estimates"]["laplace"]["value"] == pytest.approx(exact, abs=0.06)
        assert fit.evidence["disagreements"] == []
    factor = gamete.compare(fits).bayes_factor("adjusted_density", "density")
    assert factor == pytest.approx(4862, rel=0.03)


@pytest.mark.parametrize("seeds", [25, slow(400)])
@pytest.mark.parametrize("sweep", SWEEPS)
def test_the_errors_cover(pines, sweep, seeds):
    model = pines["density"]
    model = replace(model, steps=model.steps[SWEEPS[sweep]], data=None)
    fits = (sample(model, evidence="all", seed=seed, draws=500) for seed in range(seeds))
    rows = [errors_of(fit, PINES_EVIDENCE["density"]) for fit in fits]
    for method in ("chib", "bridge", "stepping-stones"):
        classics.assert_standard([row[method] for row in rows])


def test_onion(reference_data):
    fits = [sample(classics.onion(reference_data, name), draws=1500) for name in ONION_EVIDENCE]
    for fit, exact in zip(fits, ONION_EVIDENCE.values(), strict=True):
        assert_close(errors_of(fit, exact))
    assert gamete.compare(fits).bayes_factor("logistic", "gompertz") == pytest.approx(21.4, abs=0.8)


@settings(max_examples=8)
@given(st.integers(1, 6), st.integers(0, 1000))
def test_a_normal_posterior_makes_laplace_exact(size, seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(10, size)) * 10 ** rng.uniform(-2, 2, size)
    y, constant = rng.normal(size=10), math.log(2 * math.pi) / 2
    model = Model(
        lambda b: -((y - x @ b) ** 2) / 2 - constant,
        lambda b: -(b**2) / 2 - constant,
        [REAL] * size,
    )
    exact = stats.multivariate_normal(cov=np.eye(10) + x @ x.T).logpdf(y)
    result = sample(model, seed=seed, chains=2, draws=400)
    assert result.evidence["estimates"]["laplace"]["value"] == pytest.approx(exact, abs=1e-5)
    assert_close(errors_of(result, exact))


def test_chib_over_three_blocks_with_latent_classes():
    y, chances = np.array([1.0, 0, 1, 1]), np.array([0.2, 0.9])

    def classes(theta):
        rates = np.where(y[:, None], chances, 1 - chances) * [1 - theta[0], theta[0]]
        return rates[:, 1] / rates.sum(axis=1)

    def log_bernoulli(outcomes, p):
        return np.log(np.where(outcomes, p, 1 - p)).sum()

    def beta(theta):
        return 1 + theta[1:].sum(), 5 - theta[1:].sum()

    def draw_classes(part):
        return Gibbs(
            [f"z[{i + 1}]" for i in range(4)[part]],
            lambda theta, rng: rng.random(2) < classes(theta)[part],
            lambda theta: log_bernoulli(theta[1:][part], classes(theta)[part]),
        )

    draw_p = Gibbs(
        "p", lambda t, rng: rng.beta(*beta(t)), lambda t: stats.beta._logpdf(t[0], *beta(t))
    )
    model = Model(
        lambda theta: log_bernoulli(y, chances[theta[1:].astype(int)]),
        lambda theta: log_bernoulli(theta[1:], theta[0]),
        {"p": (0, 1), "z": [(0, 1)] * 4},
        integers="z",
        steps=[draw_p, draw_classes(slice(2)), draw_classes(slice(2, 4))],
    )
    rate = np.linspace(0.2, 0.9, 20_001)
    exact = math.log(np.trapezoid(rate**3 * (1 - rate), rate) / 0.7)
    assert_close(errors_of(sample(model, draws=500), exact))
    undeclared = sample(replace(model, integers=(), start=[0.5, 1, 1, 1, 1]), draws=50)
    assert "list it in `integers`" in undeclared.evidence["skipped"]["bridge"]


def test_a_conditional_without_its_constant_is_caught(pines):
    line, variance = pines["density"].steps
    careless = replace(variance, log_density=lambda theta: variance.log_density(theta) + 0.5)
    result = sample(replace(pines["density"], steps=[line, careless]))
    assert "The chib and bridge estimates differ by 0.5" in str(result)
    assert result.evidence["log_marginal_likelihood"] == pytest.approx(-309.924, abs=0.03)


@pytest.mark.parametrize(
    ("log_prior", "bounds", "flat"),
    [
        (None, REAL, True),
        (None, POSITIVE, True),
        (None, (-5, 5), False),
        (lambda x: 0.0, (None, 3), True),
        (lambda x: -np.log(x), POSITIVE, True),
        (lambda x: -np.log(x * (1 - x)), (0, 1), True),
        (lambda x: -0.5 * np.log(x * (1 - x)), (0, 1), False),
        (lambda x: -0.999 * np.log(x) - 0.001 * x, POSITIVE, False),
        (lambda x: -1.001 * np.log(x) - 0.001 / x, POSITIVE, False),
        (lambda x: -np.log1p(x**2), REAL, False),
        (lambda x: -(x**2) / 1e24, REAL, False),
        (lambda x: -math.exp(x[0]) + x[0], REAL, False),
    ],
)
def test_improper_priors_are_found_without_being_declared(log_prior, bounds, flat):
    model = Model(lambda theta: 0.0, log_prior, {"x": bounds})
    assert flat_priors(model, np.array([0.3])) == ["x"] * flat
    assert flat_priors(replace(model, flat="x"), np.array([0.3])) == ["x"]


def hierarchy(log_hyperprior, sd=lambda tau: tau):
    def log_prior(theta):
        mu, tau = theta[:2]
        return log_hyperprior(mu, tau) + stats.norm.logpdf(theta[2:], mu, sd(tau)).sum()

    return Model(lambda theta: 0.0, log_prior, {"mu": REAL, "tau": POSITIVE, "b": [REAL] * 4})


@pytest.mark.parametrize(
    ("model", "flat"),
    [
        (hierarchy(lambda mu, tau: -(mu**2) - tau), []),
        (hierarchy(lambda mu, tau: -(mu**2) / 1e12 - np.log1p(tau**2)), []),
        (
            hierarchy(
                lambda mu, tau: -(mu**2) - 0.999 * np.log(tau) - tau / 1e3, lambda t: t**-0.5
            ),
            [],
        ),
        (hierarchy(lambda mu, tau: -tau), ["mu"]),
        (hierarchy(lambda mu, tau: -(mu**2)), ["tau"]),
        (hierarchy(lambda mu, tau: -(mu**2) - np.log(tau), np.sqrt), ["tau"]),
        (hierarchy(lambda mu, tau: -np.log(tau), lambda t: t**-0.5), ["mu", "tau"]),
    ],
)
def test_improper_hyperpriors_are_found(model, flat):
    assert flat_priors(model, np.array([0.4, 1.3, -0.7, 0.1, 2.0, 1.1])) == flat


def test_mass_beyond_the_reach_of_floats_is_reported():
    model = Model(lambda p: 10 * np.log(p), lambda p: -0.95 * np.log(p * (1 - p)), {"p": (0, 1)})
    assert "p comes as near to 1 as floats can" in sample(model).evidence["disagreements"][-1]


def test_a_default_run_is_long_enough_for_the_evidence_of_many_parameters():
    size, constant = 120, math.log(2 * math.pi) / 2
    draw = Gibbs("x", lambda theta, rng: rng.normal(size=size))
    model = Model(
        lambda x: 0.0, lambda x: -(x**2) / 2 - constant, {"x": [REAL] * size}, steps=[draw]
    )
    assert_close(errors_of(sample(model, evidence="bridge"), 0))
