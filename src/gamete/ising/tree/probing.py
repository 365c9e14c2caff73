"""The diagonal of the inverse information, where the matrix is too large to hold.

Estimates far apart in the graph are nearly uncorrelated, so one equation serves many of them (Tang
and Saad 2012). Only what the whitener misses is probed, and the distance grows until it is enough.
"""

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array, vstack

from gamete.ising.graph import Graph
from gamete.ising.tree.information import Information
from gamete.ising.tree.pieces import places_in_runs
from gamete.ising.tree.planning import TreePlan

_DISTANCES = 2, 4, 7, 11, 16, 24
_HUB_DEGREE = 32  # a hub is probed alone, and paths through it do not count
_MOST_NEAR = 20_000_000  # pairs
_TOLERANCE, _EXACT, _LANES = 1e-4, 1e-9, 32


def probe_variances(
    plan: TreePlan, information: Information, enough: float
) -> tuple[np.ndarray, float] | None:
    """Of the parameters and then the -1/+1 fields, with the last relative change in their roots."""
    graph, rng = plan.graph, np.random.default_rng(0)
    ends = graph.terms.ravel(), np.arange(graph.parameters).repeat(2)
    to_spins = csr_array((np.full(2 * graph.parameters, 0.25), ends))
    wanted = csr_array(vstack([eye_array(graph.parameters), to_spins]))
    guessed = (information.whitener @ wanted.T).power(2).sum(axis=0)

    earlier = plan.order[np.argsort(plan.order)[graph.terms].min(axis=1)]
    owner = np.concatenate([earlier, np.arange(graph.variables)])
    slot = np.empty_like(owner)
    slot[np.argsort(owner, kind="stable")] = places_in_runs(np.bincount(owner))
    hubs = np.bincount(graph.edges.ravel(), minlength=graph.variables) > _HUB_DEGREE
    links = csr_array((np.ones(graph.parameters, bool), graph.terms.T))
    ordinary = diags_array(~hubs, dtype=bool)
    near = links = csr_array(ordinary @ (links + links.T) @ ordinary)

    variances, change, reached = guessed, np.inf, 1
    spoke = _number_spokes(graph, hubs)
    for attempt, distance in enumerate(_DISTANCES):
        while reached < distance and near.nnz < _MOST_NEAR:
            near, reached = near @ links, reached + 1
        colours = _colour(near, hubs) * graph.variables + spoke % 4**attempt
        lane = np.unique(colours[owner] * len(owner) + slot, return_inverse=True)[1]
        missed = _probe(information, wanted, lane, rng.choice([-1.0, 1.0], len(lane)))
        if missed is None:
            return None
        change = float(np.abs((guessed + missed) / variances - 1).max() / 2)
        variances = guessed + missed
        if (change < enough and attempt) or change < _EXACT:
            break
    return variances, change


def _number_spokes(graph: Graph, hubs: np.ndarray) -> np.ndarray:
    """[variable]: its place among a hub's neighbours, which gaps at the hub tie together."""
    pairs = np.concatenate([graph.edges, graph.edges[:, ::-1]])
    hub, spoke = np.unique(pairs[hubs[pairs[:, 0]] & ~hubs[pairs[:, 1]]], axis=0).T
    places = np.zeros(graph.variables, np.int64)
    places[spoke] = places_in_runs(np.bincount(hub))
    return places


def _colour(near: csr_array, hubs: np.ndarray) -> np.ndarray:
    colours = np.zeros(len(hubs), np.int64)  # 0 until chosen
    for variable in np.flatnonzero(~hubs):
        taken = colours[near.indices[near.indptr[variable] : near.indptr[variable + 1]]]
        colours[variable] = 1 + np.bincount(taken, minlength=taken.max() + 2)[1:].argmin()
    colours[hubs] = colours.max() + 1 + np.arange(hubs.sum())
    return colours


def _probe(
    information: Information, wanted: csr_array, lane: np.ndarray, signs: np.ndarray
) -> np.ndarray | None:
    probes, missed = csr_array((signs, (lane, np.arange(len(lane))))) @ wanted, np.empty(len(lane))
    for start in range(0, probes.shape[0], _LANES):
        sides = probes[start : start + _LANES].T.toarray(order="C")
        solved = information.solve(information.observed, sides, _TOLERANCE)
        if solved is None:
            return None
        here = np.flatnonzero((lane >= start) & (lane < start + _LANES))
        errors = wanted[here] @ (solved - information.guess(sides))
        missed[here] = signs[here] * errors[np.arange(len(here)), lane[here] - start]
    return missed
