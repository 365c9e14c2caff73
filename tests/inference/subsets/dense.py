"""Small problems, and their posteriors by dense least squares on the original columns."""

import itertools
from dataclasses import dataclass, field, replace
from unittest import mock

import numpy as np
from scipy.special import softmax

from gamete.inference.chains import RunSettings, run_chains
from gamete.inference.subsets import problem as problem_module
from gamete.inference.subsets.problem import LEAST_ROWS, subset_problem
from tests.harness import z_scores


@dataclass
class Case:
    y: np.ndarray
    candidates: np.ndarray
    widths: np.ndarray = None
    covariates: np.ndarray = None
    options: dict = field(default_factory=dict)
    cached: int = problem_module.CACHED_COLUMNS

    def __post_init__(self):
        if self.widths is None:
            self.widths = np.ones(self.candidates.shape[1], int)
        if self.covariates is None:
            self.covariates = np.zeros((len(self.y), 0))
        self.fixed = np.column_stack([np.ones(len(self.y)), self.covariates])
        self.terms = np.split(self.candidates, np.cumsum(self.widths)[:-1], axis=1)

    def given(self, **options):
        return replace(self, options=self.options | options)

    def limited_cache(self):
        return mock.patch.object(problem_module, "CACHED_COLUMNS", self.cached)

    def problem(self):
        with self.limited_cache():
            return subset_problem(self.y, self.fixed, self.candidates, self.widths, **self.options)

    def columns(self, subset):
        return np.column_stack([self.fixed, *(self.terms[term] for term in subset)])

    def log_weight(self, subset):
        columns, rows, first = self.columns(subset), len(self.y), self.fixed.shape[1]
        for k in range(first, columns.shape[1]):
            left = squares(np.delete(columns, k, 1), columns[:, k])
            if left <= LEAST_ROWS / rows * squares(self.fixed, columns[:, k]) + 1e-20:
                return -np.inf
        share = squares(columns, self.y) / squares(self.fixed, self.y)
        penalty = (columns.shape[1] - first) * self.options.get("delta", 1) * np.log(rows)
        priors = self.options.get("log_priors", np.zeros(len(self.widths)))
        return -(rows * np.log(share) + penalty) / 2 + sum(priors[term] for term in subset)

    def log_weights(self):
        """By subset, in dictionary order."""
        terms = range(len(self.widths))
        sizes = range(self.options.get("cap", len(terms)) + 1)
        subsets = sorted(s for size in sizes for s in itertools.combinations(terms, size))
        return {subset: self.log_weight(subset) for subset in subsets}


def squares(columns, y):
    residual = y - columns @ np.linalg.lstsq(columns, y, rcond=1e-12)[0]
    return residual @ residual


def markers(rng, rows, count, recombination):
    """Backcross genotypes along one chromosome."""
    switches = rng.random((rows, count)) < np.append(0.5, np.broadcast_to(recombination, count - 1))
    return (np.cumsum(switches, axis=1) % 2).astype(float)


def linked(recombination=(0.1, 0.3, 0.05, 0.2, 0.25, 0.1, 0.3), rows=60):
    rng = np.random.default_rng(1)
    x = markers(rng, rows, 8, recombination)
    return Case(0.8 * x[:, 1] - 0.7 * x[:, 5] + rng.normal(size=rows), x)


def grouped():
    """Terms of one to three columns, with covariates that are correlated with them."""
    rng = np.random.default_rng(2)
    x = markers(rng, 50, 13, 0.08) + 0.3 * rng.normal(size=(50, 13))
    covariates = x[:, [0, 7]] + rng.normal(size=(50, 2)) + 5
    y = x[:, 1] - x[:, 6] + covariates[:, 0] + rng.normal(size=50)
    return Case(y, x, np.array([2, 1, 3, 2, 1, 2, 2]), covariates, {"delta": 0.5})


def duplicated():
    """Copies, a mirror image, a sum of two others and a constant."""
    case = linked()
    a, b, c, d = case.candidates[:, [1, 2, 5, 6]].T
    return Case(case.y, np.column_stack([a, a, 1 - a, b, c, d, c + d, np.ones(len(a))]))


def nearly_redundant():
    """An untyped marker between two: its own residual is tiny, the farther one's is not."""
    case = linked()
    x = case.candidates[:, [1, 5, 0, 6, 3]]
    between = x[:, 0] + 0.15 * x[:, 1] + 0.01 * np.random.default_rng(3).normal(size=len(x))
    return Case(case.y, np.column_stack([between, x]))


def hidden_pairs():
    """Two pairs in repulsion, of which no member fits alone."""
    rng = np.random.default_rng(4)
    x = np.repeat(rng.normal(size=(200, 4)), 2, axis=1) + 0.03 * rng.normal(size=(200, 8))
    y = 12 * (x[:, 0] - x[:, 1]) + 10 * (x[:, 4] - x[:, 5]) + rng.normal(size=200)
    return Case(y, x, options={"delta": 3})


PRIORS = np.array([1.0, -1, 0.5, -np.inf, 2, -2, 0, 1])
CASES = {
    "linked": linked(),
    "tightly linked": linked([0.01, 0.01, 0.005, 0.4, 0.01, 0.005, 0.01], rows=200),
    "groups": grouped(),
    "cap of one": linked().given(cap=1),
    "cap of three": linked().given(cap=3, delta=0),
    "log priors": linked().given(log_priors=PRIORS),
    "duplicates": duplicated().given(delta=0.3),
    "nearly redundant": nearly_redundant().given(delta=0.3),
    "hidden pairs": hidden_pairs(),
    "uncached groups": replace(grouped(), cached=5),
    "uncached duplicates": replace(duplicated().given(delta=0.3), cached=3),
}


def run(start, draws, **settings):
    return run_chains(start, None, RunSettings(draws=draws, jobs=1, **settings)).samples


def subsets_of(terms):
    return [tuple(t for t in row if t >= 0) for row in terms.reshape(-1, terms.shape[-1]).tolist()]


def posterior_scores(samples, log_weights):
    """Standard errors from the truth of each term, each size and the ten best subsets."""
    subsets, chances = list(log_weights), softmax(list(log_weights.values()))
    exact = np.array([sum(1 << term for term in subset) for subset in subsets])
    drawn = np.where(samples["terms"] >= 0, 1 << samples["terms"].clip(0), 0).sum(axis=-1)
    assert np.isin(drawn, exact[chances > 0]).all()
    masks = np.append(exact, drawn)
    events = {f"term {t}": (masks >> t) & 1 for t in range(int(exact.max()).bit_length())}
    sizes = sum(events.values())
    events |= {f"size {size}": sizes == size for size in np.unique(sizes)}
    events |= {f"subset {subsets[i]}": masks == exact[i] for i in np.argsort(-chances)[:10]}
    expected = {name: chances @ event[: len(exact)] for name, event in events.items()}
    draws = {name: event[len(exact) :].reshape(drawn.shape) for name, event in events.items()}
    # A rare event may go unseen, and then shows no spread of its own.
    floors = {name: np.sqrt(max(p * (1 - p), 0) / drawn.size) for name, p in expected.items()}
    return z_scores(draws, expected, {name: floor / 2 for name, floor in floors.items()})
