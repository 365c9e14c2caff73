"""Which chains warm-up moves."""

from types import SimpleNamespace

import numpy as np

from gamete.bugs.nodes import roots_of
from gamete.bugs.planning import plan_sampling
from gamete.bugs.rescue import Rescue
from tests.bugs.building import build


def test_a_mixture_is_weighed_with_its_labels_summed_out():
    """Given their likeliest labels, two classes fit one normal better than it fits itself."""
    y = np.random.default_rng(0).normal(size=4000)
    model = build(
        """model { for (k in 1:2) { m[k] ~ dnorm(0, 1e-6) }  t ~ dgamma(1, 1)
        for (i in 1:4000) { z[i] ~ dcat(c(1, 1)); y[i] ~ dnorm(m[z[i]], t) } }""",
        y=y,
    )
    plan, slots, chains = plan_sampling(model), model.variables, []
    for apart, precision in [(0, 1), (0.8, 2.75), (0, 1), (0, 1)]:
        space = model.graph.workspace(np.random.default_rng(0))
        space.values[slots["m"]], space.values[slots["t"]] = (-apart, apart), precision
        space.values[slots["z"]] = 1 + (y > 0)
        chains.append(SimpleNamespace(space=space, was_moved=False))
    Rescue(model.graph, plan, roots_of(plan.nodes), [True] * 4).run(chains, 0.3)
    assert [chain.was_moved for chain in chains] == [False, True, False, False]
    assert chains[1].space.values[slots["t"]] == 1
