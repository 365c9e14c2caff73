"""The exact route against published figures, slow twins, and the truth."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import logsumexp, softmax

from gamete import find_changepoints
from gamete.changepoint.exact import evidence, grid, planning, tables
from gamete.changepoint.priors import HeightPrior, Prior, log_count_prior, log_position_constants
from gamete.changepoint.process import from_times
from tests.changepoint import twins
from tests.harness import assert_close, slow, z_scores

UNIT = {"start": 0, "end": 1}
EDGES = np.array([0, 1, 2, 4, 5, 8, 9, 10.5])
PERIODS = pd.DataFrame(
    {"t": EDGES[:-1], "y": [3, 9, 0, 14, 30, 2, 1], "e": [1, 2.5, 0, 1.5, 3, 2, 1]}
)
SHAPES = {
    "none": ([0, 1], [1]),
    "weak": ([0, 0.6, 1], [1, 1.15]),
    "sharp": ([0, 0.4, 1], [1, 1000]),
    "burst": ([0, 0.4, 0.400004, 1], [1, 1000, 1]),
    "many": (np.linspace(0, 1, 42), 1 + 4 * (np.arange(41) % 2)),
}


def marginals(result):
    return result.tables["k"]["log_marginal_likelihood"].to_numpy()


def drawn(result, name):
    return result.draws.variables[name][1]


def test_coal_matches_the_reference(reference_data):
    folder = reference_data / "classics"
    result = find_changepoints(folder / "coal.csv", start=0, end=40907, height_prior="1,200")
    k = result.k
    found = {"E(k)": sum(count * p for count, p in k.items())}
    found["E(s1 given k=1)"] = result.summary["given_k"]["1"][0]["mean"]
    for count, value in enumerate(marginals(result)):
        found[f"P(k={count})"], found[f"log_marginal_likelihood(k={count})"] = k[count], value
        found[f"P(k={count} given 1<=k<=6)"] = k[count] / sum(k[j] for j in range(1, 7))
    rows = pd.read_csv(folder / "reference.csv").query("dataset == 'coal'")
    assert len(rows) > 20
    for row in rows.itertuples():
        assert found[row.quantity] == pytest.approx(row.value, abs=row.tolerance), row.quantity


@pytest.mark.parametrize("most", [4, 30])
def test_times_match_the_midpoint_rule(most):
    times = twins.simulate(12, [0, 0.3, 1], [6, 1])
    result = find_changepoints(times, **UNIT, height_prior=(0.7, 0.1), max_changes=most)
    coarse, fine = (twins.midpoint_marginals(times, 0.7, 0.1, 4, pieces) for pieces in (30, 60))
    assert marginals(result)[:5] == pytest.approx(fine + (fine - coarse) / 3, abs=2e-4)


def test_a_low_cap_loses_no_count_to_underflow():
    times = twins.simulate(600, [0, 0.3, 0.301, 0.7, 0.701, 1], [1, 2000, 1, 3000, 1])
    result = find_changepoints(times, **UNIT, height_prior=(0.3, 1e-6), max_changes=2)
    plain = twins.midpoint_marginals(times, 0.3, 1e-6, 0, 1)
    assert marginals(result)[0] == pytest.approx(plain[0])
    assert (np.diff(marginals(result)) > 100).all()
    assert drawn(result, "position").mean(axis=(0, 1)) == pytest.approx([0.7, 0.701], abs=1e-4)
    assert "depends on --max-changes" in " ".join(str(result).split())


def test_counts_match_enumeration():
    options = {"count": "y", "exposure": "e", "end": EDGES[-1]}
    data = EDGES, PERIODS["y"].to_numpy(), PERIODS["e"].to_numpy()
    fixed = find_changepoints(PERIODS, **options, height_prior=(2, 0.5))
    assert marginals(fixed) == pytest.approx(twins.enumerate_periods(*data, 2, 0.5), abs=1e-5)

    shape, rate, weights = twins.hyperprior_grid(PERIODS["y"].sum() / PERIODS["e"].sum())
    joint = twins.enumerate_periods(*data, shape, rate) + weights
    result = find_changepoints(PERIODS, **options, draws=5000)
    assert marginals(result)[1:] == pytest.approx(logsumexp(joint, axis=(1, 2))[1:], abs=2e-3)
    assert marginals(result)[0] == pytest.approx(logsumexp(joint[0]), abs=1e-5)
    joint += stats.poisson.logpmf(np.arange(7), 3)[:, None, None]
    posterior, error = softmax(joint), result.summary["error"]
    assert list(result.k.values()) == pytest.approx(posterior.sum((1, 2)), abs=error["probability"])
    total = logsumexp(joint) - stats.poisson.logcdf(6, 3)
    reported = result.summary["evidence"]["log_marginal_likelihood"]
    assert reported == pytest.approx(total, abs=error["log_marginal_likelihood"])
    means = {"alpha": (posterior * shape).sum(), "beta": (posterior * rate).sum()}
    assert_close(z_scores({name: drawn(result, name) for name in means}, means))


def test_draws_agree_with_the_positions_by_quadrature():
    result = find_changepoints(twins.simulate(60, [0, 0.5, 1], [1, 4]), **UNIT, draws=5000)
    k, positions = drawn(result, "k"), drawn(result, "position")
    assert len(np.unique(positions[k > 0, 0])) == (k > 0).sum()
    assert (np.diff(positions)[k > 1, 0] > 0).all()
    for count in (1, 2, 3):
        for change, exact in enumerate(result.summary["given_k"][str(count)]):
            own = positions[k == count, change]
            draws = {"mean": own, "low": own < exact["q2.5"], "high": own < exact["q97.5"]}
            assert_close(z_scores(draws, {"mean": exact["mean"], "low": 0.025, "high": 0.975}))


@pytest.mark.parametrize("name", ["none", "weak", "sharp", "burst", slow("many")])
def test_the_stated_error_covers_that_against_every_gap(name):
    process = from_times(twins.simulate(2500, *SHAPES[name], seed=1))
    prior = Prior(3.0, HeightPrior(0.5, 0.01), 80 if name == "many" else 30)
    plan = planning.plan_grid(process, prior)
    found = evidence.weigh_counts(process, prior, plan)
    edges = found.grid.edges
    for _ in range(2):  # the long gaps beside a change need more than two nodes
        edges = np.union1d(edges, (edges[1:] + edges[:-1]) / 2)
    every_gap = grid.build_grid(process, np.union1d(process.breaks, edges))
    joint = tables.log_totals(every_gap.nodes, prior.heights, found.countings[0])
    joint += log_count_prior(prior) + log_position_constants(process, prior.most)
    assert found.probabilities == pytest.approx(softmax(joint), abs=found.probability_error)
    assert found.probability_error < 0.005
    error = found.probabilities @ found.errors
    assert logsumexp(found.log_joint) == pytest.approx(logsumexp(joint), abs=error)


@pytest.mark.thorough
def test_a_short_burst_is_found_among_many_events():
    burst = 0.4 + np.linspace(0, 1e-7, 14)
    result = find_changepoints(np.append(twins.simulate(100_000, [0, 1], [1]), burst), **UNIT)
    assert result.k[2] > 0.9
    assert result.changes["position"].tolist() == pytest.approx([0.4, 0.4 + 1e-7], abs=2e-8)


def test_a_burst_that_only_a_wide_height_prior_explains_is_found():
    times = np.append(twins.simulate(250, [0, 1], [1]), 0.4 + np.linspace(0, 1e-6, 7))
    assert find_changepoints(times, **UNIT, draws=100).k[2] > 0.8


def test_the_cap_grows_with_the_changes():
    counts = np.random.default_rng(2).poisson(np.repeat(20 + 60 * (np.arange(46) % 2), 5))
    result = find_changepoints(pd.DataFrame({"y": counts}), count="y")
    assert result.summary["dispersion"] == 1
    assert sum(p for k, p in result.k.items() if 45 <= k <= 70) > 0.999
    assert result.k[result.summary["max_changes"]] < 1e-6
    sure = result.changes.query("probability > 0.9")
    assert sure["position"].tolist() == list(range(6, 227, 5))


def test_the_unit_and_origin_of_time_change_nothing():
    times = twins.simulate(80, [0, 0.5, 1], [1, 3])
    base, moved = find_changepoints(times), find_changepoints(1e6 * times[::-1] - 3e7, jobs=1)
    assert moved.k == pytest.approx(base.k, abs=1e-6)
    assert (moved.changes["position"] + 3e7).tolist() == pytest.approx(
        (1e6 * base.changes["position"]).tolist()
    )
    assert 1e6 * moved.parameters["first_rate"]["mean"] == pytest.approx(
        base.parameters["first_rate"]["mean"]
    )


@pytest.mark.thorough
def test_the_truth_ranks_uniformly_among_the_draws():
    rng, ranks = np.random.default_rng(3), []
    while len(ranks) < 500:
        positions = twins.draw_prior(rng, 2, 30)[0]
        heights = rng.gamma(2, 20, len(positions) + 1)
        if len(times := twins.draw_events(rng, positions, heights, 1)) < 3:
            continue  # a choice by the data alone leaves the posterior as it is
        options = {"height_prior": (2, 1 / 20), "expected_changes": 2, "seed": len(ranks)}
        result = find_changepoints(times, **UNIT, **options, chains=1, draws=200, jobs=1)
        pairs = [
            (drawn(result, "k")[0], len(positions)),
            (drawn(result, "height")[0, :, 0], heights[0]),
            (np.nan_to_num(drawn(result, "position")[0, :, 0], nan=1), [*positions, 1][0]),
        ]
        ranks.append(
            [((x < y).sum() + rng.random() * (1 + (x == y).sum())) / 201 for x, y in pairs]
        )
    for column in np.transpose(ranks):
        assert stats.kstest(column, "uniform").pvalue > 0.001
