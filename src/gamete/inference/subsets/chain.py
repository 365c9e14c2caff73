"""One chain of the subset sampler, and the pilot run that all chains of a problem share."""

from typing import NamedTuple

import numpy as np

from gamete.inference.chains import Samples
from gamete.inference.subsets.draws import empty_record
from gamete.inference.subsets.fit import TERMS, empty_fit
from gamete.inference.subsets.greedy import enter, overfit
from gamete.inference.subsets.moves import RATES, Guide, Walk, run_sweeps, schedule
from gamete.inference.subsets.neighbours import link_neighbours
from gamete.inference.subsets.problem import SubsetProblem
from gamete.inference.subsets.proposals import lottery, scan_pairs, scan_terms, shares

_SPARE_PACE = 4  # keeps arrivals coming when the subset is small
_PILOT_ROUNDS, _PILOT_SWEEPS = 3, 10
_CLEAR_LEAD = 20  # in log weight


class Pilot(NamedTuple):
    problem: SubsetProblem  # with the cross-products of its likeliest terms at hand
    guide: Guide
    starts: tuple[np.ndarray, ...] = ()  # subsets, in an order that they can enter


class SubsetChain:
    """Starts from one of the pilot's subsets, or else from the empty one."""

    def __init__(self, pilot: Pilot, rng: np.random.Generator) -> None:
        self.problem, self.guide, self.rng = pilot.problem, pilot.guide, rng
        self.fit = empty_fit(self.problem.design)
        count, edges = len(self.problem.widths), len(self.guide.graph.targets)
        changed = np.zeros(np.diff(self.problem.design.margin_starts).max() + 4, np.int64)
        self.walk = Walk(np.zeros(count, np.int8), changed, np.zeros(count), np.zeros(edges))
        self.pair_chances = self.guide.pairs.chances
        self.sweeps, self.scans, self.scanned = 0, 0, np.zeros(count)
        if pilot.starts:
            start = pilot.starts[rng.integers(len(pilot.starts))]
            enter(self.problem.design, self.fit, self.walk.present, start)

    def sample(self, draws: int, thin: int) -> Samples:
        design, units = self.problem.design, self.problem.units
        record = empty_record(self.problem, draws)
        run_sweeps(self.rng, design, units, self.guide, self.fit, self.walk, thin, record)
        self.sweeps += draws * thin
        return record._asdict()

    def adapt(self, progress: float) -> None:
        """Propose terms as often as they were seen in the subset, or seen to fit its residual."""
        if not self.sweeps:
            return
        seen = self.walk.visits / self.sweeps
        pace = float(seen.sum()) + _SPARE_PACE
        self.scanned += scan_terms(self.problem, self.fit, int(pace))
        self.scans += 1
        terms = lottery(seen + self.scanned / self.scans)
        together = self.walk.pair_visits / self.sweeps
        pairs = lottery(self.pair_chances + shares(together * (1 - together)))
        self.guide = self.guide._replace(terms=terms, pairs=pairs, pace=pace)


def run_pilot(problem: SubsetProblem, *, from_both_ends: bool = False) -> Pilot:
    """Find what to propose, and if asked, whether large subsets hold a mode to start from."""
    large = overfit(problem) if from_both_ends else None
    graph, empty = link_neighbours(problem, large), empty_fit(problem.design)
    terms = lottery(scan_terms(problem, empty, problem.cap))
    pairs = shares(scan_pairs(problem, empty, graph, _SPARE_PACE))
    guide = Guide(schedule(RATES), graph, terms, lottery(pairs), float(problem.cap))
    ends = [_explore(Pilot(problem, guide), pairs)]
    if large is not None:
        ends.append(_explore(Pilot(problem, guide, (large,)), pairs))
    best = max(ends, key=lambda end: end.log_weight)
    # Chains start in every mode that may matter, so that R-hat shows if they fail to mix. Each
    # further term is some more subsets of about the same weight.
    starts = tuple(
        end.terms
        for end in ends
        if end.log_weight + abs(len(end.terms) - len(best.terms)) / 2 + _CLEAR_LEAD
        >= best.log_weight
    )
    if not problem.fully_cached:
        problem = problem.caching(np.argsort(-best.guide.terms.chances, kind="stable"))
    return Pilot(problem, best.guide, starts if from_both_ends else ())


class _End(NamedTuple):
    guide: Guide
    terms: np.ndarray
    log_weight: float  # its mean over the last round


def _explore(pilot: Pilot, pairs: np.ndarray) -> _End:
    """Strong terms hide weak ones, so the scans follow a short chain."""
    problem, chain = pilot.problem, SubsetChain(pilot, np.random.default_rng(0))
    for done in range(1, _PILOT_ROUNDS + 1):
        log_weights = chain.sample(_PILOT_SWEEPS, 1)["log_weight"]
        chain.adapt(done / _PILOT_ROUNDS)
        size = chain.fit.counts[TERMS]
        pairs = pairs + shares(
            scan_pairs(problem, chain.fit, pilot.guide.graph, size + _SPARE_PACE)
        )
        chain.guide = chain.guide._replace(pairs=lottery(pairs))
    return _End(chain.guide, np.flatnonzero(chain.walk.present), float(log_weights.mean()))
