"""The sampler's moves: Metropolis-Hastings proposals that arrive in continuous time.

Terms and pairs arrive at rates set by `Guide`. Every other move starts from a term in the subset,
at a fixed rate for each such term. A sweep is a fixed span of time, so its work follows the size
of the subset without that biasing the draws.
"""

import math
from typing import NamedTuple

import numpy as np

from gamete.core.jit import inlined, inner, kernel
from gamete.core.references import by_reference
from gamete.inference.subsets.draws import Record, draw_regression, record_terms
from gamete.inference.subsets.fit import (
    COLUMNS,
    TERMS,
    TRUSTED,
    UNTRIED,
    Fit,
    is_distinct,
    log_weight,
    pop,
    push,
    remove,
)
from gamete.inference.subsets.margins import (
    bring_margins,
    flip,
    has_margins,
    is_margin,
    keeps_margins,
    take_margins,
)
from gamete.inference.subsets.neighbours import Graph
from gamete.inference.subsets.problem import Design, Units
from gamete.inference.subsets.proposals import Lottery
from gamete.inference.vectors import pick, search

NONE = -1
# In twos, each the reverse of the other and as frequent. The last is its own reverse.
ADD, DROP, ADD_PAIR, DROP_PAIR, ADD_BESIDE, DROP_BESIDE, SPLIT, MERGE, RELOCATE = range(9)
RATES = np.array([1.0, 1.0, 0.75, 0.75, 0.25, 0.25, 0.25, 0.25, 1.0])  # for each term and sweep
_RELOCATION_STEPS = 8
_LOCAL_SHARE = 0.75  # of those steps

# Two terms that leave, two that enter (any may be NONE), and the reverse rate over the forward.
Change = tuple[int, int, int, int, float]


class Schedule(NamedTuple):
    """Cumulative rates, by move."""

    arrivals: np.ndarray
    others: np.ndarray


def schedule(rates: np.ndarray) -> Schedule:
    arrives = np.isin(np.arange(len(rates)), [ADD, ADD_PAIR])
    return Schedule(np.cumsum(rates * arrives), np.cumsum(rates * ~arrives))


class Guide(NamedTuple):
    schedule: Schedule
    graph: Graph
    terms: Lottery
    pairs: Lottery  # by edge
    pace: float  # arrivals are as frequent as departures from a subset of this size


class Walk(NamedTuple):
    present: np.ndarray  # [term]
    changed: np.ndarray  # scratch: the terms that would leave, then those that would enter
    visits: np.ndarray  # [term]: the sweeps that ended with it in
    pair_visits: np.ndarray  # [edge]: likewise


@inner
def _degree(graph: Graph, term: int) -> int:
    return graph.starts[term + 1] - graph.starts[term]


@inner
def _neighbour(graph: Graph, term: int, uniform: float) -> int:
    return graph.targets[graph.starts[term] + int(uniform * _degree(graph, term))]


@inner
def _company(graph: Graph, present: np.ndarray, term: int) -> int:
    """The number of a term's neighbours that are in the subset."""
    count = 0
    for edge in range(graph.starts[term], graph.starts[term + 1]):
        count += present[graph.targets[edge]]
    return count


@inner
def _propose(
    rng: np.random.Generator, guide: Guide, present: np.ndarray, move: int, term: int
) -> Change:
    """`term` is in the subset, unless the move is an arrival. A ratio of 0 proposes nothing."""
    graph, uniform = guide.graph, rng.random()
    if move == ADD:
        term = search(guide.terms.cumulative, uniform)
        return NONE, NONE, term, NONE, 1 / (guide.pace * guide.terms.chances[term])
    if move == DROP:
        return term, NONE, NONE, NONE, guide.pace * guide.terms.chances[term]
    if move == ADD_PAIR and len(graph.targets):
        edge = search(guide.pairs.cumulative, uniform)
        term, rate = graph.sources[edge], guide.pace * guide.pairs.chances[edge]
        company = _company(graph, present, term) + 1
        return NONE, NONE, term, graph.targets[edge], 1 / (rate * company)
    if move == ADD_PAIR or not _degree(graph, term):
        return NONE, NONE, NONE, NONE, 0.0
    degree, beside = _degree(graph, term), _neighbour(graph, term, uniform)
    if move == ADD_BESIDE:
        return NONE, NONE, beside, NONE, degree / (_company(graph, present, term) + 1)
    if move == SPLIT:  # `beside` will lose one neighbour and gain one
        second = _neighbour(graph, beside, rng.random())
        return term, NONE, beside, second, degree / _company(graph, present, beside)

    company = _company(graph, present, term)
    if not company:
        return NONE, NONE, NONE, NONE, 0.0
    edge, to_pass = graph.starts[term] - 1, pick(rng, company)
    while to_pass >= 0:
        edge += 1
        to_pass -= present[graph.targets[edge]]
    partner = graph.targets[edge]
    if move == DROP_PAIR:
        return term, partner, NONE, NONE, guide.pace * guide.pairs.chances[edge] * company
    if move == DROP_BESIDE:
        return partner, NONE, NONE, NONE, company / degree
    return term, partner, beside, NONE, company / _degree(graph, beside)


@inlined
def _attempt(
    rng: np.random.Generator, design: Design, fit: Fit, walk: Walk, move: int, change: Change
) -> None:
    present, changed, ratio = walk.present, walk.changed, change[4]
    leaving = count = 0
    for place, term in enumerate(change[:4]):
        if not ratio or (place >= 2 and term != NONE and present[term]):
            return
        if term != NONE:
            changed[count] = term
            leaving, count = leaving + (place < 2), count + 1
    if len(design.margins):
        if move == ADD:
            count, chance = bring_margins(design, present, changed)
            ratio *= chance
        elif move == DROP:
            count, chance = take_margins(rng, design, changed)
            leaving, ratio = count, ratio / chance
        if not keeps_margins(design, fit, present, changed[:count]):
            return
    bar = log_weight(design, fit) - rng.standard_exponential() - math.log(ratio)
    for i in range(leaving):
        remove(design, fit, changed[i])
    kept, first, possible = fit.counts[TERMS], fit.counts[COLUMNS], True
    for i in range(leaving, count):
        possible = possible and push(design, fit, changed[i], UNTRIED)
    if possible and log_weight(design, fit) > bar and is_distinct(design, fit, first):
        flip(present, changed[:count])
        return
    while fit.counts[TERMS] > kept:
        pop(design, fit)
    for i in range(leaving):
        push(design, fit, changed[i], TRUSTED)


@inlined
def _relocate(
    rng: np.random.Generator, design: Design, guide: Guide, fit: Fit, present: np.ndarray, term: int
) -> None:
    """Let a term wander for some steps, which share the cost of taking it out of the fit.

    It may pass through impossible subsets, and goes back to its start if it ends in one.
    """
    if is_margin(design, fit, term):
        return
    graph, current = guide.graph, log_weight(design, fit)
    remove(design, fit, term)
    present[term], start, first = 0, term, fit.counts[COLUMNS]
    for _ in range(_RELOCATION_STEPS):
        other, ratio, uniform = term, 1.0, rng.random()
        if rng.random() > _LOCAL_SHARE:
            other = search(guide.terms.cumulative, uniform)
            ratio = guide.terms.chances[term] / guide.terms.chances[other]
        elif _degree(graph, term):
            other = _neighbour(graph, term, uniform)
            ratio = _degree(graph, term) / _degree(graph, other)
        is_free = other != term and not present[other] and has_margins(design, present, other)
        if is_free and push(design, fit, other, UNTRIED):
            proposed = log_weight(design, fit)
            pop(design, fit)
            if rng.random() < ratio * math.exp(proposed - current):
                term, current = other, proposed
    push(design, fit, term, TRUSTED)
    if term != start and not is_distinct(design, fit, first):
        pop(design, fit)
        term = start
        push(design, fit, term, TRUSTED)
    present[term] = 1


@inlined
def _sweep(rng: np.random.Generator, design: Design, guide: Guide, fit: Fit, walk: Walk) -> None:
    (arrivals, others), present = guide.schedule, walk.present
    time, outside = 0.0, guide.pace * arrivals[-1]
    while True:
        size = fit.counts[TERMS]
        rate = outside + size * others[-1]
        time += rng.standard_exponential() / rate
        if time > 1:
            return
        if rng.random() * rate < outside:
            move, term = search(arrivals, rng.random() * arrivals[-1]), NONE
        else:
            move, term = search(others, rng.random() * others[-1]), fit.terms[pick(rng, size)]
        if move == RELOCATE:
            _relocate(rng, design, guide, fit, present, term)
        else:
            _attempt(rng, design, fit, walk, move, _propose(rng, guide, present, move, term))


@inner
def _count_visits(graph: Graph, fit: Fit, walk: Walk) -> None:
    for place in range(fit.counts[TERMS]):
        term = fit.terms[place]
        walk.visits[term] += 1
        for edge in range(graph.starts[term], graph.starts[term + 1]):
            walk.pair_visits[edge] += walk.present[graph.targets[edge]]


@kernel
def run_sweeps(
    rng: np.random.Generator,
    whole_design: Design,
    units: Units,
    guide: Guide,
    whole_fit: Fit,
    walk: Walk,
    thin: int,
    record: Record,
) -> None:
    design, fit = by_reference(whole_design), by_reference(whole_fit)
    for draw in range(len(record.n_terms)):
        for _ in range(thin):
            _sweep(rng, design, guide, fit, walk)
            _count_visits(guide.graph, fit, walk)
            draw_regression(rng, design, units, fit, record, draw)
        record_terms(design, units, fit, record, draw)
