"""Whether the maximum exists: the cheap proofs first, and a fit only where gaps leave it open."""

from collections.abc import Callable

from gamete.ising.engine import Engine
from gamete.ising.estimate import Cause, Existence
from gamete.ising.exact.likelihood import Likelihood, independent_start
from gamete.ising.exact.newton import Top
from gamete.ising.existence.causes import MOST_PARAMETERS, Inquiry
from gamete.ising.existence.cones import UndecidedError
from gamete.ising.existence.gaps import cannot_be_filled, judge_by_climbing
from gamete.ising.existence.margins import empty_margins
from gamete.ising.existence.parts import Network, Part
from gamete.ising.existence.rank import plainly_full_rank
from gamete.ising.existence.triangles import frustrated_triangles
from gamete.ising.patterns import MISSING, Patterns

_MOST_TRIED_WHOLE = 500  # parameters; a larger graph is sparse, and quicker to narrow first
_MOST_CLIMBED = 1000  # parameters, as every step decomposes their information


def decide(engine: Engine, patterns: Patterns, fit: Callable[[], Top] | None = None) -> Existence:
    """`fit` gives the top with no prior, for a caller that would keep it. It is seldom needed."""
    graph, rows = engine.graph, patterns.rows
    complete = rows if rows.min() > MISSING else rows[(rows != MISSING).all(axis=1)]
    if graph.parameters <= _MOST_TRIED_WHOLE and plainly_full_rank(graph, complete):
        return Existence(True)
    margins = empty_margins(graph, patterns)
    network = Network(graph, rows, margins)
    parts = [x for x in network.suspects(range(graph.variables)) if not _is_sound(network, x)]
    gapped = [part for part in parts if (network.columns[list(part)] == MISSING).any()]
    constant = any(len(cause.variables) == 1 for cause in margins)  # then a fit has no start
    sure = tuple(
        x for x in margins if len(x.variables) == 1 or cannot_be_filled(network.columns, x)
    )
    is_open = bool(gapped) or len(sure) < len(margins)
    existence = _inquire(engine, network, [x for x in parts if x not in gapped], sure, is_open)
    if constant or not is_open:
        return existence
    triangles = [cause for part in gapped for cause in frustrated_triangles(network, part)]
    proven = [*existence.causes, *(x for x in triangles if cannot_be_filled(network.columns, x))]
    if graph.parameters <= _MOST_CLIMBED:
        likelihood, candidates = Likelihood(engine, patterns), [*margins, *triangles]
        if fit and not candidates and not proven:
            start = fit().point
        else:
            start = likelihood.at(independent_start(graph, patterns), information=True)
        existence = judge_by_climbing(likelihood, start, candidates, proven)
    return _lost([*existence.causes, *proven]) or existence


def _is_sound(network: Network, part: Part) -> bool:
    graph = network.subgraph(part)
    return graph.parameters <= MOST_PARAMETERS and plainly_full_rank(
        graph, network.seen(sorted(part))
    )


def _inquire(
    engine: Engine, network: Network, parts: list[Part], margins: tuple[Cause, ...], is_open: bool
) -> Existence:
    causes, named = list(margins), {x for cause in margins for x in cause.variables}
    for part in parts:
        try:
            causes += Inquiry(engine, network).causes(part, named)
        except UndecidedError:
            is_open = True
    return _lost(causes) or Existence(None if is_open else True)


def _lost(causes: list[Cause]) -> Existence | None:
    """Each set of variables once, the smallest first."""
    distinct = {cause.variables: cause for cause in reversed(causes)}
    ordered = sorted(distinct.values(), key=lambda cause: (len(cause.variables), cause.variables))
    return Existence(False, tuple(ordered)) if causes else None
