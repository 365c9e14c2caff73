"""Which terms, and which pairs of neighbours, are worth proposing.

A scan weighs each against the residual of a subset. That ignores their overlap with the subset,
which makes it cheap, and can only make a proposal less apt, never a draw wrong.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from gamete.core.jit import kernel
from gamete.core.references import by_reference
from gamete.inference.subsets.fit import (
    COLUMNS,
    TERMS,
    UNTRIED,
    Fit,
    empty_fit,
    log_weight,
    pop,
    push,
    unexplained,
)
from gamete.inference.subsets.neighbours import Graph
from gamete.inference.subsets.problem import Design, SubsetProblem

_EVEN_SHARE = 0.1  # of proposals, spread over all terms so that none is ever out of reach


class Lottery(NamedTuple):
    chances: np.ndarray
    cumulative: np.ndarray


def shares(weights: np.ndarray) -> np.ndarray:
    return weights / (weights.sum() or 1)


def lottery(promise: np.ndarray) -> Lottery:
    chances = shares(shares(promise) + _EVEN_SHARE / max(len(promise), 1))
    cumulative = np.cumsum(chances)
    cumulative[-1:] = 1
    return Lottery(chances, cumulative)


def scan_terms(problem: SubsetProblem, fit: Fit, room: int) -> np.ndarray:
    """Roughly each term's probability of joining `fit`, if about `room` of them can."""
    return _promise(single_log_odds(problem, fit), room)


def single_log_odds(problem: SubsetProblem, fit: Fit) -> np.ndarray:
    no_edges = np.zeros(0, np.int64)
    graph = Graph(np.zeros(len(problem.widths) + 1, np.int64), no_edges, no_edges)
    return _log_odds(_residual_design(problem, fit), graph)[0]


def scan_pairs(problem: SubsetProblem, fit: Fit, graph: Graph, room: int) -> np.ndarray:
    """The same by edge, for the pairs whose members would not get in one at a time."""
    singles, pairs = _log_odds(_residual_design(problem, fit), graph)
    alone = np.maximum(singles[graph.sources], singles[graph.targets]).clip(0)
    return _promise(np.where(alone > 0, pairs.clip(max=0) - alone, pairs), room)


def _promise(log_odds: np.ndarray, room: int) -> np.ndarray:
    bar = np.partition(log_odds, -room)[-room] if len(log_odds) > room else 0
    return np.exp((log_odds - max(bar, 0)).clip(max=0))


def _residual_design(problem: SubsetProblem, fit: Fit) -> Design:
    design, size = problem.design, fit.counts[COLUMNS]
    columns, whitened = fit.columns[:size], fit.whitened[:size]
    effects = solve_triangular(fit.factor[:size, :size], whitened, trans="T", lower=True)
    if problem.fully_cached:
        fitted = effects @ design.gram[columns]
    else:
        fitted = design.vectors @ (effects @ design.vectors[columns]).astype(np.float32)
    left, taken = unexplained(design, fit), fit.counts[TERMS]
    log_sizes = np.pad(design.log_sizes[taken:], (0, taken), "edge") - design.log_sizes[taken]
    response = (design.response - fitted) / np.sqrt(left)
    return design._replace(response=response, offsets=design.offsets / left, log_sizes=log_sizes)


def _log_odds(design: Design, graph: Graph) -> tuple[np.ndarray, np.ndarray]:
    singles, pairs = np.full(len(design.log_priors), -np.inf), np.full(len(graph.targets), -np.inf)
    _scan(design, empty_fit(design), graph, singles, pairs)
    return singles, pairs


@kernel
def _scan(
    whole_design: Design, whole_fit: Fit, graph: Graph, singles: np.ndarray, pairs: np.ndarray
) -> None:
    design, fit = by_reference(whole_design), by_reference(whole_fit)
    for term in range(len(singles)):
        if push(design, fit, term, UNTRIED):
            singles[term] = log_weight(design, fit)
            for edge in range(graph.starts[term], graph.starts[term + 1]):
                other = graph.targets[edge]
                if other > term and push(design, fit, other, UNTRIED):
                    pairs[edge] = log_weight(design, fit)
                    pop(design, fit)
            pop(design, fit)
