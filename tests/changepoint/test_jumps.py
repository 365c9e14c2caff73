"""The reversible-jump sampler: its prior, the joint distribution, and the exact route."""

import numpy as np
import pandas as pd
import pytest

from gamete import find_changepoints
from gamete.changepoint.jumps.chain import JumpChain, build_target
from gamete.changepoint.jumps.moves import EVENTS, LOG_HEIGHT, PLACE, TIME, run_sweeps
from gamete.changepoint.priors import Prior, log_count_prior
from gamete.changepoint.process import from_periods, from_times
from tests.changepoint import twins
from tests.harness import assert_close, columns, joint_distribution_scores, z_scores

PRIOR = Prior(2.0, None, 6)
EXPOSURE = 4.0


def statistics(positions, heights, shape, rate):
    return {
        "k": len(positions),
        "none": len(positions) == 0,
        "first": [*positions, 1][0],
        "shortest": np.diff([0, *positions, 1]).min(),
        "low": heights[0] < 0.5,
        "rise": heights[-1] > 2 * heights[0],
        "shape": shape,
        "rate": rate,
    }


def state_of(chain):
    rows, k = chain.state.rows, chain.state.k[0]
    return rows[1 : k + 1, TIME], np.exp(rows[: k + 1, LOG_HEIGHT]), *chain.state.height_prior


def joint_scores(spoil):
    """With a fixed exposure, as the hyperprior's scale must not follow the simulated data."""
    rng = np.random.default_rng(1)
    empty = from_times(np.array([0.5]))._replace(total=EXPOSURE)
    chain = JumpChain(spoil(build_target(empty, PRIOR)), PRIOR, rng)

    def draw_data():
        positions, heights, *_ = state_of(chain)
        counts = rng.poisson(EXPOSURE * heights * np.diff([0, *positions, 1]))
        ends = np.concatenate([[0], positions, [1]])
        times = np.sort(rng.uniform(np.repeat(ends[:-1], counts), np.repeat(ends[1:], counts)))
        chain.target = chain.target._replace(process=from_times(times)._replace(total=EXPOSURE))
        chain.state.rows[:, EVENTS] = np.searchsorted(times, chain.state.rows[:, PLACE])

    return joint_distribution_scores(
        lambda: statistics(*twins.draw_prior(rng, PRIOR.expected, PRIOR.most)),
        lambda: run_sweeps(rng, chain.state, chain.target, 2),
        draw_data,
        lambda: statistics(*state_of(chain)),
        10_000,
    )


def test_the_prior_comes_back_with_the_likelihood_off():
    rng = np.random.default_rng(0)
    process = from_times(twins.simulate(50, [0, 0.2, 1], [9, 1]))
    chain, rows = JumpChain(build_target(process, PRIOR, power=0.0), PRIOR, rng), []
    for _ in range(20_000):
        run_sweeps(rng, chain.state, chain.target, 2)
        rows.append(statistics(*state_of(chain)))
    prior = columns([statistics(*twins.draw_prior(rng, PRIOR.expected, PRIOR.most)) for _ in rows])
    means = {name: values.mean() for name, values in prior.items()}
    errors = {name: values.std() / len(rows) ** 0.5 for name, values in prior.items()}
    assert_close(z_scores(columns(rows), means, errors))


def test_the_prior_of_k_comes_back_on_uneven_periods():
    edges, prior = np.array([0, 0.1, 0.15, 0.5, 0.9, 1]), Prior(2.0, None, 4)
    target = build_target(from_periods(edges, np.ones(5), np.ones(5)), prior, power=0.0)
    k = JumpChain(target, prior, np.random.default_rng(0)).sample(10_000, 5)["k"]
    expected = dict(enumerate(np.exp(log_count_prior(prior))))
    assert_close(z_scores({count: k == count for count in expected}, expected))


def test_the_joint_distribution_is_kept():
    assert_close(joint_scores(lambda target: target))


def test_a_birth_ratio_that_is_off_by_a_quarter_fails():
    def spoil(target):
        return target._replace(log_priors=target.log_priors + np.log(1.25) * np.arange(7))

    with pytest.raises(AssertionError, match="standard errors"):
        assert_close(joint_scores(spoil))


@pytest.mark.parametrize("periods", [False, True])
def test_it_agrees_with_the_exact_route(periods):
    data, options = twins.simulate(150, [0, 0.3, 0.7, 1], [4, 1, 2]), {"start": 0, "end": 1}
    if periods:
        data, options = pd.DataFrame({"y": np.histogram(data, 15)[0]}), {"count": "y"}
    exact = find_changepoints(data, **options, draws=10_000)
    jumps = find_changepoints(data, **options, sampler="rj", draws=5000)
    assert jumps.converged
    drawn = {name: values for name, (_, values) in jumps.draws.variables.items()}
    drawn["first_rate"] = drawn["height"][..., 0]
    names = ("first_rate", "alpha", "beta")
    means, errors = ({x: exact.parameters[x][key] for x in names} for key in ("mean", "mcse"))
    assert_close(z_scores(drawn, means, errors))
    assert_close(
        z_scores({k: drawn["k"] == k for k in range(6)}, {k: exact.k[k] for k in range(6)})
    )
    first = {"first": drawn["position"][drawn["k"] == 2, 0]}
    assert_close(z_scores(first, {"first": exact.summary["given_k"]["2"][0]["mean"]}))


def test_the_cap_grows_and_the_threads_change_no_draw():
    counts = pd.DataFrame({"y": np.repeat(20 + 200 * (np.arange(36) % 2), 4)})
    one, two = (
        find_changepoints(counts, count="y", sampler="rj", draws=50, jobs=jobs) for jobs in (1, 2)
    )
    assert one.parameters["k"]["q2.5"] >= 35
    assert one.summary == two.summary
