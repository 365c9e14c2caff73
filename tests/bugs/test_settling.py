"""The first fit of a mixture with more data than a start needs."""

import numpy as np
import pytest

from gamete.bugs.planning import plan_sampling
from gamete.bugs.settling import plan_settling
from tests.bugs.building import build
from tests.bugs.fitting import fit

SIZE = 4000


def settle(likelihood, **data):
    """The means, and the work of a sweep."""
    model = build(
        f"""model {{ for (k in 1:2) {{ m[k] ~ dnorm(0, 1e-6) }}  b ~ dnorm(0, 1e-6)
        for (i in 1:{SIZE}) {{ z[i] ~ dcat(c(1, 1)); y[i] ~ {likelihood} }} }}""",
        **data,
    )
    settling = plan_settling(model, plan_sampling(model))
    space, slots = model.graph.workspace(np.random.default_rng(0)), model.variables
    space.values[slots["z"]], space.values[slots["b"]] = 1 + np.arange(SIZE) % 2, 0
    space.values[slots["m"]] = 50
    settling.run(space)
    return space.values[slots["m"]], sum(step.work for step in settling.steps(settling.spacing))


def test_a_part_of_the_data_serves_unless_a_node_has_little_in_it():
    rng = np.random.default_rng(1)
    y, x = rng.normal(size=SIZE) + 10 * (np.arange(SIZE) % 2), rng.normal(size=SIZE)
    means, work = settle("dnorm(m[z[i]] + b * x[i], 1)", y=y, x=x)
    assert means == pytest.approx([0, 10], abs=0.3)
    assert settle("dnorm(m[z[i]] + b * x[i], 1)", y=y, x=x * (x > 2.5))[1] > 2 * work


def test_a_fit_that_the_rest_of_the_data_rule_out_is_undone():
    y = np.random.default_rng(2).uniform(1, 2, SIZE)
    y[0] = 40
    assert settle("dunif(0, m[z[i]])", y=y)[0].tolist() == [50, 50]


def test_a_rare_class_is_fitted_to_all_the_data():
    model = build(
        f"""model {{ for (k in 1:2) {{ m[k] ~ dnorm(0, 1e-6) }}
        for (i in 1:{SIZE}) {{ z[i] ~ dcat(c(999, 1)); y[i] ~ dnorm(m[z[i]], 1) }} }}""",
        y=np.random.default_rng(3).normal(size=SIZE) + 10 * (np.arange(SIZE) < 4),
    )
    settling = plan_settling(model, plan_sampling(model))
    space, slots = model.graph.workspace(np.random.default_rng(0)), model.variables
    space.values[slots["z"]], space.values[slots["m"]] = 1 + (np.arange(SIZE) % 1000 == 0), 0
    settling.run(space)
    assert space.values[slots["m"]] == pytest.approx([0, 10], abs=2)


@pytest.mark.parametrize(
    ("label", "means"),
    [
        ("z[i] ~ dcat(c(7, 3))", [6, 0]),
        ("b[i] ~ dbern(0.3); z[i] <- b[i] + 1", [6, 0]),
        ("z[i] ~ dcat(c(3, 7))", [0, 6]),
    ],
)
def test_fixed_weights_decide_which_class_has_the_smaller_data(label, means):
    y = np.random.default_rng(4).normal(size=200) + 6 * (np.arange(200) >= 60)
    body = f"""for (k in 1:2) {{ m[k] ~ dnorm(0, 1e-6) }}
        for (i in 1:200) {{ {label}; y[i] ~ dnorm(m[z[i]], 1) }}"""
    drawn = fit(body, {"y": y}, draws=20).draws.variables["m"][1]
    np.testing.assert_allclose(drawn.mean(axis=1), [means] * 2, atol=0.5)
