"""Ising models: exact fits beside R's loglin and glm, and large graphs by the other routes."""

import json
import statistics
from functools import partial

import numpy as np
import pandas as pd

import gamete
from benchmarks.measure import cpu_seconds, gamete_command, r_script, row
from gamete.ising.graph import Graph, full_graph
from gamete.ising.table.transforms import bits_of, cells_of

ROWS = 10_000


def simulate(graph, rows=ROWS, missing=0.0):
    """The last states of many Gibbs chains, with couplings of about 0.5 on the graph's edges."""
    rng, size = np.random.default_rng(1), graph.variables
    weights = np.zeros((size, size))
    weights[tuple(graph.edges.T)] = rng.normal(0, 0.5, len(graph.edges))
    weights += weights.T
    fields = rng.normal(0, 0.3, size) - weights.sum(axis=1) / 2
    states = rng.integers(2, size=(size, rows)).astype(float)
    for place in np.tile(np.arange(size), 20):
        near = np.flatnonzero(weights[place])
        states[place] = (
            rng.logistic(size=rows) < fields[place] + weights[place, near] @ states[near]
        )
    frame = pd.DataFrame(states.T.astype(int)).add_prefix("x")
    return frame.mask(rng.random(frame.shape) < missing) if missing else frame


def grid(height, width):
    places = np.arange(height * width).reshape(height, width)
    pairs = [(x, x + 1) for x in places[:, :-1].flat] + [(x, x + width) for x in places[:-1].flat]
    return Graph(places.size, np.array(sorted(pairs)))


def warm_fit(frame, repeats=1, **options):
    """The median CPU seconds of a whole call after a first one, and its result."""
    fit = partial(gamete.fit_ising, frame, **options)
    result = fit()
    return statistics.median(cpu_seconds(fit)[0] for _ in range(repeats)), result


def fifteen(folder):
    rows, path = simulate(full_graph(15), 100_000), folder / "cells.csv"
    cells = pd.DataFrame(bits_of(np.arange(2**15), 15).astype(int), columns=rows.columns)
    cells["count"] = np.bincount(cells_of(rows.to_numpy()), minlength=2**15)
    cells.to_csv(path, index=False)
    from_counts, result = warm_fit(cells, 9, count="count")
    from_rows, _ = warm_fit(rows, 9)
    whole = gamete_command("ising", path, "--count", "count", "--json", repeats=3).cpu
    for peer in ("loglin", "glm"):
        cost = r_script("ising.R", path, peer)
        seconds, *couplings = map(float, cost.output.split()) if cost else [None]
        for job, ours, theirs, target in [
            ("the call on counts", from_counts, seconds, 30),
            ("our call on 100,000 rows, theirs on counts", from_rows, seconds, ""),
            ("the whole process", whole, cost and cost.cpu, ""),
        ]:
            words = f"{peer} is not installed"
            if cost:
                apart = np.abs(result.couplings["estimate"] - couplings).max()
                words = f"{peer} {theirs:.2f} s (couplings within {apart:.0e})"
            yield row(
                f"15 variables, {job}", f"{ours:.3f} s", words, cost and theirs / ours, target
            )


def call(job, graph, missing, target, _folder, **options):
    seconds, result = warm_fit(simulate(graph, missing=missing), **options)
    yield row(job, f"{seconds:.2f} s" + verdict(result.summary), target=target)


def twenty_five(folder):
    simulate(full_graph(25)).to_csv(path := folder / "rows.csv", index=False)
    cost = gamete_command("ising", path, "--json")
    words = f"{cost.cpu:.1f} s; {cost.gigabytes:.2f} GB" + verdict(json.loads(cost.output))
    yield row("25 variables, 10,000 rows, the whole process", words, target="20 s, 2 GB")


def verdict(summary):
    return ", not converged" * (not summary["converged"])


JOBS = {
    "fifteen": fifteen,
    "twenty": partial(call, "20 variables, 10,000 rows", full_graph(20), 0, "0.5 s"),
    "missing": partial(call, "20 variables, 10,000 rows, 10% missing", full_graph(20), 0.1, ""),
    "twenty-five": twenty_five,
    "pseudo": partial(
        call, "200 variables, 10,000 rows, all pairs", grid(10, 20), 0, "10 s", method="pseudo"
    ),
    "grid": partial(
        call,
        "A 12 by 12 grid, 10,000 rows",
        grid(12, 12),
        0,
        "",
        edges=[(f"x{a}", f"x{b}") for a, b in grid(12, 12).edges],
    ),
}
