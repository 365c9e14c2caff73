"""The junction tree against the listing of all configurations."""

import numpy as np
import pytest
from scipy.stats import chisquare

from gamete.ising.exact.likelihood import Likelihood
from gamete.ising.exact.newton import climb, describe_top, ridge_of
from gamete.ising.graph import Graph, full_graph
from gamete.ising.patterns import MISSING, tally
from gamete.ising.tree import fitting, information, pieces
from gamete.ising.tree.engine import TreeEngine
from gamete.ising.tree.planning import plan_tree
from tests.ising.twins import Listed, random_model, random_rows


def grid(height, length, rng):
    places = rng.permutation(height * length).reshape(height, length)
    across, down = (places[:, :-1], places[:, 1:]), (places[:-1], places[1:])
    edges = np.concatenate([np.stack(ends, -1).reshape(-1, 2) for ends in (across, down)])
    return Graph(places.size, np.unique(np.sort(edges, axis=1), axis=0))


@pytest.mark.parametrize("seed", range(12))
def test_engine_matches_listing(seed, monkeypatch):
    if seed % 2:
        monkeypatch.setattr(pieces, "_BLOCK_LINKS", 40)
        monkeypatch.setattr(pieces, "_BATCH_COST", 40)
    rng = np.random.default_rng(seed)
    graph, theta = random_model(rng, 1 + seed % 9, [0.4, 1, 0.6, 0.2, 0][seed % 5])
    engine, twin = TreeEngine(plan_tree(graph)), Listed(graph)
    rows = random_rows(rng, graph, theta, 20, missing=0.5)
    gaps = tally(rows)
    for scale in (1, 300):
        at = scale * theta
        for ours, theirs in [
            *zip(engine.moments(at, True), twin.moments(at, True), strict=True),
            *zip(engine.completed(at, gaps, True), twin.completed(at, gaps, True), strict=True),
            (engine.marginals(at, rows), twin.marginals(at, rows)),
            (engine.highest(at), twin.highest(at)),
        ]:
            np.testing.assert_allclose(ours, theirs, atol=1e-10)


@pytest.mark.parametrize("given", [[MISSING] * 5, [MISSING, 1, MISSING, 0, MISSING]])
def test_draws_follow_the_model_and_not_another(given):
    rng, given = np.random.default_rng(0), np.array(given, np.int8)
    graph, theta = random_model(rng, 5, 0.7)
    draws = TreeEngine(plan_tree(graph)).draw(theta, given, 20_000, rng)
    counts = np.bincount(draws @ 2 ** np.arange(5)[::-1], minlength=32)
    right, wrong = (len(draws) * Listed(graph).chances(x, given)[1] for x in (theta, 0.7 * theta))
    assert chisquare(counts[right > 0], right[right > 0]).pvalue > 1e-3
    assert chisquare(counts[right > 0], wrong[right > 0]).pvalue < 1e-6


@pytest.mark.parametrize(("missing", "prior_sd"), [(0, None), (0.1, 2.5)])
@pytest.mark.parametrize(
    ("limit", "tolerance"),
    [("_FEW_PARAMETERS", 1e-7), ("MOST_DENSE", 1e-5), ("MOST_EXACT_SECONDS", 0.03)],
)
def test_every_route_gives_the_same_fit(limit, tolerance, missing, prior_sd, monkeypatch):
    for name in ("_FEW_PARAMETERS", limit):
        monkeypatch.setattr(fitting, name, 0)
    monkeypatch.setattr(information, "_MOST_STORED_LOAD", 7)
    rng = np.random.default_rng(1)
    graph, theta = random_model(rng, 5, 0.7)
    patterns, ridge = tally(random_rows(rng, graph, theta, 300, missing)), ridge_of(graph, prior_sd)
    twin = describe_top(graph, climb(Likelihood(Listed(graph), patterns), ridge), ridge)
    fit = fitting.fit_tree(TreeEngine(plan_tree(graph)), patterns, prior_sd, 2)
    assert fit.converged
    assert bool(fit.notes) == (limit == "MOST_EXACT_SECONDS")
    np.testing.assert_allclose(fit.theta, twin.theta, atol=1e-8)
    np.testing.assert_allclose(fit.log_likelihood, twin.log_likelihood)
    np.testing.assert_allclose(fit.variances, twin.variances, rtol=tolerance)
    np.testing.assert_allclose(fit.spin_variances, twin.spin_variances, rtol=tolerance)


def test_probes_match_the_matrix_on_a_long_ladder(monkeypatch):
    rng = np.random.default_rng(2)
    graph = grid(3, 30, rng)
    engine, couplings = TreeEngine(plan_tree(graph)), rng.normal(0, 1, len(graph.edges))
    theta = np.concatenate([-graph.sum_at_ends(couplings) / 2, couplings])
    rows = engine.draw(theta, np.array(MISSING), 400, rng)
    patterns = tally(np.where(rng.random(rows.shape) < 0.03, MISSING, rows))
    exact = fitting.fit_tree(engine, patterns, None, 1)
    monkeypatch.setattr(fitting, "MOST_DENSE", 0)
    monkeypatch.setattr(fitting, "_FEW_PARAMETERS", 0)
    probed = fitting.fit_tree(engine, patterns, None, 1)
    np.testing.assert_allclose(probed.variances, exact.variances, rtol=0.01)
    np.testing.assert_allclose(probed.spin_variances, exact.spin_variances, rtol=0.01)


def test_a_shuffled_grid_is_as_wide_as_its_side():
    assert plan_tree(grid(15, 15, np.random.default_rng(0))).width == 15


def test_wide_graphs_have_no_plan():
    assert plan_tree(full_graph(200)) is None
    assert plan_tree(grid(30, 30, np.random.default_rng(0))) is None
