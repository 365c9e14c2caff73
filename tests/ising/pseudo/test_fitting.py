import numpy as np
import pytest
from scipy.special import expit

from gamete.ising.estimate import WEAK_SD, Cause, Existence
from gamete.ising.graph import full_graph
from gamete.ising.patterns import MISSING, Patterns, tally
from gamete.ising.pseudo import group, sandwich, solver
from gamete.ising.pseudo.fitting import fit_pseudo, pseudo_bytes
from tests.ising.twins import Listed, random_model, random_rows


@pytest.fixture(params=[True, False], ids=["joint", "averaged"])
def joint(request, monkeypatch):
    if not request.param:
        monkeypatch.setattr(solver, "MOST_JOINT_PARAMETERS", 0)
    return request.param


def dense_regression(design, values, ridge):
    """`design` is [regression, row, parameter]. The estimate, and each row's influence."""
    beta = np.zeros(design.shape[2])
    for _ in range(30):
        chances = expit(design @ beta)
        scores = np.einsum("vrp,vr->rp", design, values - chances)
        curvature = np.einsum("vrp,vr,vrq->pq", design, chances * (1 - chances), design)
        bread = np.linalg.pinv(curvature + np.diag(ridge))
        beta += bread @ (scores.sum(axis=0) - ridge * beta)
    return np.vstack([beta, scores @ bread])


def dense_fit(graph, rows, joint, ridge=0.0):
    """The estimate, its variances, and those of the fields in -1/+1 coding."""
    count, own = graph.variables, np.eye(graph.variables, dtype=bool)
    design = np.array(
        [graph.statistics(rows | x) - graph.statistics(rows & ~x) for x in own], float
    )
    ridges = ridge * (np.arange(graph.parameters) >= count)
    if joint:
        fit = dense_regression(design, rows.T, 2 * ridges)
    else:
        each = [dense_regression(design[[v]], rows.T[[v]], ridges) for v in range(count)]
        fit = sum(each) / 2
        for v in range(count):  # the field keeps the regression's log odds at the means
            fit[:, v] = 0
            fit[:, v] = (each[v] - fit) @ design[v].mean(axis=0)
    spins = np.array([x[:count] / 2 + graph.sum_at_ends(x[count:]) / 4 for x in fit[1:]])
    return fit[0], (fit[1:] ** 2).sum(axis=0), (spins**2).sum(axis=0)


def simulate(seed, count=400, density=0.7, missing=0.0):
    rng = np.random.default_rng(seed)
    graph, theta = random_model(rng, 5, density)
    return graph, theta, random_rows(rng, graph, theta, count, missing)


@pytest.mark.parametrize("density", [0.0, 0.5, 1.0])
@pytest.mark.parametrize("single", [False, True])
def test_equals_the_dense_twin(joint, density, single, monkeypatch):
    monkeypatch.setattr(sandwich, "BLOCK_CELLS", 1)
    monkeypatch.setattr(sandwich, "FEWEST_BLOCK_ROWS", 7)
    if single:
        monkeypatch.setattr(group, "_SINGLE_FROM", 0)
    graph, _, rows = simulate(1, density=density)
    estimate, existence = fit_pseudo(graph, tally(rows), 1, 2)
    assert estimate.converged and existence == Existence(None)
    for ours, twin in zip(estimate[:3], dense_fit(graph, rows, joint), strict=True):
        np.testing.assert_allclose(ours, twin, rtol=1e-5, atol=1e-7)


@pytest.mark.parametrize("scale", [1, 1e6])
def test_an_empty_margin_gives_the_penalised_estimate_with_wide_errors(joint, scale):
    graph, _, rows = simulate(2, density=1.0)
    rows[:, 1] &= rows[:, 0]
    patterns = tally(rows, np.full(len(rows), scale))
    estimate, existence = fit_pseudo(graph, patterns, 1, 1)
    assert existence.exists is False and estimate.converged
    twin = dense_fit(graph, rows, joint, WEAK_SD**-2 / scale)[0]
    np.testing.assert_allclose(estimate.theta, twin, atol=1e-3)
    assert 0.5 < np.sqrt(estimate.variances[graph.variables]) < WEAK_SD


@pytest.mark.parametrize("scale", [1, 1e7, 1e12])
def test_separation_with_no_empty_margin_is_named(joint, scale):
    graph, _, rows = simulate(3, density=1.0)
    rows = rows[np.ptp(rows[:, :3], axis=1) > 0]
    estimate, existence = fit_pseudo(graph, tally(rows, np.full(len(rows), scale)), 1, 1)
    named = [(0, 1, 2)] if joint else [(0,), (1,), (2,)]
    assert existence == Existence(None, tuple(map(Cause, named)))
    assert estimate.converged


def test_huge_counts_only_shrink_the_errors(joint):
    graph, _, rows = simulate(3)
    small, huge = (fit_pseudo(graph, tally(rows, np.full(400, x)), 1, 1) for x in (1, 1e12))
    assert huge[0].converged and not huge[1].causes
    np.testing.assert_allclose(huge[0].theta, small[0].theta, atol=1e-6)
    np.testing.assert_allclose(huge[0].variances * 1e12, small[0].variances, rtol=1e-5)


def test_imputations_do_not_hide_separation(joint):
    rng = np.random.default_rng(8)
    rows = rng.integers(2, size=(600, 4))
    rows = hide_at_random(rng, rows[np.ptp(rows[:, :3], axis=1) > 0], 0.1)
    assert fit_pseudo(full_graph(4), tally(rows), 1, 1)[1].causes


def test_collinear_predictors_are_caught(joint):
    rng = np.random.default_rng(4)
    rows = np.column_stack([np.eye(3)[rng.integers(3, size=200)], rng.integers(2, size=200)])
    graph = full_graph(4)
    graph = graph._replace(edges=graph.edges[graph.edges[:, 1] == 3])
    estimate, existence = fit_pseudo(graph, tally(rows), 1, 1)
    assert joint or existence.causes == (Cause((3,)),)
    assert estimate.converged and np.abs(estimate.theta).max() < 3


def test_imputations_depend_on_the_seed_but_not_on_jobs(joint):
    graph, _, rows = simulate(5, missing=0.05)
    first, second, other = (fit_pseudo(graph, tally(rows), *x)[0] for x in [(1, 1), (1, 3), (2, 1)])
    np.testing.assert_equal(first, second)
    assert 0 < np.abs((first.theta - other.theta) / np.sqrt(first.variances)).max() < 1


def hide_at_random(rng, rows, rate):
    """Far more often where the first variable, which is always seen, is 1."""
    hidden = rng.random(rows.shape) < rate * (0.4 + 1.2 * rows[:, :1])
    hidden[:, 0] = False
    return np.where(hidden, MISSING, rows).astype(np.int8)


def test_missing_values_leave_no_bias(joint):
    rng = np.random.default_rng(6)
    graph, theta = random_model(rng, 4, strength=1.5)
    rows = hide_at_random(rng, random_rows(rng, graph, theta, 8000), 0.15)
    estimate, _ = fit_pseudo(graph, tally(rows), 1, 1)
    assert estimate.converged
    assert np.abs((estimate.theta - theta) / np.sqrt(estimate.variances)).max() < 3.5


def test_bytes_count_each_individual_with_gaps():
    rows, counts = np.array([[0, 1], [1, MISSING]], np.int8), np.array([1e10, 1.0])
    assert pseudo_bytes(full_graph(2), Patterns(rows, counts)) < 1e6
    assert pseudo_bytes(full_graph(2), Patterns(rows, counts[::-1])) > 1e10


@pytest.mark.thorough
@pytest.mark.parametrize("rate", [0.0, 0.1, 0.3])
def test_intervals_cover(joint, rate):
    rng = np.random.default_rng(7)
    graph, theta = random_model(rng, 6)
    engine, scores = Listed(graph), []
    for seed in range(60):
        rows = hide_at_random(rng, engine.draw(theta, MISSING, 1500, rng), rate)
        estimate, _ = fit_pseudo(graph, tally(rows), seed, 1)
        scores.append((estimate.theta - theta) / np.sqrt(estimate.variances))
    assert 0.925 < (np.abs(scores) < 1.96).mean() < 0.975
    assert np.abs(np.mean(scores, axis=0)).max() < 0.5


def test_a_margin_that_gaps_could_fill_proves_nothing():
    rows = np.array([[0, 0], [0, 1], [1, 0], [1, MISSING], [MISSING, 1]])
    patterns = tally(rows, np.array([10, 10, 10, 30, 30]))
    assert fit_pseudo(full_graph(2), patterns, 1, 1)[1] == Existence(
        None, (Cause((0, 1), ((1, 1),)),)
    )
