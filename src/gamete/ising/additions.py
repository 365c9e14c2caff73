"""What options add to a fit: edge probabilities, the Poisson form, conditionals and draws."""

import numpy as np
import pandas as pd

from gamete.core.errors import InputError
from gamete.core.result import plain
from gamete.inference.chains import RunSettings
from gamete.ising.estimate import WEAK_SD, Estimate
from gamete.ising.exact.newton import ridge_of
from gamete.ising.graph import Graph
from gamete.ising.inputs.variables import Variables
from gamete.ising.model import Model
from gamete.ising.patterns import MISSING
from gamete.ising.poisson import poisson_intercept, poisson_table
from gamete.ising.result import IsingResult
from gamete.ising.routes import PSEUDO, TREE, Route
from gamete.ising.solving import Solution

_MOST_LISTED = 20  # variables whose cells are written out


def require_poisson(graph: Graph, method: str) -> None:
    if graph.variables > _MOST_LISTED or method in (TREE, PSEUDO):
        raise InputError(
            f"--poisson lists every cell, for up to {_MOST_LISTED} variables and --method irls or "
            f"gradient. This is {method} with {graph.variables}."
        )


def add_poisson(result: IsingResult, data: Variables, graph: Graph, solution: Solution) -> None:
    """Always in 0/1 coding."""
    top, ridge = solution.top, ridge_of(graph, WEAK_SD if solution.penalised else None)
    assert top is not None
    estimate, error = poisson_intercept(data.patterns.total, top, ridge)
    result.summary["poisson_intercept"] = plain({"estimate": estimate, "se": error})
    cells = poisson_table(graph, top.point.theta, top.point.log_partition, data.patterns)
    columns = dict(zip(data.names, cells.cells.T, strict=True))
    for name, values in zip(("observed", "mean", "probability"), cells[1:], strict=True):
        while name in columns:
            name += "_"
        columns[name] = values
    result.tables["poisson"] = pd.DataFrame(columns)


def add_search(
    result: IsingResult,
    data: Variables,
    graph: Graph,
    route: Route,
    estimate: Estimate,
    run: RunSettings,
) -> None:
    from gamete.ising.search.edges import search_edges

    found, summary = search_edges(graph, data.patterns, route.engine, estimate, run), result.summary
    couplings = summary["couplings"]
    result.tables["couplings"] = result.couplings.assign(
        probability=found.probability, mcse=found.mcse
    )
    for coupling, probability in zip(couplings, found.probability.tolist(), strict=True):
        coupling["probability"] = probability
    graphs = [
        {"edges": [couplings[edge]["pair"] for edge in best.edges], "probability": best.probability}
        for best in found.best
    ]
    sizes = {size: chance for size, chance in enumerate(found.sizes) if chance > 1e-12}
    summary["search"] = plain({"graphs": graphs, "n_edges": sizes, "run": found.run})
    summary["notes"] += found.notes
    if not found.converged:
        summary["converged"] = False
        summary["doubts"].append(
            "The search over graphs has not converged. Leave out --draws, or give a larger "
            "--max-time."
        )


def add_inferences(
    result: IsingResult, model: Model, known: np.ndarray, rows: int | None, run: RunSettings
) -> None:
    """A model that cannot be sampled still keeps its fit."""
    summary = result.summary
    try:
        if (known != MISSING).any():
            result.tables["conditional"] = table = model.conditional(known, run)
            summary["given"] = {
                model.names[at]: model.levels[at][known[at]]
                for at in np.flatnonzero(known != MISSING).tolist()
            }
            summary["conditional"] = dict(zip(table["variable"], table["probability"], strict=True))
        if rows:
            result.tables["sample"] = model.sample(rows, known, run)
    except InputError as error:
        summary["converged"] = False
        summary["doubts"].append(str(error))
