"""The exact posterior of a selection. It loads neither Numba nor SciPy, and so starts quickly."""

import numpy as np
import pandas as pd

from gamete.core.errors import InputError
from gamete.inference.chains import RunSettings, count_jobs
from gamete.inference.quantiles import LEVELS, QUANTILES
from gamete.inference.subsets.exact import MOST_TERMS, enumerate_posterior
from gamete.inference.subsets.problem import SubsetProblem
from gamete.inference.subsets.tree import Tree, plan_tree
from gamete.selection.basis import way_back
from gamete.selection.posterior import Posterior, label_draws
from gamete.selection.regression import Regression
from gamete.selection.scoring import Scored, describe_evidence

_DRAWS = 1000  # a chain
# Formulas and not clocks, so that a problem takes the same route on every machine.
_MOST_WORK = {"auto": 1.2e10, "enumerate": 2e11}  # 30 terms of one column are 1e10
_MOST_COLUMNS = 2000


def choose_tree(problem: SubsetProblem, method: str) -> Tree | None:
    """None if the subsets are to be sampled."""
    terms, columns = len(problem.widths), int(problem.widths.sum())
    if method != "mcmc" and terms <= MOST_TERMS and columns <= _MOST_COLUMNS:
        tree = plan_tree(problem)
        if tree.work <= _MOST_WORK[method]:
            return tree
    if method == "enumerate":
        raise InputError(
            f"{terms:,} terms of {columns:,} columns are too many to enumerate: the limit is "
            f"{MOST_TERMS} terms, or fewer with wide factors. Use --method mcmc."
        )
    return None


def enumerate_models(
    regression: Regression, scored: Scored, tree: Tree, run: RunSettings, models: int
) -> Posterior:
    shape, names = (run.chains, run.draws or _DRAWS), regression.names
    rng = np.random.default_rng(run.seed)
    exact = enumerate_posterior(tree, models, shape[0] * shape[1], rng, count_jobs(run.jobs))
    values, rows, columns = way_back(scored.blocks, regression.fixed, len(names))
    back = np.zeros((len(names), len(names)))
    back[rows, columns] = values
    mean, covariance = exact.mean @ back, back.T @ exact.covariance @ back
    sd, beta = np.sqrt(np.diag(covariance).clip(0)), exact.draws.coefficients @ back

    variances, sizes = exact.draws.variance, exact.draws.included.sum(axis=1)
    counts = np.arange(len(exact.sizes))
    mean_size = exact.sizes @ counts
    labels = [*(f"beta[{name}]" for name in names), "sigma2", "n_terms"]
    figures = [
        [*mean, exact.mean_variance, mean_size],
        [*sd, variances.std(), np.sqrt(exact.sizes @ (counts - mean_size) ** 2)],
        *np.quantile(np.column_stack([beta, variances, sizes]), LEVELS, axis=0),
    ]
    # The means have no Monte Carlo error, and the draws behind the quantiles are independent.
    certain = {"mcse": 0.0, "ess": float(len(beta)), "ess_tail": float(len(beta)), "rhat": None}
    parameters = {
        label: dict(zip(["mean", "sd", *QUANTILES], row, strict=True)) | certain
        for label, row in zip(labels, np.array(figures).T.tolist(), strict=True)
    }
    scalars = {"sigma2": variances, "n_terms": sizes, "log_weight": exact.draws.log_weight}
    summary = {"converged": True, "method": "enumeration", "subsets": int(exact.counts.sum())}
    if scored.log_evidence is not None:
        summary["evidence"] = describe_evidence(regression, scored, exact.log_total, exact.counts)
    return Posterior(
        inclusion=exact.inclusion,
        errors=np.zeros(len(exact.inclusion)),
        sizes=exact.sizes,
        best=exact.best,
        mean=mean,
        sd=sd,
        parameters=parameters,
        draws=label_draws(
            {name: drawn.reshape(shape) for name, drawn in scalars.items()},
            beta.reshape(*shape, -1),
            exact.draws.included.reshape(*shape, -1),
            {"coefficient": names, "term": regression.terms},
        ),
        summary=summary,
        tables={"covariance": pd.DataFrame(covariance, columns=names)},
    )
