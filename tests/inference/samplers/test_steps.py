"""Every step keeps the joint distribution of a model with each kind of bound."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gamete import Gibbs, Hastings, Metropolis, Model, Slice, sample
from gamete.inference.samplers.slots import whole_model
from gamete.inference.samplers.state import JACOBIAN
from gamete.inference.samplers.tempering import PRIOR_ONLY, LadderWalker, rungs_of
from gamete.inference.samplers.walker import Walker
from tests.harness import assert_close, joint_distribution_scores, z_scores

BOUNDS = {"mean": (None, None), "rate": (0, None), "p": (2, 3), "low": (None, 1), "k": (1, 4)}


class Toy:
    """Normal data whose mean is a sum of the parameters, and whose precision is `rate`."""

    def __init__(self, seed, likelihood=True):
        self.rng, self.y = np.random.default_rng(seed), np.zeros(2 * likelihood)

    def draw_prior(self):
        rng = self.rng
        drawn = rng.normal(), rng.gamma(3) / 2, 2 + rng.beta(2, 3), 1 - rng.exponential()
        return np.array([*drawn, rng.choice(4, p=[0.1, 0.2, 0.3, 0.4]) + 1])

    @staticmethod
    def log_prior(theta):
        mean, rate, p, low, k = theta.tolist()
        return -(mean**2) / 2 - 2 * rate + low + math.log(rate**2 * (p - 2) * (3 - p) ** 2 * k)

    @staticmethod
    def centre(theta):
        return theta[0] + 2 * theta[2] + theta[3] / 2 + theta[4] / 2

    def log_likelihood(self, theta):
        gaps = self.y - self.centre(theta)
        return (len(gaps) * math.log(theta[1]) - theta[1] * (gaps @ gaps)) / 2

    def draw_data(self, theta):
        self.y[:] = self.rng.normal(self.centre(theta), theta[1] ** -0.5, len(self.y))

    def draw_rate(self, theta, rng, shape=3):
        gaps = self.y - self.centre(theta)
        return rng.gamma(shape + len(gaps) / 2) / (2 + gaps @ gaps / 2)

    def draw_mean_and_k(self, theta, rng):
        count, options = len(self.y), np.arange(1.0, 5.0)
        gaps = self.y.sum() - count * (self.centre(theta) - theta[0] + (options - theta[4]) / 2)
        precision = 1 + count * theta[1]
        weights = options * np.exp(-theta[1] * gaps**2 / (2 * precision * max(count, 1)))
        k = rng.choice(4, p=weights / weights.sum())
        return rng.normal(theta[1] * gaps[k] / precision, precision**-0.5), k + 1

    def statistics(self, theta):
        named = dict(zip(BOUNDS, theta, strict=True))
        squares = {f"{name} squared": value**2 for name, value in named.items()}
        return named | squares | {"fit": self.log_likelihood(theta), "top": theta[4] == 4}


def stretch(theta, rng):
    return theta[1] * math.exp(rng.normal())


def stretch_density(new, old):
    return -math.log(new[1]) - math.log(new[1] / old[1]) ** 2 / 2


def hop(theta, rng):
    return theta[4] + rng.choice([-1, 1])


SWEEPS = {
    "metropolis": lambda toy: [Metropolis()],
    "slice": lambda toy: [Slice()],
    "gibbs": lambda toy: [Gibbs("rate", toy.draw_rate), Gibbs(["mean", "k"], toy.draw_mean_and_k)],
    "hastings": lambda toy: [
        Hastings("rate", stretch, stretch_density),
        Hastings("k", hop, "symmetric"),
    ],
    "mixed": lambda toy: [
        Slice(["p", "rate"]),
        Gibbs("rate", toy.draw_rate),
        Metropolis(["mean", "low", "k"]),
        Hastings("rate", stretch, stretch_density),
    ],
}
WRONG_SWEEPS = {
    "not symmetric": lambda toy: [Hastings("rate", stretch, "symmetric")],
    "wrong shape": lambda toy: [Gibbs("rate", lambda theta, rng: toy.draw_rate(theta, rng, 3.5))],
}


def scores(sweep, iterations, likelihood=True, ladder=None):
    toy, rng = Toy(1, likelihood), np.random.default_rng(2)
    model = Model(toy.log_likelihood, toy.log_prior, BOUNDS, integers="k", steps=sweep(toy))
    toy.draw_data(toy.draw_prior())
    slot = whole_model(model)
    walker = (
        LadderWalker(rungs_of(slot, PRIOR_ONLY, ladder), rng)
        if ladder is not None
        else Walker([slot], rng)
    )
    for window in range(1, 11):
        walker.sample(1, 20)
        walker.adapt(window / 10)

    def draw_prior():
        kept, theta = toy.y.copy(), toy.draw_prior()
        toy.draw_data(theta)
        statistics = toy.statistics(theta)
        toy.y[:] = kept
        return statistics

    def draw_data():
        toy.draw_data(walker.theta)
        for number in range(len(walker.slots)):
            walker.weigh_natural(walker.state.points[number, 0], number)

    # The other rungs need some sweeps to follow new data.
    sweeps = 1 if ladder is None else 8
    return joint_distribution_scores(
        draw_prior,
        lambda: walker.sample(1, sweeps),
        draw_data,
        lambda: toy.statistics(walker.theta),
        iterations,
    )


@pytest.mark.parametrize("name", SWEEPS)
@pytest.mark.parametrize("likelihood", [False, True])
def test_sweeps_keep_the_joint_distribution(name, likelihood):
    assert_close(scores(SWEEPS[name], 4000 if likelihood else 2000, likelihood))


def test_parallel_tempering_keeps_it():
    assert_close(scores(SWEEPS["metropolis"], 1500, ladder=np.array([1, 0.3, 0])))


@pytest.mark.thorough
@pytest.mark.parametrize("name", SWEEPS)
def test_sweeps_keep_it_over_a_long_run(name):
    assert_close(scores(SWEEPS[name], 100_000))


@pytest.mark.parametrize("name", WRONG_SWEEPS)
def test_a_wrong_step_fails(name):
    with pytest.raises(AssertionError, match="standard errors"):
        assert_close(scores(WRONG_SWEEPS[name], 4000))


@given(
    low=st.none() | st.floats(-100, 0),
    high=st.none() | st.floats(0.01, 100),
    free=st.floats(-8, 8),
)
def test_the_free_scale_inverts_and_has_the_stated_jacobian(low, high, free):
    model = Model(lambda theta: 0.0, None, [(low, high)])
    walker, thetas = Walker([whole_model(model)], np.random.default_rng(0)), []
    for step in (-1e-3, 1e-3, 0):
        (parts,) = walker.weigh(np.array([free + step]))
        thetas.append(walker.theta[0])
    slope = abs(thetas[1] - thetas[0]) / 2e-3
    assert parts[JACOBIAN] == pytest.approx(math.log(slope), abs=1e-4)
    assert walker.weigh_natural(walker.theta)[0] == pytest.approx(parts, abs=1e-6)
    assert walker.to_free(walker.theta)[0] == pytest.approx([free], abs=1e-6)


@pytest.mark.parametrize("step", [Metropolis(), Slice()], ids=["metropolis", "slice"])
def test_moments_where_the_fitted_t_does_most_of_the_work(step):
    model = Model(lambda x: 2 * math.log(x[0]) - x[0], None, {"x": (0, None)}, steps=[step])
    _, x = sample(model, draws=5000, evidence="none").draws.variables["x"]
    drawn = {"mean": x, "variance": (x - 3) ** 2, "low": x < 1}
    assert_close(z_scores(drawn, {"mean": 3, "variance": 3, "low": 1 - 2.5 / math.e}))
