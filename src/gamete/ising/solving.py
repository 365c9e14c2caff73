"""From a route to an estimate: whether there is a maximum, and then that or the prior's mode."""

from functools import cache
from typing import TYPE_CHECKING, NamedTuple, cast

from gamete.inference.chains import RunSettings
from gamete.ising.engine import Engine
from gamete.ising.estimate import WEAK_SD, Estimate, Existence
from gamete.ising.exact.ascent import ascend
from gamete.ising.exact.likelihood import Likelihood
from gamete.ising.exact.newton import Top, climb, describe_top, ridge_of
from gamete.ising.existence.deciding import decide
from gamete.ising.existence.gaps import is_finite_peak
from gamete.ising.existence.margins import empty_margins
from gamete.ising.graph import Graph
from gamete.ising.patterns import Patterns
from gamete.ising.routes import GRADIENT, TREE, Route, require_memory

if TYPE_CHECKING:
    from gamete.ising.tree.engine import TreeEngine


class Solution(NamedTuple):
    estimate: Estimate
    existence: Existence
    penalised: bool
    top: Top | None = None  # of the routes over all cells


def solve(route: Route, graph: Graph, patterns: Patterns, run: RunSettings) -> Solution:
    if route.engine is not None:
        return _solve_exactly(route.method, route.engine, patterns, run.jobs)
    from gamete.ising.pseudo.fitting import fit_pseudo, pseudo_bytes

    instead = "Use fewer --columns or rows, or a sparse graph in --edges."
    require_memory(pseudo_bytes(graph, patterns), "The pseudo-likelihood", instead)
    estimate, existence = fit_pseudo(graph, patterns, run.seed, run.jobs)
    return Solution(estimate, existence, bool(existence.causes))


def _solve_exactly(method: str, engine: Engine, patterns: Patterns, jobs: int | None) -> Solution:
    graph, likelihood = engine.graph, Likelihood(engine, patterns)

    @cache
    def newton(prior_sd: float | None) -> Top:
        return climb(likelihood, ridge_of(graph, prior_sd))

    def fit(prior_sd: float | None) -> Solution:
        ridge, top = ridge_of(graph, prior_sd), None
        if method == TREE:
            from gamete.ising.tree.fitting import fit_tree

            estimate = fit_tree(cast("TreeEngine", engine), patterns, prior_sd, jobs)
        else:
            top = ascend(likelihood, ridge) if method == GRADIENT else newton(prior_sd)
            estimate = describe_top(graph, top, ridge)
        return Solution(estimate, existence, prior_sd is not None, top)

    existence = decide(engine, patterns, lambda: newton(None))
    if existence.exists is not False:
        solution = fit(None)
        if existence.exists or is_finite_peak(solution.estimate, patterns):
            return solution
        existence = Existence(None, empty_margins(graph, patterns))  # suspects, with no proof
    return fit(WEAK_SD)
