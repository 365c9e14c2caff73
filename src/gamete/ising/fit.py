"""Fitting an Ising model, from a table to a result."""

from os import PathLike
from typing import Any, Unpack

from gamete.core.options import Names, require_data_or_example
from gamete.core.result import Provenance, plain
from gamete.core.storage import check_writable
from gamete.inference.options import SamplingOptions, open_checkpoint, read_sampling, resumable
from gamete.ising.additions import add_inferences, add_poisson, add_search, require_poisson
from gamete.ising.coding import BINARY, SPIN, as_spins, read_coding
from gamete.ising.estimate import WEAK_SD
from gamete.ising.example import example_table
from gamete.ising.inputs.edges import EdgeSource, read_edges
from gamete.ising.inputs.sheet import VariableSource
from gamete.ising.inputs.variables import Variables, read_variables
from gamete.ising.model import Given, Model, read_given, require_drawable
from gamete.ising.result import IsingResult
from gamete.ising.routes import IRLS, PSEUDO, choose_route, read_method
from gamete.ising.significance import p_values
from gamete.ising.solving import Solution, solve
from gamete.ising.tables import list_parameters, measure_fit, tabulate


@resumable
def fit_ising(
    table: VariableSource | None = None,
    *,
    count: str | None = None,
    columns: Names = None,
    id: str | None = None,
    edges: EdgeSource | None = None,
    method: str = "auto",
    coding: str = BINARY,
    search: bool = False,
    given: Given = None,
    sample: int | None = None,
    poisson: bool = False,
    example: bool = False,
    out: str | PathLike[str] | None = None,
    **sampling: Unpack[SamplingOptions],
) -> IsingResult:
    """Which two-valued variables depend on each other directly, and how strongly.

    `table` is a file, a DataFrame or an array, and `edges` may be a list of pairs. The keywords are
    the options of `gamete ising`, which docs/ising.md describes. Bad input raises InputError.
    """
    run = read_sampling(sampling)
    method, coding = read_method(method), read_coding(coding)
    require_data_or_example(table, example, "a table")
    asked = {"conditional": given is not None, "sample": sample, "poisson": poisson}
    names = ["fields", "couplings", *(name for name, wanted in asked.items() if wanted)]
    check_writable(out, names, draws=False)
    data = read_variables(example_table() if table is None else table, count, columns, id)
    graph, edge_source = read_edges(edges, data.names)
    sources = tuple(source for source in (data.source, edge_source) if source)
    open_checkpoint(run, sources)
    if poisson:
        require_poisson(graph, method)
    known = read_given(given, data.names, data.levels)
    route = choose_route(
        graph, IRLS if poisson and method in ("auto", "exact") else method, data.patterns
    )
    if sample is not None:
        require_drawable(sample, graph.variables)
    if search:
        from gamete.ising.search.edges import require_searchable

        require_searchable(graph, data.patterns)

    # On matrices this small, threads only wait for each other: 20 times as long on a busy machine.
    solution = solve(route, graph, data.patterns, run)
    estimate = solution.estimate
    coded = as_spins(graph, estimate) if coding == SPIN else estimate
    measures = measure_fit(data.patterns, graph, coded)
    summary = {
        "converged": estimate.converged,
        "method": route.method,
        "exact": route.method != PSEUDO,
        **_describe_existence(data, solution),
        "coding": coding,
        **measures,
        **list_parameters(list(data.names), graph, coded),
        "fit_converged": estimate.converged,
        "iterations": estimate.iterations,
        **_describe_data(data),
        "doubts": [],
        "notes": [*data.notes, *route.notes, *estimate.notes],
    }
    settings: dict[str, Any] = {
        "count": count,
        "columns": columns,
        "id": id,
        "method": method,
        "coding": coding,
    }
    settings |= {"search": search, "sample": sample, "poisson": poisson, **run.describe()}
    provenance = Provenance(plain(settings), run.seed, sources)
    p = p_values(graph, data.patterns, estimate, summary["prior_sd"])
    result = IsingResult(summary, tabulate(data, graph, coded, p), provenance)
    if search:
        add_search(result, data, graph, route, estimate, run)
    if poisson:
        add_poisson(result, data, graph, solution)
    model = Model(list(data.names), data.levels, graph, estimate.theta)
    add_inferences(result, model, known, sample, run)
    if out is not None:
        result.save(out)
    return result


def _describe_existence(data: Variables, solution: Solution) -> dict[str, Any]:
    causes = solution.existence.causes
    responsible = sorted({variable for cause in causes for variable in cause.variables})
    return {
        "mle_exists": solution.existence.exists,
        "estimator": "weak-prior" if solution.penalised else "maximum",
        "prior_sd": WEAK_SD if solution.penalised else None,
        "responsible": [data.names[variable] for variable in responsible],
        "causes": [
            {
                "variables": [data.names[variable] for variable in cause.variables],
                "unseen": [
                    [data.levels[v][state] for v, state in zip(cause.variables, cell, strict=True)]
                    for cell in cause.unseen
                ],
            }
            for cause in causes
        ],
    }


def _describe_data(data: Variables) -> dict[str, Any]:
    return {
        "levels": {name: list(pair) for name, pair in zip(data.names, data.levels, strict=True)},
        "rows": round(data.patterns.total),
        "incomplete_rows": round(data.patterns.gaps.total),
    }
