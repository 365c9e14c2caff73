"""One chain of the subset sampler, and the pilot run that all chains of a problem share."""

from typing import NamedTuple

import numpy as np

from gamete.inference.chains import Samples
from gamete.inference.subsets.draws import empty_record
from gamete.inference.subsets.fit import TERMS, empty_fit
from gamete.inference.subsets.moves import RATES, Guide, Walk, run_sweeps, schedule
from gamete.inference.subsets.neighbours import link_neighbours
from gamete.inference.subsets.problem import SubsetProblem
from gamete.inference.subsets.proposals import lottery, scan_pairs, scan_terms, shares

_SPARE_PACE = 4  # keeps arrivals coming when the subset is small
_PILOT_ROUNDS, _PILOT_SWEEPS = 3, 10


class Pilot(NamedTuple):
    problem: SubsetProblem  # with the cross-products of its likeliest terms at hand
    guide: Guide


class SubsetChain:
    """Starts from the empty subset."""

    def __init__(self, pilot: Pilot, rng: np.random.Generator) -> None:
        self.problem, self.guide, self.rng = pilot.problem, pilot.guide, rng
        self.fit = empty_fit(self.problem.design)
        count, edges = len(self.problem.widths), len(self.guide.graph.targets)
        self.walk = Walk(np.zeros(count, np.int8), np.zeros(count), np.zeros(edges))
        self.pair_chances = self.guide.pairs.chances
        self.sweeps, self.scans, self.scanned = 0, 0, np.zeros(count)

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


def run_pilot(problem: SubsetProblem) -> Pilot:
    """Find what to propose. Strong terms hide weak ones, so the scans follow a short chain."""
    graph, start = link_neighbours(problem), empty_fit(problem.design)
    terms = lottery(scan_terms(problem, start, problem.cap))
    pairs = shares(scan_pairs(problem, start, graph, _SPARE_PACE))
    guide = Guide(schedule(RATES), graph, terms, lottery(pairs), float(problem.cap))
    chain = SubsetChain(Pilot(problem, guide), np.random.default_rng(0))
    for done in range(1, _PILOT_ROUNDS + 1):
        chain.sample(1, _PILOT_SWEEPS)
        chain.adapt(done / _PILOT_ROUNDS)
        fit = chain.fit
        pairs += shares(scan_pairs(problem, fit, graph, fit.counts[TERMS] + _SPARE_PACE))
        chain.guide = chain.guide._replace(pairs=lottery(pairs))
    if not problem.fully_cached:
        problem = problem.caching(np.argsort(-chain.guide.terms.chances, kind="stable"))
    return Pilot(problem, chain.guide)
