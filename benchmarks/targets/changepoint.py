"""Change points."""

import json
from functools import partial

import numpy as np
import pandas as pd

import gamete
from benchmarks.measure import cpu_seconds, gamete_command
from benchmarks.peers.r import r_script
from benchmarks.simulated import (
    THREE_CHANGES,
    events,
)
from benchmarks.targets.rows import REFERENCE, race, row, usage

COAL = REFERENCE / "classics" / "coal.csv"
PEER_CHANGES = 6  # which hold 98% of the posterior
# The edges of the segments, and their heights.
SERIES = {
    "3 changes": THREE_CHANGES,
    "no change": ([0, 1], [1]),
    "a 1,000-fold change": ([0, 0.4, 1], [1, 1000]),
    "100 changes": (np.linspace(0, 1, 102), 1 + np.arange(101) % 2),
}


def run(folder):
    yield from coal()
    for name, shape in SERIES.items():
        pd.DataFrame({"time": events(100_000, *shape)}).to_csv(folder / "events.csv", index=False)
        cost = gamete_command("changepoint", folder / "events.csv", "--json")
        error = json.loads(cost.output)["error"]["probability"]
        job = f"100,000 events, {name}; error of P(k)"
        yield row(job, f"{usage(cost)}; {error:.0e}", target="10 s, 1 GB")


def coal():
    fit = partial(gamete.find_changepoints, COAL, start=0, end=40907, jobs=1)
    for name, options, target in [
        ("fixed prior", {"height_prior": "1,200"}, "0.1 s"),
        ("hyperpriors", {}, "2 s"),
    ]:
        seconds = np.median([cpu_seconds(partial(fit, **options))[0] for _ in range(5)])
        yield row(f"Coal, {name}, CPU of the whole call", f"{seconds:.3f} s", target=target)
    theirs = r_script("changepoint.R", COAL, PEER_CHANGES)
    for name, options in [("fixed prior", ["--height-prior", "1,200"]), ("hyperpriors", [])]:
        ours = gamete_command(
            "changepoint", COAL, "--start", 0, "--end", 40907, *options, repeats=3
        )
        job = f"Coal, {name}, whole process, CPU; the peer fits k = 1 to {PEER_CHANGES}"
        yield race(job, ours.cpu, "MCMCpack", theirs and theirs.cpu, "2")
