"""The way in: exact answers where the subsets are few, and the sampler elsewhere."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from gamete.core.threads import one_blas_thread
from gamete.inference.chains import Chain, Samples
from gamete.inference.subsets.chain import SubsetChain, run_pilot
from gamete.inference.subsets.enumeration import ExactChain, count_subsets, enumerate_subsets
from gamete.inference.subsets.models import best_sampled
from gamete.inference.subsets.problem import Models, SubsetProblem

_EXACT_NANOSECONDS = 500_000_000


class SubsetSearch(NamedTuple):
    exact: bool
    start: Callable[[np.random.Generator], Chain]  # for `run_chains`
    rank: Callable[[Samples, int], Models]

    def best_models(self, samples: Samples, count: int = 10) -> Models:
        """From the `samples` of `run_chains`. Probabilities too small to measure are NaN."""
        with one_blas_thread():
            return self.rank(samples, count)


def search_subsets(problem: SubsetProblem) -> SubsetSearch:
    if count_subsets(problem) <= _EXACT_NANOSECONDS / _nanoseconds_a_subset(problem):
        listed = enumerate_subsets(problem)
        return SubsetSearch(True, partial(ExactChain, listed), lambda _, count: listed.best(count))
    with one_blas_thread():
        pilot = run_pilot(problem)
    return SubsetSearch(False, partial(SubsetChain, pilot), partial(best_sampled, pilot))


def _nanoseconds_a_subset(problem: SubsetProblem) -> float:
    """A formula and not a clock, so that a problem takes the same route on every machine."""
    width, rows = float(problem.widths.mean()), problem.design.vectors.shape[1]
    columns = width * min(problem.cap, len(problem.widths) / 2)
    return 30 + width * columns * (10 + columns / 4 + rows / 10)
