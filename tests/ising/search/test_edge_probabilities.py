import numpy as np
import pytest
from scipy.special import expit

from gamete.core.errors import InputError
from gamete.ising.graph import Graph, full_graph
from gamete.ising.patterns import MISSING, tally
from gamete.ising.search import edges, nodewise
from gamete.ising.search.quadratic import COUPLING_SD
from tests.ising.search.brute import every_graph, search
from tests.ising.twins import Listed, random_model, random_rows

ROUTES = pytest.mark.parametrize("engine", [Listed, None])


def rows_of(kind, seed=0):
    rng = np.random.default_rng(seed)
    graph, theta = random_model(rng, 4, 0.5, 3 if kind == "strong" else 0.7)
    theta[:2] -= 3 * (kind == "rare")
    rows = random_rows(rng, graph, theta, 300)
    if kind == "no maximum":
        rows[:, 1] *= rows[:, 0]
    return rows


def chain_rows(variables, count, missing=0.0):
    """Each variable is a noisy copy of the one before. Also which pairs those are."""
    rng = np.random.default_rng(1)
    rows = np.cumsum(rng.random((count, variables)) < [0.5] + [0.15] * (variables - 1), axis=1) % 2
    rows = np.where(rng.random(rows.shape) < missing, MISSING, rows)
    return rows.astype(np.int8), np.diff(full_graph(variables).edges).ravel() == 1


@pytest.mark.parametrize("kind", ["ordinary", "rare", "strong", "no maximum"])
def test_matches_a_fit_of_every_graph(kind):
    rows = rows_of(kind)
    (graphs, chances), found = every_graph(rows), search(rows)
    np.testing.assert_allclose(found.probability, chances @ graphs, atol=0.003)
    sizes = np.bincount(graphs.sum(axis=1), chances)
    np.testing.assert_allclose(found.sizes, sizes[: len(found.sizes)], atol=0.003)
    assert found.best[0].edges.tolist() == np.flatnonzero(graphs[chances.argmax()]).tolist()
    assert found.best[0].probability == pytest.approx(chances.max(), abs=0.003)
    assert found.run is None


def test_sampling_agrees_and_is_the_same_for_any_jobs(monkeypatch):
    rows = rows_of("strong")
    listed = search(rows)
    monkeypatch.setattr(edges, "MOST_LISTED", 0)
    one, two = search(rows, jobs=1), search(rows, jobs=2)
    assert one.converged
    assert 0 < one.mcse.max() < 0.02
    np.testing.assert_array_equal(one.probability, two.probability)
    np.testing.assert_allclose(one.probability, listed.probability, atol=0.06)


@ROUTES
def test_swapping_values_and_reordering_variables_change_nothing(engine):
    rows = rows_of("rare")
    turned = search((rows ^ np.int8([1, 0, 0, 1]))[:, ::-1], engine=engine).probability
    expected = search(rows, engine=engine).probability
    np.testing.assert_allclose(turned[[5, 4, 2, 3, 1, 0]], expected, atol=1e-3)


@ROUTES
@pytest.mark.parametrize("missing", [0, 0.2])
def test_indirect_dependence_is_no_edge(engine, missing):
    rows, direct = chain_rows(4, 3000, missing)
    found = search(rows, engine=engine)
    assert found.probability[direct].min() > 0.99
    assert found.probability[~direct].max() < 0.5


@ROUTES
def test_noise_has_no_edges(engine):
    found = search((np.random.default_rng(0).random((500, 6)) < 0.3).astype(np.int8), None, engine)
    assert found.probability.max() < 0.2
    assert not len(found.best[0].edges)


def test_screening_changes_little(monkeypatch):
    rows, _ = chain_rows(6, 1000)
    whole = search(rows, engine=None)
    monkeypatch.setattr(nodewise, "SCREENED", 3)
    screened = search(rows, engine=None)
    assert any("7 least likely" in note for note in screened.notes)
    np.testing.assert_allclose(screened.probability, whole.probability, atol=0.03)
    assert screened.sizes @ np.arange(len(screened.sizes)) == pytest.approx(
        screened.probability.sum()
    )
    assert screened.best[0].probability == pytest.approx(whole.best[0].probability, abs=0.03)


def test_a_search_that_meets_its_size_limit_has_not_converged(monkeypatch):
    monkeypatch.setattr(edges, "_SPARE_EDGES", 1)
    found = search(chain_rows(8, 60)[0], engine=None, draws=50, warmup=20)
    assert not found.converged
    assert any("too low" in note for note in found.notes)


def test_one_certain_edge():
    assert search(chain_rows(2, 1000)[0]).probability == pytest.approx([1])


def test_too_many_candidates_are_refused():
    with pytest.raises(InputError, match="125,000 candidate edges"):
        edges.require_searchable(full_graph(501), tally(np.eye(501, dtype=np.int8)))


@pytest.mark.thorough
@pytest.mark.parametrize("kind", ["ordinary", "rare", "strong", "no maximum"])
def test_matches_importance_sampling(kind):
    graphs, chances = every_graph(rows := rows_of(kind), draws=5000)
    np.testing.assert_allclose(search(rows).probability, chances @ graphs, atol=0.03)


@pytest.mark.thorough
def test_reinis_matches_a_fit_of_every_graph(reference_data):
    table = np.loadtxt(reference_data / "classics" / "reinis.csv", delimiter=",", skiprows=1)
    rows, counts = table[:, :6].astype(np.int8), table[:, 6]
    graphs, chances = every_graph(rows, counts)
    np.testing.assert_allclose(search(rows, counts).probability, chances @ graphs, atol=0.001)


@pytest.mark.thorough
@pytest.mark.parametrize("engine", [Listed, None])
def test_probabilities_are_calibrated_on_graphs_from_the_prior(engine):
    rng, pairs, found, truths = np.random.default_rng(0), full_graph(8).edges, [], []
    while len(found) < 60:
        truth = rng.random(len(pairs)) < rng.random()
        graph, couplings = Graph(8, pairs[truth]), rng.normal(0, COUPLING_SD, truth.sum())
        fields = rng.normal(0, 1, 8) - graph.sum_at_ends(couplings) / 2
        rows = random_rows(rng, graph, np.append(fields, couplings), 500)
        if (rows.min(axis=0) < rows.max(axis=0)).all():
            found.append(search(rows, engine=engine).probability)
            truths.append(truth)
    found, truths = np.ravel(found), np.ravel(truths)
    bins = np.digitize(found, [0.05, 0.25, 0.5, 0.75, 0.95])
    for held in (bins == x for x in range(6)):
        print(held.sum(), found[held].mean().round(3), truths[held].mean().round(3))
        assert abs(found[held].mean() - truths[held].mean()) < 0.02 + 1.5 / np.sqrt(held.sum())


@pytest.mark.thorough
@pytest.mark.parametrize("missing", [0, 0.1])
def test_a_large_sparse_graph_is_recovered(missing):
    rng, count, pairs = np.random.default_rng(0), 80, full_graph(80).edges
    truth, couplings = rng.random(len(pairs)) < 3 / count, np.zeros((count, count))
    couplings[tuple(pairs[truth].T)] = rng.choice([-1, 1], truth.sum())
    couplings += couplings.T
    values = rng.integers(2, size=(count, 3000)).astype(float)
    for variable in np.tile(np.arange(count), 30):
        values[variable] = rng.random(3000) < expit(couplings[variable] @ (values - 0.5))
    rows = np.where(rng.random(values.shape) < missing, MISSING, values).T.astype(np.int8)
    found = search(rows, engine=None)
    print(truth.sum(), (found.probability[truth] > 0.5).sum(), (found.probability > 0.5).sum())
    assert found.converged
    assert (found.probability[truth] > 0.5).mean() > 0.97
    assert (found.probability[~truth] > 0.5).sum() <= 3
