import numpy as np
import pandas as pd
import pytest

from gamete.ising.exact.ascent import ascend
from gamete.ising.exact.likelihood import Likelihood
from gamete.ising.exact.newton import climb, describe_top, ridge_of
from gamete.ising.graph import full_graph
from gamete.ising.patterns import MISSING, tally
from gamete.ising.poisson import poisson_intercept, poisson_table
from gamete.ising.table.engine import TableEngine
from tests.ising.twins import Listed, random_model, random_rows

routes = pytest.mark.parametrize("route", [climb, ascend])


def fit(graph, patterns, route=climb, prior_sd=None):
    ridge = ridge_of(graph, prior_sd)
    top = route(Likelihood(TableEngine(graph), patterns), ridge)
    return describe_top(graph, top, ridge), poisson_intercept(patterns.total, top, ridge)


def with_intercept(graph, cells):
    return np.column_stack([np.ones(len(cells)), graph.statistics(cells)])


def dense_irls(design, counts):
    means = counts + 0.5
    for _ in range(30):
        inverse = np.linalg.pinv(design * np.sqrt(means)[:, None])
        beta = inverse @ (np.sqrt(means) * (np.log(means) + counts / means - 1))
        means = np.exp(design @ beta)
    return beta, np.linalg.norm(inverse, axis=1), means


@routes
def test_agrees_with_a_dense_poisson_regression(route):
    rng = np.random.default_rng(1)
    graph, theta = random_model(rng, 6, 0.7)
    patterns = tally(random_rows(rng, graph, theta, 500))
    estimate, (intercept, error) = fit(graph, patterns, route)
    table = poisson_table(graph, estimate.theta, estimate.log_partition, patterns)
    np.testing.assert_equal(tally(table.cells, table.observed), patterns)
    beta, errors, means = dense_irls(with_intercept(graph, table.cells), table.observed)
    assert estimate.converged
    np.testing.assert_allclose([intercept, *estimate.theta], beta, atol=1e-8)
    np.testing.assert_allclose([error, *np.sqrt(estimate.variances)], errors, atol=1e-8)
    np.testing.assert_allclose([table.means, 500 * table.probabilities], [means] * 2, rtol=1e-7)


@routes
def test_reinis(reference_data, route):
    data = pd.read_csv(reference_data / "classics" / "reinis.csv")
    known = pd.read_csv(reference_data / "classics" / "reference.csv")
    known = known[known.model == "ising_full"].set_index("quantity").value.astype(float)
    counts, graph = data.pop("count").to_numpy(float), full_graph(6)
    estimate, (intercept, _) = fit(graph, tally(data.to_numpy(), counts), route)
    found = {"poisson_intercept": intercept, "log_partition": estimate.log_partition}
    for term, value, variance in zip(graph.terms, *estimate[:2], strict=True):
        name = ":".join(data.columns[np.unique(term)])
        found |= {f"theta({name})": value, f"se({name})": variance**0.5}
    assert estimate.converged
    np.testing.assert_allclose(list(found.values()), known[list(found)], rtol=0, atol=1e-7)


@pytest.mark.parametrize("swapped", [(0, 0, 0, 0), (1, 0, 0, 0), (1, 1, 0, 1)])
def test_rare_values_among_a_billion_rows(swapped):
    graph = full_graph(4)
    cells = Listed(graph).cells
    counts = np.random.default_rng(2).integers(2, 9, 16) * np.where(cells[:, 0], 1, 2.5e7)
    cells = cells ^ np.array(swapped, np.int8)
    estimate, _ = fit(graph, tally(cells, counts))
    beta, errors, _ = dense_irls(with_intercept(graph, cells), counts)
    assert estimate.converged and estimate.iterations < 20
    np.testing.assert_allclose(estimate.theta, beta[1:], atol=1e-6)
    np.testing.assert_allclose(np.sqrt(estimate.variances), errors[1:], rtol=1e-6)


@routes
def test_a_mostly_missing_variable(route):
    rng = np.random.default_rng(3)
    graph, theta = random_model(rng, 5, strength=1.2)
    patterns = tally(random_rows(rng, graph, theta, 3000, np.array([0.95, 0.3, 0.1, 0, 0])))
    estimate, _ = fit(graph, patterns, route)
    point = Likelihood(Listed(graph), patterns).at(estimate.theta, True)
    assert estimate.converged and (route is ascend or estimate.iterations < 20)
    np.testing.assert_allclose(point.gradient, 0, atol=1e-6)
    np.testing.assert_allclose(estimate.variances, np.linalg.inv(point.observed).diagonal())
    table = poisson_table(graph, estimate.theta, estimate.log_partition, patterns)
    residuals = (table.observed - table.means) @ with_intercept(graph, table.cells)
    np.testing.assert_allclose(residuals, 0, atol=1e-6)


@routes
@pytest.mark.parametrize("scale", [1, 1e6])
@pytest.mark.parametrize("fault", ["empty margin", "never together"])
def test_without_a_maximum_only_the_prior_converges(route, scale, fault):
    rng = np.random.default_rng(4)
    graph, theta = random_model(rng, 3)
    rows = random_rows(rng, graph, theta, 200)
    if fault == "empty margin":
        rows[:, 1] &= rows[:, 0]
    else:
        rows[:100, 0] = rows[100:, 1] = MISSING
    patterns = tally(rows, np.full(200, scale))
    assert not fit(graph, patterns, route)[0].converged
    assert fit(graph, patterns, route if scale == 1 else climb, 2.5)[0].converged
