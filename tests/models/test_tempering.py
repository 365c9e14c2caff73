"""Far-apart modes: tempering weighs them, annealing finds them, and sintering mixes."""

import math
from dataclasses import replace

import numpy as np
import pytest
from numba import njit

import gamete
from gamete import Gibbs, InputError, Metropolis, Model, anneal, sample
from tests.harness import assert_close, slow, z_scores
from tests.models import curves

CENTRES = np.array([[-30.0, 10], [25, 30], [5, -35]])
WIDTHS, WEIGHTS = np.array([0.3, 1.0, 0.6]), np.array([0.2, 0.5, 0.3])


@njit
def log_mixture(theta):
    total = -np.inf
    for k in range(3):
        squares = (theta[0] - CENTRES[k, 0]) ** 2 + (theta[1] - CENTRES[k, 1]) ** 2
        height = math.log(WEIGHTS[k] / (2 * math.pi * WIDTHS[k] ** 2))
        total = np.logaddexp(total, height - squares / (2 * WIDTHS[k] ** 2))
    return total


MODES = Model(log_mixture, None, {"x": [(-50, 50)] * 2})


def weight_scores(result):
    points = result.draws.variables["x"][1]
    distances = ((points[:, :, None] - CENTRES) ** 2).sum(axis=-1)
    drawn = {k: distances.argmin(axis=-1) == k for k in range(3)}
    drawn["spread"] = (distances / WIDTHS**2).min(axis=-1)
    return z_scores(drawn, dict(enumerate(WEIGHTS)) | {"spread": 2})


@pytest.mark.parametrize("draws", [None, slow(200_000)])
@pytest.mark.parametrize("tempering", ["parallel", "simulated"])
def test_tempering_recovers_the_weights(tempering, draws, tmp_path):
    result = sample(MODES, tempering=tempering, draws=draws, out=tmp_path)
    assert result.converged
    assert_close(weight_scores(result))
    estimates = result.evidence["estimates"].items()
    assert_close({k: (x["value"] + math.log(100**2)) / x["se"] for k, x in estimates if x["se"]})
    assert all(x.startswith("Laplace") for x in result.evidence["disagreements"])
    assert str(gamete.load(tmp_path)) == str(result)


@pytest.mark.parametrize("tempering", ["parallel", "simulated"])
def test_tempering_recovers_the_prior_without_a_likelihood(tempering):
    model = Model(lambda theta: 0.0, lambda theta: 2 * math.log(theta[0]) - theta[0], [(0, None)])
    (_, draws), *_ = sample(model, tempering=tempering, evidence="none").draws.variables.values()
    assert_close(z_scores({"x": draws[..., 0], "xx": draws[..., 0] ** 2}, {"x": 3, "xx": 12}))


def test_plain_metropolis_visibly_fails():
    result = sample(replace(MODES, steps=[Metropolis()]), chains=8, draws=5000, evidence="none")
    assert not result.converged
    assert (np.ptp(result.draws.variables["x"][1], axis=1) < 12).all(), "no chain leaves its mode"


def test_the_ladder_evens_out_its_swaps_however_vague_the_prior():
    def swaps(width):
        model = replace(MODES, bounds={"x": [(-width, width)] * 2})
        levels = sample(model, tempering="parallel", draws=500).summary["sampler"]["levels"]
        return [level["swap_acceptance"] for level in levels[:-1]]

    near, vague = swaps(50), swaps(1e6)
    assert len(vague) > 2 * len(near)
    assert 0.35 < min(near + vague) < np.mean(near + vague) < 0.7


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"bounds": {"x": [(None, None)] * 2}}, r"that of x\[1\] has no finite integral"),
        ({"steps": [Gibbs("x", lambda theta, rng: theta)]}, "cannot run at another temperature"),
    ],
)
def test_what_cannot_be_tempered_is_refused(changes, message):
    with pytest.raises(InputError, match=message):
        sample(replace(MODES, **changes), tempering="parallel")


def test_annealing_finds_every_mode_and_ranks_them(tmp_path):
    result = anneal(MODES, runs=30, sweeps=300, out=tmp_path)
    order = np.argsort(-WEIGHTS / WIDTHS**2)
    assert result.converged
    assert result.modes[["x[1]", "x[2]"]].to_numpy() == pytest.approx(CENTRES[order], abs=1e-3)
    assert result.modes["runs"].sum() == 30
    assert str(gamete.load(tmp_path)) == str(result)


def test_annealing_gives_the_mode_on_the_users_own_scale():
    def log_density(theta):
        return 4 * math.log(theta[0]) - 2 * theta[0] - (theta[1] - 6.3) ** 2

    model = Model(log_density, None, {"x": (0, None), "k": (0, 20)}, integers="k")
    result = anneal(model, runs=2, sweeps=300)
    assert result.mode == pytest.approx({"x": 2, "k": 6}, abs=1e-3)
    assert len(result.modes) == 1


def test_annealing_a_rugged_surface():
    @njit
    def rastrigin(x):
        return -(x**2 + 10 - 10 * np.cos(2 * np.pi * x)).sum()

    result = anneal(Model(rastrigin, None, [(-4, 6)] * 4))
    assert list(result.mode.values()) == pytest.approx([0] * 4, abs=1e-4)


def test_sintering_matches_the_exact_posterior_and_beats_the_finest_model_alone():
    finest, jumps = curves.levels(128)
    sintered = sample(finest, sintering=jumps, draws=10_000, thin=4, evidence="none")
    mean, sd = curves.exact_posterior(128)
    gaps = (sintered.draws.variables["f"][1] - mean) / sd
    nodes = range(0, 129, 9)
    assert_close(z_scores({k: gaps[..., k] for k in nodes}, dict.fromkeys(nodes, 0)))
    assert_close(z_scores({k: gaps[..., k] ** 2 for k in nodes}, dict.fromkeys(nodes, 1)))
    alone = sample(finest, draws=2000, thin=20, evidence="none")
    assert sintered.converged
    assert sintered.summary["convergence"]["min_ess"] > 3 * alone.summary["convergence"]["min_ess"]


MIRRORED = Model(njit(lambda x: -50 * (abs(x[0]) - 1) ** 2), None, {"x": (-3, 3)})


@pytest.mark.parametrize("seed", range(6))
def test_by_default_a_second_mode_is_found_and_weighed(seed):
    result = sample(MIRRORED, chains=2, seed=seed)
    assert result.converged
    assert result.summary["sampler"]["method"] == "parallel tempering"
    assert_close(z_scores({"above": result.draws.variables["x"][1] > 0}, {"above": 0.5}))


def test_a_mode_that_cannot_be_tempered_is_named():
    result = sample(replace(MIRRORED, bounds={"x": (None, None)}), chains=1)
    assert not result.converged
    assert "there is another mode near x =" in str(result)


@pytest.mark.parametrize(
    "log_density",
    [
        lambda x: -2 * np.log1p(x**2 / 3).sum(),
        lambda x: -(x[0] ** 2) / 2 - 8 * (x[1] - x[0] ** 2) ** 2,
    ],
    ids=["long tails", "curved ridge"],
)
def test_one_awkward_mode_is_not_taken_for_two(log_density):
    model = Model(njit(log_density), None, [(None, None)] * 2)
    for seed in range(5):
        assert sample(model, evidence="none", seed=seed).converged


def test_annealing_that_stalls_says_so():
    chain = njit(lambda x: -((x[0] - 5) ** 2 + 1e4 * np.sum((x[1:] - x[:-1]) ** 2)) / 2)
    result = anneal(Model(chain, None, [(-50, 50)] * 60), runs=3, sweeps=100)
    assert not result.converged
