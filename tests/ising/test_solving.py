"""What is reported where a graph is too large for existence to be decided."""

import numpy as np
import pytest

from gamete.inference.chains import RunSettings
from gamete.ising.existence import deciding
from gamete.ising.graph import full_graph
from gamete.ising.patterns import MISSING, tally
from gamete.ising.routes import TREE, choose_route
from gamete.ising.solving import solve
from gamete.ising.tree import fitting

M = MISSING
FILLABLE = [[0, 0], [0, 1], [1, 0], [1, M], [M, 1]]
APART = [[0, M], [1, M], [M, 0], [M, 1]]


@pytest.mark.parametrize("dense", [0, 10])
@pytest.mark.parametrize(
    ("rows", "counts", "has_peak"),
    [
        (FILLABLE, [10, 10, 10, 200, 200], True),
        (FILLABLE, [10, 10, 10, 2, 2], False),
        (FILLABLE, [70, 20, 30, 3, 0], False),
        (APART, [1, 2, 3, 4], False),
    ],
)
def test_only_a_finite_peak_is_called_a_maximum(rows, counts, has_peak, dense, monkeypatch):
    monkeypatch.setattr(deciding, "_MOST_CLIMBED", 0)
    monkeypatch.setattr(fitting, "_FEW_PARAMETERS", 0)
    monkeypatch.setattr(fitting, "MOST_DENSE", dense)
    graph, patterns = full_graph(2), tally(np.array(rows), np.array(counts))
    solution = solve(choose_route(graph, TREE), graph, patterns, RunSettings(jobs=1))
    assert solution.existence.exists is None and solution.estimate.converged
    assert solution.penalised != has_peak
    assert [x.variables for x in solution.existence.causes] == ([] if has_peak else [(0, 1)])
    assert solution.estimate.variances.max() < 10
