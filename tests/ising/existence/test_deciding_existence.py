import itertools
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.optimize import linprog

from gamete.ising.estimate import Cause, Existence
from gamete.ising.exact.likelihood import Likelihood
from gamete.ising.exact.newton import climb
from gamete.ising.existence import directions
from gamete.ising.existence.deciding import decide
from gamete.ising.existence.margins import empty_margins
from gamete.ising.graph import Graph, full_graph
from gamete.ising.patterns import MISSING, Patterns, tally
from tests.ising.twins import Listed, random_model, random_rows

M = MISSING


def least_chance(graph, rows, cell=None):
    """The most that every cell, or one, can be given by a distribution with the data's moments."""
    listed = Listed(graph)
    design = np.column_stack([np.ones(len(listed.cells)), listed.design]).T
    raised = np.ones(len(listed.cells)) if cell is None else (listed.cells == cell).all(axis=1)
    moments = np.append(1, graph.statistics(rows).mean(axis=0))
    costs = np.append(np.zeros(len(raised)), -1)
    return -linprog(costs, A_eq=np.column_stack([design, design @ raised]), b_eq=moments).fun


def restricted(graph, rows, variables):
    inside = graph.edges[np.isin(graph.edges, variables).all(axis=1)]
    return Graph(len(variables), np.searchsorted(variables, inside)), rows[:, list(variables)]


def smallest_sets(graph, rows):
    found = []
    for size in range(3, graph.variables + 1):
        for variables in itertools.combinations(range(graph.variables), size):
            is_new = not any(set(x) <= set(variables) for x in found)
            if is_new and least_chance(*restricted(graph, rows, variables)) < 1e-9:
                found.append(variables)
    return found


def sparse_table(rng, most):
    """Often the cells of a face, as random rows seldom give more than margins and triangles."""
    size, kind = rng.integers(3, most + 1), rng.integers(4)
    graph, theta = random_model(rng, size, 1.0 if kind == 0 else rng.choice([0.5, 0.8, 1.0]))
    cells = Listed(graph).cells
    spins = 2 * cells - 1
    if kind == 0:
        sums = spins @ rng.choice([-1, 0, 1, 2], size, p=[0.4, 0.1, 0.4, 0.1])
        energies = -((sums + 1 - sums[0] % 2) ** 2)
    elif kind == 1:
        cycle = rng.permutation(size)[: rng.integers(max(3, size - 2), size + 1)]
        ring = np.sort(np.column_stack([cycle, np.roll(cycle, 1)]), axis=1)
        graph = Graph(size, np.unique(np.concatenate([ring, graph.edges[::4]]), axis=0))
        energies = spins[:, ring].prod(axis=2) @ np.append(-1, np.ones(len(ring) - 1))
    elif kind == 2:
        energies = spins[:, graph.edges].prod(axis=2) @ rng.choice([-1, 1], len(graph.edges))
    else:
        return graph, random_rows(rng, graph, theta * rng.random(), rng.integers(5, 6 * size))
    face = cells[energies == energies.max()]
    face = rng.permutation(face)[: rng.integers(len(face) // 2, 2 * len(face)) + 1]
    return graph, np.concatenate([face, rng.permutation(cells)[: rng.choice([0, 0, 1])]])


def named(causes):
    return {variable for cause in causes for variable in cause.variables}


def check_against_linear_programs(seed, most):
    rng = np.random.default_rng(seed)
    graph, rows = sparse_table(rng, most)
    exists, causes = decide(Listed(graph), tally(rows))
    assert exists == (least_chance(graph, rows) > 1e-9)
    assert exists == (not causes)
    for variables, unseen in causes:
        assert least_chance(*restricted(graph, rows, variables), unseen[-1]) < 1e-9
    if not exists:
        margins = empty_margins(graph, tally(rows))
        empty = [set(cause.variables) for cause in margins]
        kept = [not any(x <= set(edge) for x in empty) for edge in graph.edges]
        rest = Graph(graph.variables, graph.edges[np.array(kept, bool)])
        varies = np.flatnonzero(rows.min(axis=0) < rows.max(axis=0))
        sets = [tuple(varies[list(x)]) for x in smallest_sets(*restricted(rest, rows, varies))]
        assert {cause.variables for cause in causes if cause not in margins} <= set(sets)
        assert named(causes) == named(margins).union(*sets)

    order, swaps = rng.permutation(graph.variables), rng.integers(2, size=graph.variables)
    edges = np.unique(np.sort(order.argsort()[graph.edges], axis=1), axis=0)
    moved = decide(Listed(Graph(graph.variables, edges)), tally(rows[:, order] ^ swaps))
    assert moved.exists == exists
    assert {order[variable] for variable in named(moved.causes)} == named(causes)
    return exists, causes


def test_random_tables_agree_with_linear_programs_over_all_cells():
    results = [check_against_linear_programs(seed, 5) for seed in range(30)]
    assert {exists for exists, _ in results} == {True, False}


@pytest.mark.thorough
def test_many_random_tables_agree_with_linear_programs_over_all_cells():
    results = [check_against_linear_programs(seed, 7) for seed in range(30, 330)]
    assert {len(x.variables) for _, causes in results for x in causes} >= {2, 3, 4, 5, 6}


def test_the_exact_search_suffices_without_the_quick_one(monkeypatch):
    monkeypatch.setattr(directions, "_MOST_LISTED", 0)
    monkeypatch.setattr(directions, "_starts", lambda rows, rng: rows[:0])
    for seed in range(40):
        graph, rows = sparse_table(np.random.default_rng(seed), 6)
        assert decided(graph, rows).exists == (least_chance(graph, rows) > 1e-9)


def cells_where(variables, rule):
    return np.array([x for x in itertools.product([0, 1], repeat=variables) if rule(x)], np.int8)


def decided(graph, rows, counts=None):
    return decide(Listed(graph), tally(np.array(rows, np.int8), counts))


def test_every_cause_is_named_and_no_bystander():
    def rule(x):
        return x[0] == x[1] and 0 < sum(x[2:5]) < 3 and sum(x[5:10]) in (2, 3)

    exists, causes = decided(full_graph(11), cells_where(11, rule))
    assert exists is False
    assert causes[:2] == (Cause((0, 1), ((0, 1), (1, 0))), Cause((2, 3, 4), ((0, 0, 0), (1, 1, 1))))
    assert named(causes) == set(range(10))


@pytest.mark.parametrize("listed", [0, 15])
def test_a_long_frustrated_cycle_is_one_cause(monkeypatch, listed):
    monkeypatch.setattr(directions, "_MOST_LISTED", listed)
    size = 12
    graph = Graph(size, np.array(sorted([(0, size - 1), *itertools.pairwise(range(size))])))
    steps = np.tri(size, dtype=np.int8)
    rows = np.concatenate([steps, 1 - steps])
    (cause,) = decided(graph, rows).causes
    assert cause.variables == tuple(range(size))
    assert decided(graph, [*rows, np.arange(size) % 2]).exists


@pytest.mark.parametrize(("lone_ones", "exists"), [(2, False), (200, True)])
def test_the_counts_decide_whether_incomplete_rows_fill_a_margin(lone_ones, exists):
    rows = [[0, 0], [0, 1], [1, 0], [1, M], [M, 1]]
    causes = () if exists else (Cause((0, 1), ((1, 1),)),)
    counts = np.array([10, 10, 10, lone_ones, lone_ones])
    assert decided(full_graph(2), rows, counts) == Existence(exists, causes)


def test_a_pair_never_seen_together_is_unidentified():
    rows = [[0, M], [1, M], [M, 0], [M, 1]]
    assert decided(full_graph(2), rows, np.arange(1, 5)) == Existence(False, (Cause((0, 1)),))


def test_a_triangle_is_named_through_gaps():
    rng = np.random.default_rng(0)
    rows = cells_where(4, lambda x: 0 < sum(x[:3]) < 3).repeat(30, axis=0)
    rows[rng.random(rows.shape) < 0.05] = M
    assert decided(full_graph(4), rows).causes == (Cause((0, 1, 2), ((0, 0, 0), (1, 1, 1))),)


def test_a_given_fit_is_used_and_changes_no_answer():
    rng = np.random.default_rng(3)
    graph, theta = random_model(rng, 5)
    rows = random_rows(rng, graph, theta, 300)
    rows[np.arange(300), np.arange(300) % 5] = M
    engine, patterns = Listed(graph), tally(rows)
    tops = [climb(Likelihood(engine, patterns), np.zeros(graph.parameters))]
    assert decide(engine, patterns, tops.pop) == Existence(True)
    assert not tops


def test_no_row_need_be_complete():
    rng = np.random.default_rng(1)
    graph, theta = random_model(rng, 4)
    rows = random_rows(rng, graph, theta, 500)
    rows[np.arange(500), np.arange(500) % 4] = M
    assert decided(graph, rows) == Existence(True)


def test_a_large_sparse_graph_needs_neither_the_engine_nor_many_rows():
    edges = [(x, x + 1) for x in range(0, 2000, 2)] + [(x, x + 2) for x in range(1998)]
    ladder = SimpleNamespace(graph=Graph(2000, np.array(sorted(edges))))
    rows = np.random.default_rng(2).integers(2, size=(100, 2000), dtype=np.int8)
    assert decide(ladder, Patterns(rows, np.ones(100))) == Existence(True)
    square = cells_where(
        4, lambda x: (x[0] != x[1]) + (x[1] != x[3]) + (x[3] != x[2]) + (x[2] == x[0]) == 1
    )
    rows[:, 500:504] = square[np.arange(100) % 8]
    (cause,) = decide(ladder, Patterns(rows, np.ones(100))).causes
    assert cause.variables == (500, 501, 502, 503)
