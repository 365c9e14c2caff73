"""The exact route from start to end."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from gamete.changepoint.exact.draws import draw_steps
from gamete.changepoint.exact.evidence import weigh_counts
from gamete.changepoint.exact.grid import Grid
from gamete.changepoint.exact.planning import plan_grid
from gamete.changepoint.fit import MOST_CHANGES, Fit, cap_for, is_final, raise_cap
from gamete.changepoint.priors import Prior
from gamete.changepoint.process import Process, locate
from gamete.inference.chains import RunSettings, count_jobs
from gamete.inference.diagnostics import MAX_PROBABILITY_ERROR
from gamete.inference.quantiles import LEVELS

_DRAWS = 1000  # a chain
_AT_THE_CAP = 1e-7


def solve(process: Process, prior: Prior, run: RunSettings, *, may_grow: bool) -> Fit:
    plan = plan_grid(process, prior._replace(most=MOST_CHANGES) if may_grow else prior)
    if may_grow:
        prior = prior._replace(most=max(prior.most, cap_for(process, plan.changes)))
        if plan.changes > MOST_CHANGES:
            raise_cap(process, prior)
    shape = (run.chains, run.draws or _DRAWS)
    with ThreadPoolExecutor(count_jobs(run.jobs)) as threads:
        while True:
            evidence = weigh_counts(process, prior, plan, threads.map)
            if not may_grow or is_final(process, prior) or evidence.probabilities[-1] < _AT_THE_CAP:
                break
            prior = raise_cap(process, prior)
        rng = np.random.default_rng(run.seed)
        steps, located = draw_steps(process, evidence, shape[0] * shape[1], rng, threads.map)
    accuracy = {
        "probability": evidence.probability_error,
        "log_marginal_likelihood": float(evidence.probabilities @ evidence.errors),
        "nodes": len(evidence.grid.cell),
        "height_priors": len(evidence.quadrature.points),
    }
    return Fit(
        prior,
        {name: values.reshape(*shape, *values.shape[1:]) for name, values in steps.items()},
        evidence.probabilities,
        evidence.log_marginals,
        evidence.errors,
        {k: _describe(process, evidence.grid, masses) for k, masses in located.items()},
        {"converged": evidence.probability_error < MAX_PROBABILITY_ERROR, "error": accuracy},
    )


def _describe(process: Process, grid: Grid, masses: np.ndarray) -> np.ndarray:
    times = grid.nodes.time[1:-1]
    mean = masses @ times
    sd = np.sqrt((masses * (times - mean[:, None]) ** 2).sum(axis=1))
    places = np.array([np.interp(LEVELS, np.append(0, x.cumsum()), grid.spans) for x in masses])
    return np.column_stack([mean, sd, locate(process, places).time])
