"""The posterior probability of each candidate edge. The fields are in every graph."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import logsumexp

from gamete.core.errors import InputError
from gamete.core.threads import one_blas_thread
from gamete.inference.chains import RunSettings
from gamete.inference.subsets.quadratic import quadratic_problem
from gamete.ising.engine import Engine
from gamete.ising.estimate import Estimate
from gamete.ising.graph import Graph
from gamete.ising.patterns import Patterns
from gamete.ising.search.anchor import correct_edges, find_certain, log_graph_prior, settle
from gamete.ising.search.exact import ExactSurface, step_nanoseconds
from gamete.ising.search.nodewise import NodewiseSurface
from gamete.ising.search.quadratic import COUPLING_SD, Expansion, Surface
from gamete.ising.search.weighing import MOST_LISTED, Weighed, list_subsets, sample_subsets

MOST_CANDIDATES = 125_000  # all the pairs of 500 variables
MOST_CELLS = 50_000_000  # distinct rows times variables
_SLOWEST_STEP = 2e9  # nanoseconds; past this the pseudo-likelihood stands in
_CLEAR_SCORE = 4.0  # standard errors, for an edge to be in the first anchor
_SPARE_EDGES = 400  # that a graph may have beyond the anchor's, among the searched and the rest
_MOST_AT_LIMIT = 1e-3


class BestGraph(NamedTuple):
    edges: np.ndarray  # places in the candidates, ascending
    probability: float  # NaN if too small to measure


class EdgePosterior(NamedTuple):
    probability: np.ndarray  # [edge]
    mcse: np.ndarray  # [edge]: 0 where nothing was sampled
    sizes: np.ndarray  # [number of edges]: its probability
    best: tuple[BestGraph, ...]  # best first
    converged: bool
    run: dict[str, Any] | None  # None if the graphs were enumerated
    notes: tuple[str, ...]


def require_searchable(graph: Graph, patterns: Patterns) -> None:
    if len(graph.edges) > MOST_CANDIDATES:
        raise InputError(
            f"Edge probabilities take up to {MOST_CANDIDATES:,} candidate edges; there are "
            f"{len(graph.edges):,}. Use fewer variables, or give the candidates with --edges."
        )
    if patterns.rows.size > MOST_CELLS:
        raise InputError(
            f"Edge probabilities take up to {MOST_CELLS:,} values in distinct rows; there are "
            f"{patterns.rows.size:,}. Use fewer variables or rows."
        )


def search_edges(
    graph: Graph, patterns: Patterns, engine: Engine | None, estimate: Estimate, run: RunSettings
) -> EdgePosterior:
    require_searchable(graph, patterns)
    if not len(graph.edges):
        nothing = BestGraph(np.zeros(0, int), 1.0)
        return EdgePosterior(np.zeros(0), np.zeros(0), np.ones(1), (nothing,), True, None, ())
    clear = (estimate.theta**2 > _CLEAR_SCORE**2 * estimate.variances)[graph.variables :]
    with one_blas_thread():
        surface: Surface
        if engine is not None and (step := step_nanoseconds(graph, patterns)) <= _SLOWEST_STEP:
            surface = ExactSurface(engine, patterns, step)
        else:
            surface = NodewiseSurface(graph, patterns)
        return _search(settle(surface, clear), surface.refits, run)


def _search(expansion: Expansion, refits: int, run: RunSettings) -> EdgePosterior:
    candidates, searched = len(expansion.anchor), np.flatnonzero(expansion.searched)
    corrections, uncorrected = correct_edges(expansion, refits)
    certain = find_certain(expansion, corrections)
    certain[0] &= not certain.all()  # the subset search needs a term
    fixed, doubtful = searched[certain], searched[~certain]
    anchor = expansion.anchor[doubtful]
    cap = min(len(doubtful), int(anchor.sum()) + _SPARE_EDGES)

    # By the number of doubtful edges, and the number of those not searched, which are summed out.
    log_sums = _log_symmetric_sums(expansion.log_factors, _SPARE_EDGES)
    totals = len(fixed) + np.add.outer(np.arange(len(doubtful) + 1), np.arange(len(log_sums)))
    log_joint = log_graph_prior(totals, candidates) + log_sums
    log_sizes = logsumexp(log_joint, axis=1)
    beyond = np.exp(log_joint - log_sizes[:, None])[: cap + 1]

    def refit(held: np.ndarray) -> float:
        graph = np.isin(np.arange(candidates), np.append(fixed, doubtful[held]))
        return expansion.log_evidence(graph) + log_sizes[held.sum()]

    log_priors = corrections[~certain] - np.log(COUPLING_SD)
    problem = quadratic_problem(*expansion.quadratic.given(certain), log_priors, log_sizes, cap)
    if len(doubtful) <= MOST_LISTED:
        weighed = list_subsets(problem, refit, refits)
    else:
        weighed = sample_subsets(problem, anchor, run)

    joint = weighed.sizes[:, None] * beyond
    probability, mcse = np.ones(candidates), np.zeros(candidates)
    probability[doubtful], mcse[doubtful] = weighed.probability, weighed.mcse
    if len(expansion.log_factors):
        expected = joint.sum(axis=0) @ np.arange(len(log_sums))
        shares = np.exp(expansion.log_factors - log_sums[1])
        probability[~expansion.searched] = (expected * shares).clip(max=1)
    at_limit = weighed.sizes[-1] * (cap < len(doubtful))
    at_limit += joint[:, -1].sum() * (len(expansion.log_factors) > _SPARE_EDGES)
    best = [
        BestGraph(np.sort(np.append(fixed, doubtful[terms])), float(chance * beyond[len(terms), 0]))
        for terms, chance in weighed.best
    ]
    cut_short = bool(at_limit > _MOST_AT_LIMIT)
    return EdgePosterior(
        probability=probability,
        mcse=mcse,
        sizes=np.trim_zeros(np.bincount(totals[: cap + 1].ravel(), joint.ravel()), "b"),
        best=tuple(sorted(best, key=lambda graph: -graph.probability)),
        converged=weighed.converged and not cut_short,
        run=weighed.run,
        notes=_notes(weighed, expansion, uncorrected, cut_short=cut_short),
    )


def _log_symmetric_sums(log_factors: np.ndarray, most: int) -> np.ndarray:
    """[size]: the log of the total, over the subsets of that size, of their factors' product."""
    sums, running = [0.0], np.zeros(len(log_factors) + 1)
    for size in range(min(most, len(log_factors))):
        running = np.logaddexp.accumulate(running[:-1] + log_factors[size:])
        sums.append(running[-1])
    return np.array(sums)


def _notes(
    weighed: Weighed, expansion: Expansion, uncorrected: int, *, cut_short: bool
) -> tuple[str, ...]:
    refitted = "graphs one edge away" if weighed.run else "the best graphs"
    notes = [
        "Edge probabilities rest on Laplace's approximation: a quadratic about the fit of a most "
        f"probable graph, corrected by refitting {refitted}."
    ]
    if uncorrected:
        notes.append(
            f"Refitting was too slow for {uncorrected:,} of the edges in doubt. Their "
            "probabilities are rougher, above all where a pair of values is rare."
        )
    if screened := len(expansion.log_factors):
        notes.append(
            f"The {screened:,} least likely edges were not searched. Each has its probability "
            "of joining that most probable graph."
        )
    if cut_short:
        notes.append(
            f"The search stops at {_SPARE_EDGES} edges beyond that graph's, and the data do not "
            "rule out more, so the probabilities are too low. Leave out the rarest variables, or "
            "give fewer candidates with --edges."
        )
    return (*notes, *expansion.notes)
