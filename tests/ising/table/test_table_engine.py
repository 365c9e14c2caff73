import tracemalloc

import numpy as np
import pytest

from gamete.ising.patterns import MISSING, Patterns
from gamete.ising.table import fillings, transforms
from gamete.ising.table.engine import TableEngine, table_bytes
from tests.harness import assert_close, z_scores
from tests.ising.twins import Listed, random_model, random_rows


@pytest.mark.parametrize("blocked", [False, True])
@pytest.mark.parametrize(
    ("size", "density", "strength"), [(1, 1, 1), (2, 1, 1), (5, 0, 1), (7, 1, 300), (9, 0.6, 1)]
)
def test_agrees_with_the_design_matrix(monkeypatch, blocked, size, density, strength):
    if blocked:
        monkeypatch.setattr(transforms, "_BLOCK_BITS", 3)
        monkeypatch.setattr(fillings, "_WIDE", 4)
        monkeypatch.setattr(fillings, "_BATCH_ROWS", 2)
    rng = np.random.default_rng(size)
    graph, theta = random_model(rng, size, density, strength)
    rows = random_rows(rng, graph, 0 * theta, 20, np.linspace(0, 1, 20)[:, None])
    gaps, engine, twin = Patterns(rows, rng.uniform(1, 3, 20)), TableEngine(graph), Listed(graph)
    for ours, theirs in [
        *zip(engine.moments(theta, True), twin.moments(theta, True), strict=True),
        *zip(engine.moments(theta)[:2], twin.moments(theta)[:2], strict=True),
        *zip(engine.completed(theta, gaps, True), twin.completed(theta, gaps, True), strict=True),
        *zip(engine.completed(theta, gaps)[:2], twin.completed(theta, gaps)[:2], strict=True),
        (engine.marginals(theta, rows), twin.marginals(theta, rows)),
        (engine.highest(theta)[:1], twin.highest(theta)),
    ]:
        np.testing.assert_allclose(ours, theirs, rtol=1e-10, atol=1e-10)


def score_draws(scale):
    rng, given = np.random.default_rng(1), np.array([MISSING, 1, MISSING, 0, MISSING], np.int8)
    graph, theta = random_model(rng, 5, strength=1.2)
    draws = TableEngine(graph).draw(scale * theta, given, 8000, rng)
    exact = Listed(graph).moments(theta, given=given).mean
    return z_scores(dict(enumerate(graph.statistics(draws).T)), dict(enumerate(exact)))


def test_draws_follow_the_model_and_not_a_wrong_temperature():
    assert_close(score_draws(1.0))
    with pytest.raises(AssertionError, match="standard errors"):
        assert_close(score_draws(0.5))


@pytest.mark.thorough
def test_the_stated_bytes_cover_rows_with_nearly_nothing_seen():
    graph, theta = random_model(np.random.default_rng(2), 24)
    engine, rows = TableEngine(graph), (np.eye(3, 24) - 1).astype(np.int8)
    tracemalloc.start()
    engine.completed(theta, Patterns(rows, np.ones(3)), True)
    engine.draw(theta, np.full(24, MISSING), 10, np.random.default_rng(1))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 0.7 < peak / table_bytes(graph) < 1
