"""Each score's marginal likelihood and posterior, from the covariance of all the rows."""

import itertools
import math
from dataclasses import dataclass, field

import numpy as np
from scipy.linalg import block_diag
from scipy.special import logsumexp, softmax

from gamete.inference.subsets import priors
from gamete.inference.subsets.problem import subset_problem
from tests.inference.subsets.dense import Case, squares


@dataclass
class Model:
    case: Case
    score: str = "g-prior"
    g: float = 20.0
    slopes: priors.Normal = None
    intercept: priors.Normal = None
    variance: priors.InverseGamma = None
    beta_binomial: bool = True
    margins: dict = field(default_factory=dict)
    by_term: bool = False  # whether a conjugate prior takes a term's columns together

    def marginal(self):
        case = self.case
        most = {"bic": None, "g-prior": len(case.y) - case.fixed.shape[1], "conjugate": 10**6}
        options = {"cap": 30, "most_columns": most[self.score], "tolerance": 1e-10} | case.options
        with case.limited_cache():
            problem = subset_problem(case.y, case.fixed, case.candidates, case.widths, **options)
        evidence = None
        if self.score == "g-prior":
            problem, evidence = priors.with_g_prior(problem, self.g)
        elif self.score == "conjugate":
            given = (self.slopes or self.g, self.intercept, self.variance)
            problem, evidence = priors.with_conjugate_prior(problem, *given)
        margins = [self.margins.get(term, []) for term in range(len(case.widths))]
        problem = priors.with_margins(problem, margins)
        problem = priors.with_beta_binomial(problem) if self.beta_binomial else problem
        return priors.Marginal(problem, evidence)

    def has_margins(self, subset):
        return not any(set(self.margins.get(term, [])) - set(subset) for term in subset)

    def subsets(self):
        case, count = self.case, len(self.case.widths)
        for size in range(case.options.get("cap", count) + 1):
            for subset in itertools.combinations(range(count), size):
                x = case.columns(subset)
                if not self.has_margins(subset):
                    continue
                if self.score == "conjugate" or np.linalg.matrix_rank(x, 1e-9) == x.shape[1]:
                    yield subset

    def log_prior(self, subset):
        alike = itertools.combinations(range(len(self.case.widths)), len(subset))
        return -math.log(sum(map(self.has_margins, alike))) if self.beta_binomial else 0.0

    def effect_prior(self, subset):
        """Mean and precision."""
        fixed = self.case.fixed
        x = self.case.columns(subset)[:, fixed.shape[1] :]
        left = x - fixed @ np.linalg.lstsq(fixed, x)[0]
        products, count = left.T @ left / self.g, x.shape[1]
        if self.slopes:
            return np.full(count, self.slopes.mean), self.slopes.precision * np.eye(count)
        if self.score == "conjugate":
            widths = self.case.widths[list(subset)] if self.by_term else [1] * count
            products = products * block_diag(np.eye(0), *(np.ones((w, w)) for w in widths))
        return np.zeros(count), products * (self.score != "bic")

    def given(self, subset):
        """The log marginal likelihood, the coefficients' mean and covariance, and the variance."""
        y, x, fixed = self.case.y, self.case.columns(subset), self.case.fixed.shape[1]
        mean, precision = self.effect_prior(subset)
        # A prior is further rows of data: `rows` times the coefficients is `values`.
        rows, values = np.eye(x.shape[1])[fixed:], mean
        if self.intercept:
            rows, values = np.vstack([x.mean(axis=0), rows]), np.append(self.intercept.mean, mean)
            precision = block_diag(self.intercept.precision, precision)
        inverse = np.linalg.inv(x.T @ x + rows.T @ precision @ rows)
        centre = inverse @ (x.T @ y + rows.T @ precision @ values)
        if self.score == "bic":
            penalty = self.case.options.get("delta", 1) * len(mean) * math.log(len(y))
            log_likelihood = -(len(y) * math.log(squares(x, y)) + penalty) / 2
            variance = squares(x, y) / (len(y) - x.shape[1] - 2)
            return log_likelihood, centre, variance * inverse, variance

        # In other coordinates the proper priors make a covariance, and the flat ones a GLS fit.
        flat = np.eye(x.shape[1])[bool(self.intercept) : fixed]
        moved = x @ np.linalg.inv(np.vstack([flat, rows]))
        free, random = moved[:, : len(flat)], moved[:, len(flat) :]
        root = np.linalg.cholesky(np.eye(len(y)) + random @ np.linalg.solve(precision, random.T))
        white, free = np.linalg.solve(root, y - random @ values), np.linalg.solve(root, free)
        shape, rate = self.variance or (0, 0)
        after = shape + (len(y) - len(flat)) / 2, rate + squares(free, white) / 2
        log_likelihood = (
            math.lgamma(after[0])
            - after[0] * math.log(after[1])
            + (shape * math.log(rate) - math.lgamma(shape) if self.variance else 0)
            - (len(y) - len(flat)) / 2 * math.log(2 * math.pi)
            - np.log(np.diag(root)).sum()
            - np.linalg.slogdet(free.T @ free)[1] / 2
        )
        variance = after[1] / (after[0] - 1)
        return log_likelihood, centre, variance * inverse, variance

    def average(self):
        case, subsets = self.case, list(self.subsets())
        logs, centres, spreads, variances = zip(*map(self.given, subsets), strict=True)
        log_priors = np.array([self.log_prior(subset) for subset in subsets])
        chances = softmax(logs + log_priors)
        owners = np.repeat(np.arange(-1, len(case.widths)), [case.fixed.shape[1], *case.widths])
        mean, second = np.zeros(len(owners)), np.zeros((len(owners), len(owners)))
        for subset, chance, centre, spread in zip(subsets, chances, centres, spreads, strict=True):
            here = np.isin(owners, [-1, *subset])
            mean[here] += chance * centre
            second[np.ix_(here, here)] += chance * (spread + np.outer(centre, centre))
        holds = np.array([[term in s for term in range(len(case.widths))] for s in subsets])
        return Average(
            log_weights=dict(zip(subsets, logs + log_priors - logs[0], strict=True)),
            chances=dict(zip(subsets, chances, strict=True)),
            log_likelihoods=dict(zip(subsets, logs, strict=True)),
            log_evidence=logsumexp(logs + log_priors) - logsumexp(log_priors),
            inclusion=chances @ holds,
            mean=mean,
            covariance=second - np.outer(mean, mean),
            variance=chances @ variances,
        )


@dataclass
class Average:
    log_weights: dict
    chances: dict
    log_likelihoods: dict
    log_evidence: float
    inclusion: np.ndarray
    mean: np.ndarray
    covariance: np.ndarray
    variance: float
