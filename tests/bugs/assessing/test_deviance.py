"""The deviance, DIC and pointwise log likelihood against SciPy and closed forms."""

import numpy as np
import pytest
from scipy import stats

from tests.bugs.fitting import fit
from tests.harness import LIMIT

Y = np.array([0.3, -1.1, 2.0, 0.3, 1.4])
NORMAL = "m ~ dnorm(0, 1)  for (i in 1:5) { y[i] ~ dnorm(m, 1) }"


def test_dic_and_loo_of_a_normal_mean():
    result = fit(NORMAL, {"y": Y}, monitor="m,deviance")
    dic, at_mean = result.dic, -2 * stats.norm.logpdf(Y, Y.sum() / 6).sum()
    assert dic["method"] == "plug-in"
    assert abs(dic["mean_deviance"] - at_mean - 5 / 6) < LIMIT * dic["mean_deviance_mcse"]
    assert dic["pd"] == pytest.approx(5 / 6, abs=0.15)
    assert dic["dic"] == pytest.approx(dic["mean_deviance"] + dic["pd"])
    assert result.parameters["deviance"]["mean"] == pytest.approx(dic["mean_deviance"])
    exact = stats.norm.logpdf(Y, (Y.sum() - Y) / 5, np.sqrt(1.2)).sum()
    assert result.loo()["elpd_loo"] == pytest.approx(exact, abs=0.15)
    assert result.tables["observations"]["name"][3] == "y[4]"
    assert "LOO elpd" in repr(result)


@pytest.mark.parametrize(
    ("line", "data"),
    [
        ("t[i] ~ dexp(r) I(c[i], )", {"c": [0, 2, 0, 3]}),
        (
            "t[i] ~ dexp(r)  over[i] ~ dinterval(t[i], c[i])",
            {"c": [9, 2, 9, 3], "over": [0, 1] * 2},
        ),
    ],
)
def test_a_censored_value_counts_by_its_interval(line, data):
    body = f"r ~ dgamma(2, 1)  for (i in 1:4) {{ {line} }}"
    result = fit(body, {"t": [1, np.nan, 0.5, np.nan]} | data, draws=100)
    rate, pointwise = result.draws.variables["r"][1], result.log_likelihood()
    assert pointwise.sel(observation="t[4]").values == pytest.approx(-3 * rate)
    assert pointwise.sel(observation="t[3]").values == pytest.approx(np.log(rate) - rate / 2)
    assert result.dic["mean_deviance"] == pytest.approx(-2 * pointwise.sum("observation").mean())
    assert result.summary["predictive"] is None
    assert "2 censored values" in repr(result)


def test_a_constrained_parameter_is_no_observation():
    result = fit(NORMAL.replace("(0, 1)", "(0, 1) I(0, )"), {"y": Y}, draws=50)
    assert result.summary["data"]["observations"] == 5


def test_discrete_parents_give_half_the_variance():
    result = fit("z ~ dbern(0.5)  y ~ dnorm(z, 1)", {"y": 2})
    share = 1 / (1 + np.exp(-1.5))
    assert result.dic["method"] == "variance"
    assert result.dic["pd"] == pytest.approx(9 * share * (1 - share) / 2, rel=0.15)


@pytest.mark.parametrize(
    ("chance", "draws", "why"), [(0.5, 20, "the run stored 40"), (0.01, 200, "far exceed")]
)
def test_a_dic_that_would_mislead_is_withheld(chance, draws, why):
    result = fit(f"z ~ dbern({chance})  y ~ dnorm(z, 1)", {"y": 5 - 8 * chance}, draws=draws)
    assert result.dic["dic"] is result.dic["pd"] is None
    assert list(result.summary["criteria"]) == ["mean_deviance"]
    assert why in result.summary["unreliable"]["dic_variance"]
    assert "There is no DIC" in " ".join(repr(result).split())


def test_a_mean_between_modes_is_not_plugged_in():
    inits = [{"m": -2}, {"m": 2}]
    result = fit("m ~ dnorm(0, 0.1)  y ~ dnorm(m * m, 4)", {"y": 4}, inits=inits)
    assert result.dic["method"] == "variance"
    assert result.dic["pd"] == pytest.approx(1, abs=0.4)
    assert "dic_plug_in" not in result.summary["criteria"]


def test_few_states_of_many_effects_do_not_bias_pd():
    """Uncorrected, 16 states would make it 625 too low."""
    y = np.random.default_rng(0).normal(0, np.sqrt(2), 20_000)
    body = "for (i in 1:20000) { u[i] ~ dnorm(0, 1)  y[i] ~ dnorm(u[i], 1) }"
    dic = fit(body, {"y": y}, draws=8, warmup=2, monitor="u[1]", evidence=False).dic
    exact = -2 * stats.norm.logpdf(y, y / 2).sum() + 20_000
    assert abs(dic["dic"] - exact) < LIMIT * dic["mcse"] < 600


def test_a_multivariate_node_is_one_observation():
    body = "m ~ dnorm(0, 1)  u[1] <- m  u[2] <- 0  for (i in 1:2) { y[i, ] ~ dmnorm(u, P) }"
    result = fit(body, {"y": [[1, 2], [0, 1]], "P": np.eye(2)}, draws=20)
    expected = stats.norm.logpdf(result.draws.variables["m"][1]) + stats.norm.logpdf(1)
    assert result.log_likelihood().sel(observation="y[2,1:2]").values == pytest.approx(expected)


def test_the_zeros_trick_counts_with_its_constant_and_is_pointed_out():
    body = "m ~ dnorm(0, 1)  for (i in 1:5) { zero[i] ~ dpois(50 + (y[i] - m)^2 / 2) }"
    result = fit(body, {"y": Y, "zero": np.zeros(5)})
    expected = 500 + ((Y - Y.sum() / 6) ** 2).sum() + 5 / 6
    assert result.dic["mean_deviance"] == pytest.approx(expected, abs=0.2)
    assert result.summary["predictive"] is None
    assert "zero only carries" in result.summary["deviance_notes"][0]
    assert "zero only carries" in result.evidence["disagreements"][0]
