import math

import numpy as np
import pytest
from arviz_stats.base import array_stats

from gamete.inference.diagnostics import (
    probability_error,
    probability_shortfall,
    shortfall,
    summarise,
)


def autoregressive(correlation, chains=4, length=1000, seed=1):
    draws = np.random.default_rng(seed).normal(size=(chains, length))
    for step in range(1, length):
        draws[:, step] += correlation * draws[:, step - 1]
    return draws


OFFSETS = np.arange(4.0)[:, None]
CASES = {
    "independent": autoregressive(0),
    "sticky": autoregressive(0.95),
    "antithetic": autoregressive(-0.4),
    "strongly antithetic": autoregressive(-0.95),
    "skewed": np.exp(2 * autoregressive(0.5)),
    "tied": autoregressive(0.5).round(1),
    "discrete": autoregressive(0.8).round().astype(int),
    "odd length": autoregressive(0.5, length=1001),
    "short": autoregressive(0.3, length=40),
    "shifted": autoregressive(0.5) + OFFSETS,
    "unequal spread": autoregressive(0.5) * (1 + OFFSETS),
}


@pytest.mark.parametrize("name", CASES)
def test_agrees_with_arviz(name):
    draws = CASES[name]
    summary = summarise(draws)
    assert all(type(value) is float for value in summary.values())
    assert summary == pytest.approx(
        {
            "mean": draws.mean(),
            "sd": draws.std(ddof=1),
            "q2.5": np.quantile(draws, 0.025),
            "q50": np.median(draws),
            "q97.5": np.quantile(draws, 0.975),
            "mcse": float(array_stats.mcse(draws, method="mean")),
            "ess": float(array_stats.ess(draws, method="bulk")),
            "ess_tail": float(array_stats.ess(draws, method="tail", prob=(0.05, 0.95))),
            "rhat": float(array_stats.rhat(draws)),
        },
        rel=1e-8,
    )


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_units_do_not_matter(scale):
    usual, scaled = summarise(CASES["sticky"]), summarise(CASES["sticky"] * scale)
    assert scaled["ess"] == pytest.approx(usual["ess"])
    assert scaled["mcse"] / scale == pytest.approx(usual["mcse"])


@pytest.mark.parametrize("name", ["sticky", "short", "shifted", "unequal spread"])
def test_poor_chains_fall_short(name):
    assert shortfall(summarise(CASES[name])) > 1


def test_stuck_chains_fall_short():
    summary = summarise(np.repeat(0.1 * OFFSETS, 1000, axis=1))
    assert summary["rhat"] == math.inf
    assert summary["ess"] < 10
    assert shortfall(summary) > 1


def test_one_chain_is_judged_by_its_halves():
    chain = autoregressive(0, chains=1, length=2000)
    assert shortfall(summarise(chain)) < 1
    assert shortfall(summarise(chain + np.linspace(0, 2, 2000))) > 1


def test_a_constant_is_skipped():
    summary = summarise(np.full((4, 100), 0.1))
    assert (summary["mean"], summary["sd"], summary["mcse"]) == (0.1, 0, 0)
    assert summary["ess"] is summary["rhat"] is None
    assert shortfall(summary) == 0


@pytest.mark.parametrize("ones", [0.5, 0.99])
def test_constant_tails_are_skipped(ones):
    draws = np.random.default_rng(2).permutation(np.arange(4000) < 4000 * ones).reshape(4, -1)
    summary = summarise(draws)
    assert (summary["ess_tail"] is None) == (ones == 0.99)
    assert shortfall(summary) < 1


@pytest.mark.parametrize(
    "draws",
    [
        np.empty((4, 0)),
        np.ones((1, 1)),
        np.ones((4, 3)),
        autoregressive(0, length=9),
        [np.ones(500), np.empty(0)],
        np.where(CASES["independent"] > 3, np.nan, 1.0),
        np.where(CASES["independent"] > 3, -np.inf, 1.0),
    ],
)
def test_too_few_or_broken_draws_never_converge(draws):
    summary = summarise(draws)
    assert summary["mcse"] is summary["ess"] is summary["rhat"] is None
    assert shortfall(summary) == math.inf


def test_unequal_chains_use_every_draw_for_the_moments():
    chains = [chain[:n] for chain, n in zip(autoregressive(0), (1000, 700, 500, 900), strict=True)]
    summary = summarise(chains)
    assert summary["mean"] == pytest.approx(np.concatenate(chains).mean())
    assert summary["q50"] == pytest.approx(np.median(np.concatenate(chains)))
    assert summary["ess"] == pytest.approx(2000, rel=0.2)
    assert shortfall(summarise([*chains[:3], chains[3] + 1])) > 1


@pytest.mark.parametrize(
    ("change", "met"),
    [
        ({"rhat": 1.01}, False),
        ({"rhat": 1.00999}, True),
        ({"ess": 400.0}, False),
        ({"ess_tail": 400.0}, False),
        ({"ess": 400.01, "ess_tail": 400.01}, True),
    ],
)
def test_the_rule_is_strict(change, met):
    assert (shortfall(summarise(CASES["independent"]) | change) <= 1) == met


def test_shortfall_is_the_growth_needed():
    assert shortfall(summarise(CASES["independent"]) | {"ess": 100.0}) == 4
    assert probability_shortfall(0.04) == 4
    assert probability_shortfall(0) == 0
    assert probability_shortfall(0.01999) <= 1 < probability_shortfall(0.02)


def test_probability_error_matches_the_spread_between_runs():
    runs = (autoregressive(0.8, chains=800, length=500) > 0.5).reshape(200, 4, 500)
    errors = [probability_error(run) for run in runs]
    assert np.mean(errors) == pytest.approx(runs.mean(axis=(1, 2)).std(), rel=0.2)


def test_probability_error_at_the_edges():
    assert probability_error(np.ones((4, 100), dtype=bool)) == 0
    assert probability_error(np.ones((4, 3), dtype=bool)) == math.inf
    assert probability_error(np.repeat(OFFSETS > 2, 1000, axis=1)) > 0.2
    slightly_apart = np.random.default_rng(3).random((4, 2000)) < 0.44 + 0.12 * (OFFSETS > 1)
    assert probability_error(slightly_apart) > 0.02
