import numpy as np
import pytest

from gamete.core.errors import InputError
from gamete.ising.graph import Graph, full_graph
from gamete.ising.patterns import MISSING, tally
from gamete.ising.routes import IRLS, PSEUDO, TREE, choose_route


def band(size, width):
    edges = full_graph(size).edges
    return Graph(size, edges[edges[:, 1] - edges[:, 0] <= width])


def gapped(size, share):
    rng = np.random.default_rng(0)
    return tally(np.where(rng.random((2000, size)) < share, MISSING, rng.integers(2, size=size)))


@pytest.mark.parametrize(
    ("graph", "share", "method"),
    [
        (full_graph(24), 0.4, IRLS),
        (full_graph(24), 0.8, PSEUDO),
        (band(20, 1), 0.1, IRLS),
        (band(20, 1), 0.8, TREE),
        (band(100, 18), 0.1, TREE),
        (band(100, 18), 0.8, PSEUDO),
    ],
)
def test_the_default_route_counts_the_cost_of_missing_values(graph, share, method):
    route = choose_route(graph, "auto", gapped(graph.variables, share))
    assert route.method == method and bool(route.notes) == (method == PSEUDO)


def test_an_exact_fit_that_would_take_days_is_refused():
    with pytest.raises(InputError, match=r"hours.*pseudo-likelihood"):
        choose_route(band(100, 20), "exact", gapped(100, 0.95))
