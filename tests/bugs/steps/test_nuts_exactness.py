"""Moments and tails of NUTS's draws, at steps so long that any asymmetry would bias them."""

import numpy as np
import pytest
from scipy import stats

from gamete.bugs.nodes import terms_of
from gamete.bugs.steps.hamiltonian import state as at
from gamete.bugs.steps.nuts import plan_nuts
from gamete.core.binding import invoke
from tests.bugs.building import build
from tests.harness import assert_close, z_scores

pytestmark = pytest.mark.thorough

# Each has a model, its data, and the standard normals that its unknowns map to.
TARGETS = {
    "normal": ("x ~ dnorm(0, 1)", {}, lambda x: x),
    "many normals": ("for (i in 1:30) { x[i] ~ dnorm(0, 1) }", {}, lambda x: x),
    "correlated": (
        "x[1:2] ~ dmnorm(c(0, 0), P)",
        {"P": np.linalg.inv([[1, 0.95], [0.95, 1]])},
        lambda x: np.array([x[0], (x[1] - 0.95 * x[0]) / np.sqrt(1 - 0.95**2)]),
    ),
    "skewed": ("x ~ dgamma(0.3, 1)", {}, lambda x: stats.norm.ppf(stats.gamma.cdf(x, 0.3))),
    "funnel": (  # dmnorm is not rescaled, so the halving of steps must cope
        """x[1] ~ dnorm(0, 0.5)
        for (i in 1:2) { for (j in 1:2) { P[i, j] <- I2[i, j] * exp(x[1]) } }
        x[2:3] ~ dmnorm(c(0, 0), P)""",
        {"I2": np.eye(2)},
        lambda x: np.vstack([x[0] * np.sqrt(0.5), x[1:] * np.exp(x[0] / 2)]),
    ),
    "truncated": (
        "x ~ dnorm(0, 1) T(1, 3)",
        {},
        lambda x: stats.norm.ppf(stats.truncnorm.cdf(x, 1, 3)),
    ),
    "wall": (
        "for (i in 1:2) { x[i] ~ dnorm(0, 1)  one[i] ~ dbern(step(x[i] + 0.5)) }",
        {"one": [1, 1]},
        lambda x: stats.norm.ppf(stats.truncnorm.cdf(x, -0.5, np.inf)),
    ),
}


def draw(text, data, stages, step, draws):
    """[element, draw] of x."""
    model = build(f"model {{ {text} }}", **data)
    nodes = [own for own in model.nodes if len(own.roots)]
    nuts = plan_nuts(model.graph, nodes, terms_of(model.nodes))
    space = model.graph.workspace(np.random.default_rng(7))
    space.values[nuts.roots] = 1.1
    running = nuts.start(space)
    running.adapt(1)
    state = running.adapt.__self__.state
    state.counts[[at.HALVINGS, at.STAGES]], state.numbers[at.STEP] = (6, stages), step * stages
    slots = model.variables["x"].ravel()
    kept = np.empty((100 + draws, len(slots)))
    for row in kept:
        invoke(running.call)
        row[:] = space.values[slots]
    return kept[100:].T


@pytest.mark.parametrize("step", [0.35, 0.9])
@pytest.mark.parametrize("stages", [1, 2])
@pytest.mark.parametrize("target", TARGETS)
def test_moments_and_tails_are_exact(target, stages, step):
    text, data, standardise = TARGETS[target]
    z = standardise(draw(text, data, stages, step, 200_000))
    tail = stats.norm.ppf(0.01)
    known = [(z, 0), (z**2, 1), (z**4, 3), (z < tail, 0.01), (z > -tail, 0.01)]
    series = [(x, mean) for each, mean in known for x in (each[0], each.mean(axis=0))]
    assert_close(z_scores(*(dict(enumerate(part)) for part in zip(*series, strict=True))))
