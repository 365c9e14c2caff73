"""Gives each unobserved node a sampler, by what the graph shows of its conditional."""

from typing import NamedTuple

import numpy as np

from gamete.bugs.dependence import above, any_element, find_jumps, linked, mark_sources, select
from gamete.bugs.language.naming import name_of
from gamete.bugs.machine.extraction import affected, computing
from gamete.bugs.machine.graph import Graph
from gamete.bugs.nodes import Model, Nodes, roots_of, terms_of
from gamete.bugs.steps.conjugate import plan_conjugate
from gamete.bugs.steps.enumeration import plan_enumeration
from gamete.bugs.steps.forward import draw_forward
from gamete.bugs.steps.nuts import plan_nuts
from gamete.bugs.steps.reserve import with_reserve
from gamete.bugs.steps.slicing import plan_slices
from gamete.bugs.steps.step import Step, running
from gamete.bugs.steps.summing import sum_out
from gamete.bugs.steps.ties import totals_of
from gamete.core.errors import InputError

# Below a cut, the nodes must settle after each new value from above (Plummer 2015, Statistics
# and Computing 25, 37-43). One update apiece would give neither the cut nor the full posterior.
_SWEEPS_BELOW_A_CUT = 10, 100  # the most where they fit in this many nanoseconds:
_WORK_BELOW_A_CUT = 2e5
_FEW_LABELS = 32
# The share of continuous nodes that NUTS takes beside exact draws. Past it, one block of all mixes
# faster than the two in turn.
_MOST_BESIDE_EXACT = 0.1
_FEW_SCALES = 3  # in a small model, up to this many may be a fifth
# A tiny block is sliced as well. That costs microseconds, and copes with the heavy tails and hard
# edges that slow NUTS down.
_FEW_SLICED, _CHEAP = 6, 2e4
_COSTLY = 3e6  # nanoseconds of NUTS, past which slices in reserve would take long to plan

DISCRETE = ("integer", "counts")


class Plan(NamedTuple):
    nodes: list[Nodes]  # unobserved, with data below
    free: list[Nodes]  # with none
    data: list[Nodes]  # observed or censored
    sampled: list[Nodes]  # those of `nodes` that are not summed out
    terms: np.ndarray  # of the posterior of `sampled`
    steps: list[Step]
    order: list[int]  # of the steps in a sweep
    completion: list[Step]  # which draw the rest, given `sampled`
    notes: tuple[str, ...] = ()

    @property
    def whole_terms(self) -> np.ndarray:
        """Of the posterior with nothing summed out."""
        return _posterior_terms(self.nodes, self.data)


def plan_sampling(model: Model) -> Plan:
    graph, none = model.graph, np.empty(0, np.int32)
    copies, sources = (
        np.concatenate([none, *(cut[i].ravel() for cut in model.cuts)]) for i in (0, 1)
    )
    evidence = [any_element(own.observed) | own.is_censored for own in model.nodes]
    data = [
        own if rows.all() else own.take(rows)
        for own, rows in zip(model.nodes, evidence, strict=True)
        if rows.any()
    ]
    informed = above(graph, model.nodes, np.concatenate([terms_of(data), roots_of(data), sources]))
    nodes = select(model.nodes, informed)
    free = select(model.nodes, ~graph.mark(roots_of(nodes)))
    _require_something_proper(model, nodes, free)
    _require_whole(model, nodes)

    # A cut's source needs a value in every sweep, and dsum's parents only move together.
    sums = [own for own in data if own.distribution.name == "dsum"]
    kept = select(nodes, _sources_of(graph, np.append(terms_of(sums), sources)))
    others = select(nodes, ~graph.mark(roots_of(kept)))
    whole_terms = _posterior_terms(nodes, data)
    sampled, terms, recovery = sum_out(graph, others, whole_terms, kept)
    sampled, forward = [*sampled, *kept], [draw_forward(graph, free)] if free else []
    if recovery and not kept and len(recovery[0].roots) <= _FEW_LABELS:
        # So few hide little, and conjugate draws given them cost far less than gradients.
        exact, rest = plan_conjugate(graph, sampled, whole_terms)
        if exact and not rest:
            steps = [*recovery, *exact]
            return Plan(nodes, free, data, sampled, terms, steps, list(range(len(steps))), forward)
    for step in recovery:
        sampled = [_hide_location(graph, own, step.roots) for own in sampled]

    below = select(sampled, linked(graph, terms, copies))
    upper = select(sampled, ~graph.mark(roots_of(below)))
    steps = _choose_steps(graph, upper, terms, sums)
    order = list(range(len(steps)))
    notes: tuple[str, ...] = ()
    if len(copies):
        # A source that is itself below a cut moves first, so that its copy ends up equal to it.
        is_tied = bool(sums) or len(totals_of(below)) > 0
        feeding = [] if is_tied else select(below, _sources_of(graph, sources))
        lower = _choose_steps(graph, feeding, terms, sums)
        lower.append(running("cut", copies, computing(graph, sources, copies)))
        lower += _choose_steps(graph, select(below, ~graph.mark(roots_of(feeding))), terms, sums)
        affordable = _WORK_BELOW_A_CUT / sum(step.work for step in lower)
        sweeps = int(np.clip(affordable, *_SWEEPS_BELOW_A_CUT)) if below else 1
        order += list(range(len(steps), len(steps) + len(lower))) * sweeps
        steps += lower
        notes = (_describe_cut(sweeps),) if below else ()
    return Plan(nodes, free, data, sampled, terms, steps, order, [*recovery, *forward], notes)


def _describe_cut(sweeps: int) -> str:
    return (
        f"The unknowns below cut() get {sweeps} sweeps to settle after each draw from above. If "
        "they mix more slowly than that, their summaries are biased, and R-hat does not show it. "
        "To check, fit them alone with the cut values fixed at a few of their draws."
    )


def _sources_of(graph: Graph, slots: np.ndarray) -> np.ndarray:
    return graph.mark(mark_sources(graph, slots, np.zeros(graph.size, bool)))


def _hide_location(graph: Graph, nodes: Nodes, summed: np.ndarray) -> Nodes:
    """A sampler that centred on a summed-out parent's last draw would not keep the posterior."""
    if any(affected(graph, slots, summed).any() for slots in nodes.parameters):
        return nodes._replace(distribution=nodes.distribution._replace(location=None))
    return nodes


def _posterior_terms(nodes: list[Nodes], data: list[Nodes]) -> np.ndarray:
    """A censored or partly observed node is in both lists."""
    return terms_of([*nodes, *(own.take(~any_element(~own.observed)) for own in data)])


def _choose_steps(
    graph: Graph, nodes: list[Nodes], terms: np.ndarray, sums: list[Nodes]
) -> list[Step]:
    # The maps that NUTS has for simplexes and matrices know nothing of bounds on their elements.
    bounded = [
        own.take(own.is_censored)
        for own in nodes
        if own.distribution.domain not in ("real", *DISCRETE) and own.is_censored.any()
    ]
    held = np.concatenate([terms_of(sums), totals_of(nodes), roots_of(bounded)])
    sliced = select(nodes, _sources_of(graph, held))
    nodes = select(nodes, ~graph.mark(roots_of(sliced)))
    discrete = [own for own in nodes if own.distribution.domain in DISCRETE]
    continuous = [own for own in nodes if own.distribution.domain not in DISCRETE]
    steps, left = plan_enumeration(graph, discrete, terms) if discrete else ([], [])
    jumping = select(continuous, find_jumps(graph, continuous, terms))
    smooth = select(continuous, ~graph.mark(roots_of(jumping)))
    if smooth:
        exact, rest = plan_conjugate(graph, smooth, terms)
        count, total = len(roots_of(rest)), len(roots_of(smooth))
        if count > max(_MOST_BESIDE_EXACT * total, min(_FEW_SCALES, total / 5)):
            exact, rest = [], smooth
        steps = [*steps, *exact, *(_follow_gradients(graph, rest, terms) if rest else [])]
    sliced += [*left, *jumping]
    return [*steps, *plan_slices(graph, sliced, terms, sums)] if sliced else steps


def _follow_gradients(graph: Graph, nodes: list[Nodes], terms: np.ndarray) -> list[Step]:
    nuts = plan_nuts(graph, nodes, terms)
    if nuts.work > _COSTLY:
        return [nuts]
    slices = plan_slices(graph, nodes, terms)
    if len(nuts.roots) <= _FEW_SLICED and nuts.work < _CHEAP:
        return [nuts, *slices]
    return [with_reserve(nuts, slices)]


def _require_something_proper(model: Model, nodes: list[Nodes], free: list[Nodes]) -> None:
    if not nodes and not free:
        raise InputError(
            f"{model.name} has nothing to sample: the data give every stochastic node. Leave the "
            "parameters out of the data, and give them as --inits."
        )
    for own in free:
        if own.distribution.draw is None:
            raise InputError(
                f"{model.name}, line {own.line}: {name_of(model, int(own.roots[0]))} has the "
                f"improper prior {own.distribution.name} and no data below it, so it has no "
                "posterior. Give it a proper prior, or check that the data use it."
            )


def _require_whole(model: Model, nodes: list[Nodes]) -> None:
    for own in nodes:
        seen, domain = model.graph.values[own.slots[own.observed]], own.distribution.domain
        if (domain == "positive definite" and len(seen)) or (domain == "zero sum" and seen.any()):
            raise InputError(
                f"{model.name}, line {own.line}: the data give only a part of {own.variable} ~ "
                f"{own.distribution.name}, and the rest cannot be sampled. Give all of it or none."
            )
