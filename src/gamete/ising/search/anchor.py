"""Where to expand the likelihood, and how to mend the expansion edge by edge.

The full model's fit is a poor place: with many couplings or rare values it is far from every
probable graph, or at infinity. So the expansion is about the fit of a most probable graph.
"""

import numpy as np
from scipy.special import betaln

from gamete.core.errors import InputError
from gamete.ising.search.quadratic import Expansion, Quadratic, Surface

MOST_HELD = 3000
_MOST_ROUNDS = 8
_SETTLED = 15.0  # log odds that no error of the expansion brings into doubt
_LEAST_WORTH = -7.0


def log_graph_prior(size: np.ndarray | int, candidates: int) -> np.ndarray:
    """Of one graph: every number of edges is equally likely, and so is every graph of that many."""
    return betaln(size + 1, candidates - size + 1)


def prior_log_odds(held: np.ndarray, candidates: int) -> np.ndarray:
    """Of each edge, given the others."""
    others = held.sum() - held
    return np.log((others + 1) / (candidates - others))


def settle(surface: Surface, anchor: np.ndarray) -> Expansion:
    """Fit the anchor, move to the best graph that its expansion shows, and repeat."""
    seen = set()
    for _ in range(_MOST_ROUNDS):
        if anchor.sum() > MOST_HELD:
            raise InputError(
                f"Edge probabilities allow for up to {MOST_HELD:,} probable edges, and these data "
                "have more. Use fewer variables, or give fewer candidates with --edges."
            )
        seen.add(anchor.tobytes())
        expansion, anchor = surface.expand(anchor), anchor.copy()
        searched = expansion.searched
        anchor[searched] = _ascend(expansion.quadratic, anchor[searched], len(anchor))
        if anchor.tobytes() in seen:
            return expansion
    expansion.notes += (
        f"The most probable graph still changed after {_MOST_ROUNDS} fits, so the edge "
        "probabilities are rougher than usual.",
    )
    return expansion


def _ascend(quadratic: Quadratic, held: np.ndarray, candidates: int) -> np.ndarray:
    """Toggle the edges that would gain most alone, or failing that the better half, and so on.

    Batches grow with the graph. A leap could land on the full graph, which the prior makes a mode.
    """

    def weigh(graph: np.ndarray) -> float:
        return quadratic.log_evidence(graph) + float(log_graph_prior(graph.sum(), candidates))

    while True:
        log_odds = quadratic.toggles(held)[0] + prior_log_odds(held, candidates)
        gains, height = np.where(held, -log_odds, log_odds), weigh(held)
        order, count = np.argsort(-gains), min(int((gains > 0).sum()), int(held.sum()) // 4 + 1)
        while count and weigh(trial := _toggled(held, order[:count])) <= height:
            count //= 2
        if not count:
            return held
        held = trial


def correct_edges(expansion: Expansion, refits: int) -> tuple[np.ndarray, int]:
    """[searched edge]: what makes its odds, next to the anchor, those of the two graphs' own fits.

    Also how many edges deserved that and were past the number of `refits`. A settled edge gets
    none, as the error in dropping it would also be charged for swapping it with a near copy.
    """
    anchor, edges = expansion.anchor, np.flatnonzero(expansion.searched)
    log_factors, effects = expansion.quadratic.toggles(anchor[edges])
    log_odds = log_factors + prior_log_odds(anchor[edges], len(anchor))
    # A quadratic's error grows with the length of the step, and matters most at even odds.
    worth = np.log(np.abs(effects) + 1e-9) - np.abs(log_odds)
    deserving = np.flatnonzero(
        np.where(log_odds > 0, (log_odds < _SETTLED) | ~anchor[edges], worth > _LEAST_WORTH)
    )
    chosen = deserving[np.argsort(-worth[deserving])[:refits]]
    corrections, base = np.zeros(len(edges)), expansion.log_evidence(anchor) if refits else 0.0
    for place in chosen:
        gain = expansion.log_evidence(_toggled(anchor, edges[place])) - base
        corrections[place] = (-gain if anchor[edges[place]] else gain) - log_factors[place]
    return corrections, int((worth[np.setdiff1d(deserving, chosen)] > _LEAST_WORTH / 2).sum())


def find_certain(expansion: Expansion, corrections: np.ndarray) -> np.ndarray:
    """[searched edge]: those needed both in the anchor and with every rival in the graph."""
    held = expansion.anchor[expansion.searched]
    alone, rivalled = (expansion.quadratic.toggles(x)[0] for x in (held, np.ones_like(held)))
    prior = prior_log_odds(held, len(expansion.anchor)).clip(max=0) + corrections.clip(max=0)
    return held & (alone + prior > _SETTLED) & (rivalled + prior > _SETTLED / 2)


def _toggled(held: np.ndarray, edges: np.ndarray) -> np.ndarray:
    toggled = held.copy()
    toggled[edges] = ~held[edges]
    return toggled
