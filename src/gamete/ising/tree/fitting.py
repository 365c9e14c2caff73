"""The maximum on a junction tree. The information is formed as a matrix at most once."""

from collections.abc import Callable

import numpy as np

from gamete.inference.chains import count_jobs
from gamete.ising.estimate import Estimate
from gamete.ising.exact.likelihood import Likelihood
from gamete.ising.exact.newton import (
    MOST_STEPS,
    Top,
    climb,
    describe_top,
    has_settled,
    height,
    is_level,
    newton_step,
    ridge_of,
    search_line,
)
from gamete.ising.patterns import MISSING, Patterns
from gamete.ising.tree.engine import TreeEngine
from gamete.ising.tree.information import Information
from gamete.ising.tree.planning import MOST_DENSE, MOST_EXACT_SECONDS
from gamete.ising.tree.probing import probe_variances

_CHEAP_SECONDS, _FEW_PARAMETERS = 0.01, 300  # then a matrix at every step is quicker
_STEP_TOLERANCE = 0.03
_GOOD_ERROR = 0.01  # relative, in the worst standard error
_FIRST_DRAWS, _MOST_DRAWS, _BLOCK_DRAWS = 2**16, 2**20, 2**13  # in each half


def fit_tree(
    engine: TreeEngine, patterns: Patterns, prior_sd: float | None, jobs: int | None
) -> Estimate:
    graph, plan, threads = engine.graph, engine.plan, count_jobs(jobs)
    likelihood, ridge = Likelihood(engine, patterns), ridge_of(graph, prior_sd)
    if plan.covariance_seconds < _CHEAP_SECONDS and graph.parameters <= _FEW_PARAMETERS:
        return describe_top(graph, climb(likelihood, ridge), ridge)
    top, information = _climb_by_products(engine, likelihood, ridge, threads)
    if graph.parameters > MOST_DENSE:
        return _describe_by_probes(engine, top, information)
    theta = top.point.theta
    lost = engine.completed(theta, likelihood.gaps, covariance=True).covariance

    def describe(covariance: np.ndarray) -> Estimate:
        expected = patterns.total * covariance
        point = top.point._replace(expected=expected, observed=expected - lost)
        # Conjugate gradients can come to rest on a ridge or a saddle without seeing it.
        is_peak = top.converged and newton_step(point, ridge, patterns.total) is not None
        return describe_top(graph, Top(point, top.iterations, is_peak), ridge)

    if plan.covariance_seconds <= MOST_EXACT_SECONDS:
        return describe(engine.covariance_times(theta, np.eye(len(theta)), threads))
    return _describe_by_draws(engine, theta, describe)


def _climb_by_products(
    engine: TreeEngine, likelihood: Likelihood, ridge: np.ndarray, jobs: int
) -> tuple[Top, Information]:
    """Newton's method, with each step solved roughly by conjugate gradients."""
    total = likelihood.patterns.total
    point = likelihood.at(likelihood.start())
    iteration, previous = 0, np.inf
    while True:
        information = Information(engine, point.theta, total, likelihood.gaps, ridge, jobs)
        slope = (point.gradient - ridge * point.theta)[:, None]
        step = information.solve(information.observed, slope, _STEP_TOLERANCE)
        if step is None:  # missing values make the surface curve upward here
            step = information.solve(information.expected, slope, _STEP_TOLERANCE)
        if step is None or iteration == MOST_STEPS:
            break
        longest = np.abs(step).max()
        if has_settled(longest, previous, is_level(point, ridge, total)):
            return Top(point, iteration, True), information
        trial = search_line(likelihood, ridge, point, step[:, 0], height(point, ridge))
        if trial is None:
            break
        point, iteration, previous = trial, iteration + 1, longest
    return Top(point, iteration, False), information


def _describe_by_probes(engine: TreeEngine, top: Top, information: Information) -> Estimate:
    point, count = top.point, engine.graph.parameters
    fit = point.log_partition, point.log_likelihood, top.iterations
    probed = probe_variances(engine.plan, information, _GOOD_ERROR) if top.converged else None
    if probed is None:
        unknown = np.full(count + engine.graph.variables, np.nan)
        note = "There are no standard errors: the likelihood is flat, or nearly so, at this fit."
        return Estimate(point.theta, unknown[:count], unknown[count:], *fit, False, (note,))
    variances, error = probed
    notes = _note_error("leave out the ties between distant parts of the graph", error)
    return Estimate(point.theta, variances[:count], variances[count:], *fit, True, notes)


def _describe_by_draws(
    engine: TreeEngine, theta: np.ndarray, describe: Callable[[np.ndarray], Estimate]
) -> Estimate:
    """The covariance of exact draws, doubled in number until two halves agree."""
    rng, mean = np.random.default_rng(0), engine.moments(theta).mean.astype(np.float32)
    squares, drawn = np.zeros((2, len(theta), len(theta))), 0
    while True:
        for _ in range(max(drawn, _FIRST_DRAWS) // _BLOCK_DRAWS):
            for half in squares:
                rows = engine.draw(theta, np.array(MISSING), _BLOCK_DRAWS, rng)
                centred = engine.graph.statistics(rows) - mean
                half += centred.T @ centred
            drawn += _BLOCK_DRAWS
        first, second = (describe(half / drawn).variances for half in squares)
        error = float(np.abs((first - second) / (first + second)).max() / 2)
        if error < _GOOD_ERROR or np.isnan(error) or drawn >= _MOST_DRAWS:
            break
    estimate = describe(squares.sum(axis=0) / (2 * drawn - len(theta) - 1))  # an unbiased inverse
    how = f"come from {2 * drawn:,} draws of the fitted model"
    return estimate._replace(notes=_note_error(how, error))


def _note_error(how: str, error: float) -> tuple[str, ...]:
    if error < 1e-6 or np.isnan(error):
        return ()
    size = f"about {max(error, _GOOD_ERROR):.0%}"
    return (f"The estimates are exact. Their standard errors {how}, and are good to {size}.",)
