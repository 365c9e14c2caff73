"""Summing out against brute force, and against the forward algorithm."""

import numpy as np
import pytest
from scipy import stats

from gamete.bugs.machine.extraction import computing, conditional
from gamete.bugs.nodes import roots_of
from gamete.bugs.steps.summing import sum_out
from gamete.core.binding import invoke
from tests.bugs.building import build
from tests.bugs.steps.finite_models import NETWORKS, brute_force, discrete_scores, network, unknowns
from tests.harness import assert_close


def log_density(model, terms, q):
    space = model.graph.workspace(np.random.default_rng(0))
    space.values[model.variables["q"]] = q
    return space.run(computing(model.graph, terms[:0], terms=terms))


def left_over(text, **data):
    model = build(f"model {{ {text} }}", **data)
    return {own.variable for own in sum_out(model.graph, *unknowns(model))[0]}


@pytest.mark.parametrize("name", NETWORKS)
def test_likelihood_gradient_and_recovery_match_brute_force(name):
    model = network(name)
    left, terms, steps = sum_out(model.graph, *unknowns(model))
    assert [own.variable for own in left] == ["q"]
    exact = [brute_force(model, q)[0] for q in (0.3, 0.3 + 1e-6)]
    assert log_density(model, terms, 0.3) == pytest.approx(exact[0], rel=1e-10)
    density = conditional(model.graph, terms, q := roots_of(left))
    space = model.graph.workspace(np.random.default_rng(0))
    space.values[q] = 0.3
    space.run(density.prepare)
    space.run(density.evaluate)
    invoke(space.backward(density.evaluate))
    assert space.slopes[q[0]] == pytest.approx((exact[1] - exact[0]) / 1e-6, rel=1e-3, abs=1e-4)
    assert_close(discrete_scores(model, steps))


def test_a_recovery_that_ignores_the_data_fails():
    model = network("hidden chain")
    nodes, _ = unknowns(model)
    steps = sum_out(model.graph, nodes, np.concatenate([own.terms for own in nodes]))[2]
    with pytest.raises(AssertionError):
        assert_close(discrete_scores(model, steps))


def test_a_long_chain_matches_the_forward_algorithm():
    rng = np.random.default_rng(1)
    y, moves = rng.normal(size=500), rng.dirichlet(np.ones(3), 3)
    model = build(
        """model { q ~ dunif(0, 1); z[1] ~ dcat(moves[1, ])
        for (t in 2:500) { z[t] ~ dcat(moves[z[t - 1], ]) }
        for (t in 1:500) { y[t] ~ dnorm(q * z[t], 1) } }""",
        y=y,
        moves=moves,
    )
    ahead, exact = moves[0], 0
    for value in y:
        joint = ahead * stats.norm.pdf(value, 0.4 * np.arange(1, 4))
        ahead, exact = joint / joint.sum() @ moves, exact + np.log(joint.sum())
    terms = sum_out(model.graph, *unknowns(model))[1]
    assert log_density(model, terms, 0.4) == pytest.approx(exact, rel=1e-10)


def test_a_mixture_of_normals_with_further_data_and_a_value_ruled_out():
    rng = np.random.default_rng(2)
    y, w, counts = rng.normal(size=9), rng.normal(size=9), rng.poisson(2, 9)
    chances = np.array([[0.2, 0.5, 0.3], [0.4, 0, 0.6]])[np.arange(9) % 2]
    model = build(
        """model { q ~ dunif(0, 1); for (i in 1:9) { z[i] ~ dcat(chances[i, ])
        counts[i] ~ dpois(z[i]); y[i] ~ dnorm(q * z[i], z[i]); w[i] ~ dnorm(z[i], q) } }""",
        **{"y": y, "w": w, "counts": counts, "chances": chances},
    )
    z = np.arange(1, 4)[:, None]
    joint = chances.T * stats.poisson.pmf(counts, z) * stats.norm.pdf(y, 0.3 * z, z**-0.5)
    exact = np.log((joint * stats.norm.pdf(w, z, 0.3**-0.5)).sum(axis=0)).sum()
    terms = sum_out(model.graph, *unknowns(model))[1]
    assert log_density(model, terms, 0.3) == pytest.approx(exact, rel=1e-10)


def test_nodes_with_the_same_data_leave_one_term():
    text = "model { q ~ dunif(0, 1); for (i in 1:90) { z[i] ~ dbern(q); y[i] ~ dpois(z[i] + 1) } }"
    model = build(text, y=np.arange(90) % 3)
    terms = sum_out(model.graph, *unknowns(model))[1]
    each = 0.7 * stats.poisson.pmf([0, 1, 2], 1) + 0.3 * stats.poisson.pmf([0, 1, 2], 2)
    assert log_density(model, terms, 0.3) == pytest.approx(30 * np.log(each).sum())
    assert len(set(terms.tolist()) - set(model.nodes[-1].terms.tolist())) <= 4


@pytest.mark.parametrize("count", [15, 200])
def test_only_the_set_that_is_past_the_budget_remains(count):
    text = f"""q ~ dnorm(0, 1); for (j in 1:{count}) {{ z[j] ~ dbern(0.5) }}
    y ~ dnorm(sum(z[]), 1); k ~ dbern(0.5); x ~ dnorm(k * q, 1)"""
    assert left_over(text, y=3, x=1) == {"q", "z"}


def test_a_node_that_sets_the_range_of_another_remains():
    text = "k ~ dcat(w[]); q ~ dunif(0, k); y ~ dnorm(q, 1)"
    assert left_over(text, w=[1, 1], y=1) == {"k", "q"}


def test_a_hyperparameter_of_many_unknowns_remains():
    text = "k ~ dcat(w[]); for (i in 1:12) { x[i] ~ dt(0, 1, k); y[i] ~ dnorm(x[i], 1) }"
    assert left_over(text, w=[1, 1], y=np.arange(12)) == {"k", "x"}
