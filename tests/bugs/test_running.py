"""Whole runs with known answers: planning, cut(), the dialects, and starting values."""

import json

import numpy as np
import pytest
from scipy import stats

import gamete
from gamete.cli.main import run
from tests.harness import LIMIT


def fit(body, data=None, **options):
    options = {"draws": 1500, "warmup": 400, "chains": 2, "jobs": 1, "evidence": False} | options
    return gamete.run_bugs(f"model {{ {body} }}", data, **options)


def assert_moments(summary, mean, sd):
    assert abs(summary["mean"] - mean) < LIMIT * summary["mcse"]
    assert summary["sd"] == pytest.approx(sd, rel=0.1)


def on_grid(grid, log_density):
    weights = np.exp(log_density - log_density.max())
    mean = np.average(grid, weights=weights)
    return mean, np.sqrt(np.average((grid - mean) ** 2, weights=weights))


def samplers_of(result):
    return str(result.summary["samplers"])


def test_nodes_with_no_data_below_are_drawn_forwards_in_order():
    body = """m ~ dnorm(0, 1)  y ~ dnorm(m, 1)
        for (t in 2:5) { x[t] ~ dnorm(x[t - 1], 1) }  x[1] ~ dnorm(m, 4)"""
    result = fit(body, {"y": 2}, monitor="m,x")
    assert_moments(result.parameters["m"], 1, np.sqrt(0.5))
    assert_moments(result.parameters["x[5]"], 1, np.sqrt(4.75))
    assert "forward" in samplers_of(result)


@pytest.mark.parametrize("prior", ["dnorm(0, 1)", "dt(0, 1, 10000)"])
def test_cut_keeps_later_data_from_flowing_back(prior):
    body = f"""a ~ dnorm(0, 1)  y ~ dnorm(a, 1)  b ~ {prior}
        a.cut <- cut(a)  z ~ dnorm(a.cut + b, 9)  total <- a + b"""
    result = fit(body, {"y": 2, "z": 6}, monitor="a,b,total")
    assert_moments(result.parameters["a"], 1, np.sqrt(0.5))
    assert_moments(result.parameters["b"], 0.9 * 5, np.sqrt(0.1 + 0.81 * 0.5))
    assert_moments(result.parameters["total"], 5.5, np.sqrt(0.1 + 0.01 * 0.5))


def test_a_discrete_node_can_be_cut():
    body = "k ~ dbern(0.5)  y ~ dnorm(k, 1)  z ~ dnorm(cut(k) + b, 1)  b ~ dnorm(0, 1)"
    result, chance = fit(body, {"y": 1, "z": -4}, monitor="k,b"), 1 / (1 + np.exp(-0.5))
    assert_moments(result.parameters["k"], chance, np.sqrt(chance * (1 - chance)))
    assert_moments(
        result.parameters["b"], -2 - chance / 2, np.sqrt(0.5 + chance * (1 - chance) / 4)
    )


def test_dsum_conditions_on_the_total():
    result = fit("a ~ dpois(2)  b ~ dpois(6)  s ~ dsum(a, b)", {"s": 40}, monitor="a")
    assert_moments(result.parameters["a"], 10, np.sqrt(7.5))


def test_car_normal_is_the_intrinsic_prior_summing_to_zero():
    body = """s[1:4] ~ car.normal(adj[], w[], num[], 2)  a ~ dflat()
        for (i in 1:4) { y[i] ~ dnorm(a + s[i], 1) }"""
    y = np.array([1.0, 3, 2, 7])
    data = {"adj": [2, 1, 3, 2, 4, 3], "w": np.ones(6), "num": [1, 2, 2, 1], "y": y}
    differences, centring = np.diff(np.eye(4), axis=0), np.eye(4) - 0.25
    covariance = centring @ np.linalg.inv(np.eye(4) + 2 * differences.T @ differences) @ centring
    result = fit(body, data, monitor="a,s")
    assert_moments(result.parameters["a"], y.mean(), 0.5)
    assert_moments(result.parameters["s[4]"], (covariance @ y)[3], np.sqrt(covariance[3, 3]))


def test_i_censors_where_t_truncates():
    grid = np.linspace(-8, 8, 4001)
    prior = stats.norm.logpdf(grid)
    censored = fit("m ~ dnorm(0, 1)  y ~ dnorm(m, 1)I(2,)", monitor="m")
    assert_moments(censored.parameters["m"], *on_grid(grid, prior + stats.norm.logsf(2, grid)))
    assert_moments(fit("m ~ dnorm(0, 1)  y ~ dnorm(m, 1)T(2,)", monitor="m").parameters["m"], 0, 1)
    seen = prior + stats.norm.logpdf(2.5, grid)
    result = fit("m ~ dnorm(0, 1)  y ~ dnorm(m, 1)T(2,)", {"y": 2.5})
    assert_moments(result.parameters["m"], *on_grid(grid, seen - stats.norm.logsf(2, grid)))


def test_i_orders_two_means_without_normalising():
    result = fit("a ~ dnorm(0, 1)  b ~ dnorm(0, 1)I(a,)", monitor="a,b")
    assert_moments(result.parameters["a"], -1 / np.sqrt(np.pi), np.sqrt(1 - 1 / np.pi))


def test_a_jump_in_the_density_is_not_left_to_gradients():
    y, x, grid = np.array([0.1, -0.4, 1.2, 2.3, 1.9]), np.arange(1.0, 6), np.linspace(0, 6, 6001)
    body = "c ~ dunif(0, 6)  for (i in 1:5) { y[i] ~ dnorm(2 * step(x[i] - c), 1) }"
    result, means = fit(body, {"x": x, "y": y}), 2 * (x >= grid[:, None])
    assert_moments(result.parameters["c"], *on_grid(grid, stats.norm.logpdf(y, means).sum(axis=1)))
    assert "slice" in samplers_of(result) and "NUTS" not in samplers_of(result)


@pytest.mark.parametrize(
    ("body", "data", "check"),
    [
        ("x ~ dgamma(0.001, 0.001)  y ~ dunif(0, x)", {"y": 5000}, lambda x: x["q2.5"] > 5000),
        ("x ~ dpois(2)  y ~ dbin(0.5, x)", {"y": 300}, lambda x: x["q2.5"] >= 300),
        (
            "x ~ dnorm(0, 1e-6)  y ~ dpois(exp(x * 2000))",
            {"y": 20},
            lambda x: 0.001 < x["q50"] < 0.002,
        ),
        ("x ~ dnorm(1e6, 1)  y ~ dt(x, 1, 3)", {"y": 1e6}, lambda x: abs(x["mean"] - 1e6) < 0.2),
        ("x ~ dnorm(0, 1e-4)  y ~ dbin(x, 100)", {"y": 30}, lambda x: 0.28 < x["mean"] < 0.33),
        ("x ~ dnorm(0, 1e-4)  y ~ dinterval(2 * x, 90)", {"y": 1}, lambda x: x["q2.5"] > 45),
    ],
)
def test_starting_values_are_found(body, data, check):
    assert check(fit(body, data, monitor="x", draws=400, chains=4).parameters["x"])


@pytest.mark.parametrize(
    ("body", "options", "message"),
    [
        (
            "x ~ dgamma(1, 1)  y ~ dnorm(0, x)",
            {"inits": {"x": -1}},
            "x starts at -1, outside its range",
        ),
        ("x ~ dpois(1)  y ~ dbin(0.5, x)", {"inits": {"x": 1}}, r"line 1.*y.*starting values"),
        ("x ~ dpois(1)  y ~ dbin(0.5, x)", {"inits": {"x": 4.5}}, "whole number"),
        ("x ~ dpois(1)  y ~ dbin(0.5, x)", {"inits": {"x": [4, 5]}}, r"shape \[2\]"),
        ("x ~ dpois(1)  y ~ dbin(0.5, x)", {"inits": [{"x": 4}] * 3}, "--chains 3"),
        ("x ~ dunif(0, 2)  y ~ dunif(x - 1, x * x - x)", {}, r"No starting values.*y"),
        ("x ~ dflat()  y ~ dnorm(0, 1)", {}, "x has the improper prior"),
        ("y ~ dnorm(0, 1)", {}, "nothing to sample"),
    ],
)
def test_what_cannot_start_is_named(body, options, message):
    with pytest.raises(gamete.InputError, match=message):
        fit(body, {"y": 3}, **options)


def test_each_chain_begins_at_its_own_values():
    body = "x ~ dnorm(0, 0.001)  y ~ dnorm(x * x, 100)"
    result = fit(body, {"y": 100}, inits=[{"x": 10, "y": 1}, {"x": -10}], draws=50)
    np.testing.assert_allclose(result.draws.variables["x"][1].mean(axis=1), [10, -10], atol=0.1)
    assert not result.converged
    assert any("y are not used" in note for note in result.summary["notes"])


def test_threads_change_nothing():
    body = """for (i in 1:4) { z[i] ~ dbern(p)  y[i] ~ dt(z[i] * m, 1, 4) }
        p ~ dunif(0, 1)  m ~ dnorm(3, 1)  new ~ dnorm(m, 1)"""
    data = {"y": [0, 3, 2.5, 1]}
    one, two = (fit(body, data, jobs=jobs, thin=3, monitor="p,m,new").to_dict() for jobs in (1, 2))
    assert one == two


def test_the_marginal_likelihood_can_be_skipped(capsys):
    assert run(["bugs", "--example", "--no-evidence", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["settings"]["evidence"] is False


def test_the_command_reads_files_and_saves_a_result(tmp_path, capsys):
    files = {
        "model.bug": "model { for (i in 1:2) { for (j in 1:3) { y[i, j] ~ dnorm(m[i], t) } "
        "m[i] ~ dflat() } }",
        "y.txt": "list(y = structure(.Data = c(1, 2, 3, 40, 50, 60), .Dim = c(2, 3)))",
        "t.R": "t <- 3",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    model, *data = (str(tmp_path / name) for name in files)
    assert (
        run(
            [
                "bugs",
                model,
                "--data",
                data[0],
                "--data",
                data[1],
                "--json",
                "--out",
                str(tmp_path / "out"),
            ]
        )
        == 0
    )
    document = json.loads(capsys.readouterr().out)
    assert_moments(document["parameters"]["m[1]"], 2, 1 / 3)
    assert_moments(document["parameters"]["m[2]"], 50, 1 / 3)
    assert {source["name"] for source in document["inputs"]} == set(files)
    assert gamete.load(tmp_path / "out").posterior["posterior"]["m"].shape[2:] == (2,)


@pytest.mark.parametrize(
    ("trick", "enough", "too_little"),
    [
        ("y[1] ~ dpois(pow(m - 2, 2) / 2 + C)", 0.001, -0.2),
        ("y[2] ~ dbern(exp(-pow(m - 2, 2) / 2) / C)", 1, 0.8),
    ],
)
def test_a_trick_works_within_its_range_and_is_refused_beyond(trick, enough, too_little):
    body = f"m ~ dnorm(0, 1)  {trick}"
    assert_moments(fit(body, {"y": [0, 1], "C": enough}).parameters["m"], 1, np.sqrt(0.5))
    with pytest.raises(gamete.InputError, match=r"line 1.*y\[.*trick.*larger constant"):
        fit(body, {"y": [0, 1], "C": too_little})


def test_a_trick_that_only_might_leave_its_range_is_let_be():
    body = "m ~ dnorm(0, 1)  s ~ dunif(0.5, 2)  zero ~ dpois(log(s) + pow(m / s, 2) / 2 + 1)"
    assert abs(fit(body, {"zero": 0}).parameters["m"]["mean"]) < 0.1


def test_a_hard_edge_is_no_divergence():
    result = fit(
        "x ~ dpar(2, 1)  for (i in 1:4) { y[i] ~ dunif(0, x) }", {"y": [1, 5, 2, 3]}, draws=5000
    )
    assert_moments(result.parameters["x"], 6, np.sqrt(1.5))
    assert result.converged


def test_slices_join_nuts_where_edges_stop_it():
    body = "for (i in 1:12) { u[i] ~ dnorm(0, 1)  y[i] ~ dpois(u[i]) }"
    result, grid = fit(body, {"y": np.arange(12) == 0}, monitor="u"), np.linspace(0, 6, 6001)
    assert_moments(result.parameters["u[5]"], *on_grid(grid, -(grid**2) / 2 - grid))
    assert result.samplers[0]["chains_also_sliced"] == 2


@pytest.mark.parametrize("seed", range(4))
def test_no_chain_is_left_in_an_empty_segment(seed):
    body = """for (i in 1:60) { y[i] ~ dpois(rate[1 + step(i - k - 0.5)]) }  k ~ dcat(p[])
        for (j in 1:2) { rate[j] ~ dgamma(0.001, 0.001) }"""
    y = np.random.default_rng(1).poisson(np.repeat([6, 1], 30))
    result = fit(body, {"y": y, "p": np.ones(60)}, chains=16, draws=20, seed=seed, monitor="k")
    assert np.abs(result.draws.variables["k"][1] - 30).max() < 10


def test_a_trapped_chain_is_moved_unless_the_user_started_it_there():
    body = "x ~ dnorm(0, 0.01)  y ~ dnorm(x * x, 100)  z ~ dnorm(x, 0.3)"
    inits = [{"x": -10}, *[{"x": 10}] * 12]
    result = fit(body, {"y": 100, "z": 10}, inits=inits, chains=22, draws=5, warmup=100)
    ends = result.draws.variables["x"][1][:, -1]
    np.testing.assert_allclose(ends, [-10, *[10] * 21], atol=0.1)
    assert "Warm-up moved" in result.summary["warnings"][0]
