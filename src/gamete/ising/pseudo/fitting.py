"""The pseudo-likelihood route, from patterns to an estimate."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from gamete.core.threads import one_blas_thread
from gamete.inference.chains import count_jobs
from gamete.ising.estimate import WEAK_SD, Cause, Estimate, Existence
from gamete.ising.existence.gaps import cannot_be_filled
from gamete.ising.existence.margins import empty_margins
from gamete.ising.graph import Graph
from gamete.ising.patterns import MISSING, Patterns
from gamete.ising.pseudo.imputation import (
    MOST_ROUNDS,
    Pooled,
    count_copies,
    pool_imputations,
    unfold,
)
from gamete.ising.pseudo.regressions import Regressions
from gamete.ising.pseudo.sandwich import BLOCK_CELLS, FEWEST_BLOCK_ROWS, sandwich_variances
from gamete.ising.pseudo.solver import Solver, is_joint

_TOLERANCE = 1e-14
_FEWEST_EVENTS = 10  # for each coefficient of a regression
_MOST_THREADS = 8  # each holds a block of influences


def pseudo_bytes(graph: Graph, patterns: Patterns) -> int:
    """About the most memory that `fit_pseudo` takes."""
    terms = 1 + graph.sum_at_ends(np.ones(len(graph.edges)))
    curvatures = 40 * graph.parameters**2 if is_joint(graph) else 16 * terms @ terms
    rows = count_copies(patterns).sum()
    block = min(max(BLOCK_CELLS, FEWEST_BLOCK_ROWS * graph.parameters), rows * graph.parameters)
    fits = 24 * MOST_ROUNDS * graph.parameters if (patterns.rows == MISSING).any() else 0
    return int(curvatures + rows * (14 * graph.variables + 200) + 24 * _MOST_THREADS * block + fits)


def fit_pseudo(
    graph: Graph, patterns: Patterns, seed: int, jobs: int | None
) -> tuple[Estimate, Existence]:
    """No variable may be constant. With any causes, the estimate is under the weak prior."""
    ones, zeros = (np.einsum("r,rv->v", patterns.counts, patterns.rows == x) for x in (1, 0))
    causes = empty_margins(graph, patterns)
    exists = False if any(cannot_be_filled(patterns.rows.T, x) for x in causes) else None
    unfolded = unfold(patterns)
    regressions = Regressions(graph, unfolded, ones / (ones + zeros))
    with one_blas_thread(), ThreadPoolExecutor(min(count_jobs(jobs), _MOST_THREADS)) as pool:
        while True:  # at most twice, as nothing separates under the prior
            solver = Solver(regressions, WEAK_SD**-2 if causes else 0.0, pool)
            if (pooled := _fit(solver, unfolded.rows, seed)) is not None:
                break
            causes = _name_separated(solver)
    values, variances = pooled.values[: graph.parameters], pooled.variances
    steps = max(group.steps for group in solver.groups)
    converged = pooled.settled and all(group.converged for group in solver.groups)
    notes = _write_notes(graph, pooled, np.minimum(ones, zeros))
    errors = variances[: graph.parameters], variances[graph.parameters :]
    return Estimate(values, *errors, None, None, steps, converged, notes), Existence(exists, causes)


def _fit(solver: Solver, rows: np.ndarray, seed: int) -> Pooled | None:
    """None if a regression separates."""
    if (rows == MISSING).any():
        return pool_imputations(solver, rows, np.random.default_rng(seed))
    values = solver.reported(solver.solve(_TOLERANCE))
    if solver.separated:
        return None
    variances = sandwich_variances(solver)
    return None if solver.separated else Pooled(values, variances, 0, True)


def _name_separated(solver: Solver) -> tuple[Cause, ...]:
    """For each group, the variables whose regressions have a coupling that runs away."""
    terms = solver.graph.terms
    named = (np.intersect1d(terms[group.flat], list(group.places)) for group in solver.separated)
    return tuple(Cause(tuple(variables.tolist())) for variables in named)


def _write_notes(graph: Graph, pooled: Pooled, events: np.ndarray) -> tuple[str, ...]:
    notes = [
        "The pseudo-likelihood is the joint one of all variables."
        if is_joint(graph)
        else "Each coupling is the average from its two variables' logistic regressions, "
        "and has the sandwich error of that average."
    ]
    if pooled.imputations:
        notes.append(
            f"Missing values were imputed {pooled.imputations} times from the model, as missing "
            "at random. The errors include the information lost; the seed moves the estimates "
            "by a fraction of an error."
        )
    if not pooled.settled:
        notes.append(
            "The imputations did not settle, as the observed values say too little about some "
            "parameters. Their errors may be too small; leave out the variables most often missing."
        )
    terms = 1 + graph.sum_at_ends(np.ones(len(graph.edges)))
    if thin := int((events < _FEWEST_EVENTS * terms).sum()):
        notes.append(
            f"In {thin:,} of {graph.variables:,} variables the rarer value is seen fewer than "
            f"{_FEWEST_EVENTS} times for each coefficient. Their couplings can be too far from 0, "
            "and their errors too small."
        )
    return tuple(notes)
