"""The posterior over the edges in doubt, by the subset search's enumeration or its sampler."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax

from gamete.inference.chains import RunSettings, Samples, run_and_describe
from gamete.inference.diagnostics import Verdict, judge, probability_error
from gamete.inference.subsets.chain import SubsetChain, run_pilot
from gamete.inference.subsets.enumeration import enumerate_subsets
from gamete.inference.subsets.models import best_sampled
from gamete.inference.subsets.problem import SubsetProblem

MOST_LISTED = 21  # terms: all the pairs of 7 variables
_BEST = 10
_MOST_REFITS, _LEFT_OVER = 500, 0.002  # of the probability, to graphs that are not refitted
_RARE = 0.01  # a probability below this has an error below it too


class Weighed(NamedTuple):
    probability: np.ndarray
    mcse: np.ndarray
    sizes: np.ndarray
    best: list[tuple[np.ndarray, float]]  # terms, and their probability
    converged: bool = True
    run: dict[str, Any] | None = None


def list_subsets(
    problem: SubsetProblem, refit: Callable[[np.ndarray], float], refits: int
) -> Weighed:
    """The best subsets share their probability out again by `refit`, a better log weight."""
    count, chances = problem.cap, softmax(enumerate_subsets(problem).log_weights)
    subsets, bits = np.zeros(1, np.int32), 1 << np.arange(count, dtype=np.int32)
    for bit in bits[::-1]:  # into dictionary order
        subsets = np.concatenate([subsets[:1], subsets | bit, subsets[1:]])
    order = np.argsort(-chances)
    enough = int(chances[order].cumsum().searchsorted(1 - _LEFT_OVER)) + 1
    if len(top := order[: min(max(enough, _BEST), refits, _MOST_REFITS)]):
        chances[top] = chances[top].sum() * softmax([refit(x & bits > 0) for x in subsets[top]])
    return Weighed(
        probability=np.array([chances[subsets & bit > 0].sum() for bit in bits]).clip(max=1),
        mcse=np.zeros(count),
        sizes=np.bincount(np.bitwise_count(subsets), chances),
        best=[
            (np.flatnonzero(subsets[x] & bits), float(chances[x]))
            for x in np.argsort(-chances)[:_BEST]
        ],
    )


class _Chain(SubsetChain):
    def sample(self, draws: int, thin: int) -> Samples:
        drawn = super().sample(draws, thin)
        return {name: drawn[name] for name in ("n_terms", "terms", "log_weight")}


class _Described(NamedTuple):
    probability: np.ndarray
    mcse: np.ndarray
    verdict: Verdict

    @property
    def shortfall(self) -> float:
        return self.verdict.shortfall


def sample_subsets(problem: SubsetProblem, anchor: np.ndarray, run: RunSettings) -> Weighed:
    pilot, count = run_pilot(problem, from_both_ends=True), len(problem.widths)
    pilot = pilot._replace(starts=(*pilot.starts, np.flatnonzero(anchor)))
    ran, found = run_and_describe(
        lambda rng: _Chain(pilot, rng), lambda drawn: _describe(drawn, count), run, "Edges"
    )
    best, sizes = best_sampled(pilot, ran.samples, _BEST, climb=False), ran.samples["n_terms"]
    return Weighed(
        probability=found.probability,
        mcse=found.mcse,
        sizes=np.bincount(sizes.ravel(), minlength=problem.cap + 1) / sizes.size,
        best=[(x[x >= 0], float(p)) for x, p in zip(best.terms, best.probability, strict=True)],
        converged=found.shortfall <= 1,
        run=ran.describe(),
    )


def _describe(samples: Samples, count: int) -> _Described:
    terms = samples["terms"]
    chains, draws, _ = places = np.nonzero(terms >= 0)
    holds = np.zeros((count, *terms.shape[:2]), bool)
    holds[terms[places], chains, draws] = True
    probability = holds.mean(axis=(1, 2))
    mcse = np.sqrt(probability * (1 - probability) / holds[0].size)
    for term in np.flatnonzero(probability >= _RARE):
        mcse[term] = probability_error(holds[term].astype(float))
    return _Described(probability, mcse, judge({}, {"an edge's probability": float(mcse.max())}))
