"""NUTS against the joint distribution and against exact answers."""

import numpy as np
import pytest
from scipy import stats

from gamete.bugs.nodes import roots_of, terms_of
from gamete.bugs.steps import constraints
from gamete.bugs.steps.forward import draw_forward
from gamete.bugs.steps.hamiltonian import centring, metric
from gamete.bugs.steps.hamiltonian import state as at
from gamete.bugs.steps.nuts import plan_nuts
from gamete.core.binding import invoke
from gamete.inference.diagnostics import summarise
from tests.bugs.building import build
from tests.harness import LIMIT, assert_close, joint_distribution_scores, z_scores

JOINT = {
    "bounds": """a ~ dgamma(1.2, 3); b ~ dbeta(2, 1); c ~ dnorm(0, 1) T(, 1); d ~ dlnorm(0, 2)
        y ~ dnorm(a * b + c, d)""",
    "moving bounds": """a ~ dexp(1); b ~ dunif(0, a); c ~ dnorm(0, 1) T(b, )
        y ~ dnorm(b + c, 1)""",
    "simplex": "p[1:4] ~ ddirch(c(1, 0, 2, 0.7)); y[1:4] ~ dmulti(p, 3)",
    "matrix": "W[1:2, 1:2] ~ dwish(R, 3); y[1:2] ~ dmnorm(c(0, 0), W)",
    "hierarchy": """m ~ dnorm(0, 1); t ~ dgamma(2, 2); u ~ dt(m, t, 4)
        for (i in 1:2) { x[i] ~ dnorm(u, t); y[i] ~ dnorm(x[i], 0.5) }""",
}


def joint_scores(case, iterations=4000, stages=1):
    """With a fixed centring and metric that suit nothing, and data that change between calls."""
    model = build(
        f"model {{ {JOINT[case]} }}", **({"R": np.eye(2) + 0.5} if case == "matrix" else {})
    )
    graph, rng = model.graph, np.random.default_rng(1)
    nodes, data = ([x for x in model.nodes if (x.variable == "y") == y] for y in (False, True))
    step, roots = plan_nuts(graph, nodes, terms_of(model.nodes)), roots_of(nodes)
    steps = draw_forward(graph, model.nodes), draw_forward(graph, data)
    space = graph.workspace(rng)
    whole, below = (x.start(space).call for x in steps)
    invoke(whole)
    running = step.start(space)
    running.adapt(1)
    tuner = running.adapt.__self__
    for group in tuner.plan.groups:
        space.values[group.information], space.values[group.pull] = 0.7, -0.4
    state, direction = tuner.state, rng.normal(size=len(tuner.state.scales))
    state.directions[0], state.stretches[0] = direction / np.linalg.norm(direction), 0.5
    # So long a step is often halved, and often cannot be reversed.
    state.counts[[at.RANK, at.HALVINGS, at.STAGES]], state.numbers[at.STEP] = (1, 6, stages), stages
    state.scales[:] = rng.uniform(0.6, 1.2, len(direction))

    def observe():
        x = np.arctan(space.values[roots])
        return dict(enumerate(np.concatenate([x, x * x, x * np.roll(x, 1)]).tolist()))

    def prior():
        invoke(whole)
        return observe()

    update, draw_data = lambda: invoke(running.call), lambda: invoke(below)
    return joint_distribution_scores(prior, update, draw_data, observe, iterations)


@pytest.mark.parametrize("case", JOINT)
def test_it_keeps_the_joint_distribution(case):
    assert_close(joint_scores(case))


def test_steps_of_two_stages_keep_it_too():
    assert_close(joint_scores("hierarchy", stages=2))


@pytest.mark.thorough
@pytest.mark.parametrize("stages", [1, 2])
@pytest.mark.parametrize("case", JOINT)
def test_it_keeps_the_joint_distribution_closely(case, stages):
    assert_close(joint_scores(case, 100_000, stages))


@pytest.mark.parametrize(
    ("case", "module", "name"),
    [
        ("bounds", constraints, "gamma"),
        ("moving bounds", constraints, "interval"),
        ("simplex", constraints, "simplex"),
        ("matrix", constraints, "positive_definite"),
        ("hierarchy", centring, "_change"),
    ],
)
def test_a_missing_jacobian_is_caught(case, module, name, monkeypatch):
    right = getattr(module, name)
    monkeypatch.setattr(module, name, lambda *x: constraints.Change(*right(*x)[:4]))
    with np.errstate(all="ignore"):
        assert not all(abs(z) < LIMIT for z in joint_scores(case, 1000).values())


def warmed_up(text, start=1.0, **data):
    model = build(f"model {{ {text} }}", **data)
    nodes = [own for own in model.nodes if len(own.roots)]
    step = plan_nuts(model.graph, nodes, terms_of(model.nodes))
    space = model.graph.workspace(np.random.default_rng(2))
    space.values[step.roots] = start
    running = step.start(space)
    for stretch in range(1, 11):
        for _ in range(100):
            invoke(running.call)
        running.adapt(stretch / 10)
    return model, space, running


def sample(text, draws=4000, **options):
    model, space, running = warmed_up(text, **options)
    slots = np.concatenate([x.ravel() for x in model.variables.values()])
    kept = np.empty((draws, len(slots)))
    for row in kept:
        invoke(running.call)
        row[:] = space.values[slots]
    ends = np.cumsum([x.size for x in model.variables.values()])
    return dict(zip(model.variables, np.split(kept.T, ends), strict=False)), running.figures()


def test_a_badly_scaled_regression_from_a_poor_start():
    rng = np.random.default_rng(3)
    x = np.column_stack([np.ones(30), rng.normal(2e4, 1e3, 30), rng.normal(1e-3, 1e-4, 30)])
    y, covariance = rng.normal(size=30), np.linalg.inv(x.T @ x + 1e-10 * np.eye(3))
    text = """for (j in 1:3) { b[j] ~ dnorm(0, 1e-10) }
        for (i in 1:30) { y[i] ~ dnorm(inprod(x[i, ], b), 1) }"""
    draws, figures = sample(text, start=100.0, x=x, y=y)
    errors = np.linalg.solve(
        np.linalg.cholesky(covariance), draws["b"] - (covariance @ x.T @ y)[:, None]
    )
    statistics = dict(enumerate([*errors, *errors**2]))
    assert_close(z_scores(statistics, dict(enumerate([0, 0, 0, 1, 1, 1]))))
    assert figures == {"transitions": 4000, "divergences": 0, "edges": 0, "deepest": 0}
    assert min(summarise(b[None])["ess"] for b in draws["b"]) > 2000


def test_both_ends_of_a_funnel():
    y, logs = np.array([-3.1, 0.4, 2.6, -1.2, 1.9, 0.2]), np.linspace(-12, 12, 4001)
    text = """t ~ dgamma(0.001, 0.001)
        for (i in 1:6) { x[i] ~ dnorm(0, t); y[i] ~ dnorm(x[i], 1) }"""
    draws, figures = sample(text, 10_000, y=y)
    likelihood = stats.norm.pdf(y[:, None], 0, np.sqrt(1 + np.exp(-logs))).prod(axis=0)
    weights = likelihood * np.exp(0.001 * (logs - np.exp(logs)))
    functions = {"mean": lambda x: x, "neck": lambda x: x > 4, "mouth": lambda x: x < -2.5}
    expected = {name: np.average(f(logs), weights=weights) for name, f in functions.items()}
    assert_close(z_scores({name: f(np.log(draws["t"])) for name, f in functions.items()}, expected))
    assert figures["divergences"] < 10


def test_an_intercept_against_many_random_effects():
    y = np.random.default_rng(4).normal(3, 1, 600)
    text = """a ~ dnorm(0, 1e-6)
        for (i in 1:600) { b[i] ~ dnorm(0, 1); y[i] ~ dnorm(a + b[i], 400) }"""
    a = sample(text, 500, y=y)[0]["a"]
    errors = (a - y.mean()) / np.sqrt(1.0025 / 600)
    assert_close(z_scores({1: errors, 2: errors**2}, {1: 0, 2: 1}))
    assert summarise(a)["ess"] > 250


def test_many_coordinates_take_long_steps_of_two_stages():
    model, space, running = warmed_up("for (i in 1:1000) { x[i] ~ dnorm(0, 1) }")
    state, squares = running.adapt.__self__.state, np.empty(1000)
    assert state.counts[at.STAGES] == 2 and state.numbers[at.STEP] > 0.8
    for draw in range(len(squares)):
        invoke(running.call)
        squares[draw] = np.mean(space.values[model.variables["x"]] ** 2)
    assert_close(z_scores({"squares": squares}, {"squares": 1}))


def test_two_stages_are_given_up_if_their_step_is_not_long_enough():
    tuner = warmed_up("for (i in 1:100) { x[i] ~ dnorm(0, 1) }")[2].adapt.__self__
    counts, numbers = tuner.state.counts, tuner.state.numbers
    counts[at.STAGES], numbers[[at.PLAIN_STEP, at.MEAN_LOG_STEP]] = 2, (0.1, np.log(0.13))
    tuner._choose_stages(0.6)
    assert (counts[at.STAGES], numbers[at.STEP]) == (1, 0.1)


def test_a_chain_that_would_blow_up_rounding_errors():
    y, size = np.random.default_rng(6).normal(size=40), 40
    text = """x[1] ~ dnorm(0, 1); for (t in 2:40) { x[t] ~ dnorm(-4 * x[t - 1], 1) }
        for (t in 1:40) { y[t] ~ dnorm(x[t], 9) }"""
    steps = np.eye(size) + 4 * np.eye(size, k=-1)
    means = np.linalg.solve(steps.T @ steps + 9 * np.eye(size), 9 * y)
    draws, figures = sample(text, 1000, y=y)
    assert_close(z_scores(dict(enumerate(draws["x"])), dict(enumerate(means))))
    assert not figures["divergences"]


def test_a_car_normal_keeps_its_sum_and_its_island():
    data = {"adj": [2, 1, 3, 2], "w": np.ones(4), "num": [1, 2, 1, 0], "y": [2.0, 0, 1, 5]}
    text = "s[1:4] ~ car.normal(adj, w, num, 1); for (i in 1:4) { y[i] ~ dnorm(s[i], 1) }"
    s = sample(text, start=0.0, **data)[0]["s"]
    means = np.linalg.solve([[2, -1, 0], [-1, 3, -1], [0, -1, 2]], [1, -1, 0])
    assert_close(z_scores(dict(enumerate(s)), dict(enumerate(means))))
    assert not s[3].any() and np.allclose(s.sum(axis=0), 0)


def test_a_wall_is_no_divergence_and_leaves_the_rest_right():
    draws, figures = sample("x ~ dnorm(0, 1); one ~ dbern(step(x))", one=1)
    assert_close(z_scores(draws, {"x": np.sqrt(2 / np.pi)}))
    assert not figures["divergences"]


def test_the_metric_of_a_normal_is_exact_from_any_few_points():
    rng = np.random.default_rng(5)
    rotation = np.linalg.qr(rng.normal(size=(4, 4)))[0]
    covariance, points = rotation * [100, 9, 0.1, 0.01] @ rotation.T, rng.uniform(size=(9, 4))
    samples = np.array([points, -points @ np.linalg.inv(covariance)])
    directions, factors = metric.fit_stretches(samples)
    np.testing.assert_allclose(directions.T * factors**2 @ directions, covariance, rtol=0.2)
