"""Ising models: exact fits beside R's loglin and glm, and a large graph by pseudo-likelihood."""

import statistics
from functools import partial

import numpy as np
import pandas as pd

import gamete
from benchmarks.measure import cpu_seconds, gamete_command
from benchmarks.peers.r import r_script
from benchmarks.simulated import (
    spins,
)
from benchmarks.targets.rows import row, usage
from gamete.ising.graph import Graph, full_graph
from gamete.ising.table.transforms import bits_of, cells_of

ROWS = 10_000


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
    rows, path = spins(full_graph(15), 100_000), folder / "cells.csv"
    cells = pd.DataFrame(bits_of(np.arange(2**15), 15).astype(int), columns=rows.columns)
    cells["count"] = np.bincount(cells_of(rows.to_numpy()), minlength=2**15)
    cells.to_csv(path, index=False)
    from_counts, result = warm_fit(cells, 9, count="count")
    whole = gamete_command("ising", path, "--count", "count", "--json", repeats=3).cpu
    for peer in ("loglin", "glm"):
        cost = r_script("ising.R", path, peer)
        seconds, *couplings = map(float, cost.output.split()) if cost else [None]
        for job, ours, theirs, target in [
            ("the call on counts", from_counts, seconds, 30),
            ("the whole process", whole, cost and cost.cpu, 2),
        ]:
            words = f"{peer} is not installed"
            if cost:
                apart = np.abs(result.couplings["estimate"] - couplings).max()
                words = f"{peer} {theirs:.2f} s (couplings within {apart:.0e})"
            yield row(
                f"15 variables, {job}", f"{ours:.3f} s", words, cost and theirs / ours, target
            )


def call(job, graph, target, _folder, **options):
    seconds, result = warm_fit(spins(graph, ROWS), **options)
    yield row(job, f"{seconds:.2f} s" + ", not converged" * (not result.converged), target=target)


def twenty_five(folder):
    spins(full_graph(25), ROWS).to_csv(path := folder / "rows.csv", index=False)
    cost = gamete_command("ising", path, "--json")
    yield row("25 variables, 10,000 rows, the whole process", usage(cost), target="20 s, 2 GB")


JOBS = {
    "fifteen": fifteen,
    "twenty": partial(call, "20 variables, 10,000 rows", full_graph(20), "0.5 s"),
    "twenty-five": twenty_five,
    "pseudo": partial(
        call, "200 variables, 10,000 rows, all pairs", grid(10, 20), "10 s", method="pseudo"
    ),
}
