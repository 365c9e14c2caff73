"""Regression subsets."""

from functools import partial

import numpy as np
import pandas as pd

import gamete
from benchmarks.measure import cpu_seconds, gamete_command
from benchmarks.peers.r import r_script
from benchmarks.simulated import (
    regression,
    saved,
)
from benchmarks.targets.rows import REFERENCE, race, row, usage

# True effects, the share of the variance that they explain, and the correlation of neighbours.
WIDE = {
    "10 effects": (10, 0.5, 0.0),
    "no signal": (0, 0.0, 0.0),
    "10 effects, neighbours correlated 0.99": (10, 0.5, 0.99),
    "100 effects": (100, 0.95, 0.0),
}


def with_factors(table, count, levels):
    rng, names = np.random.default_rng(5), np.array([f"level{k}" for k in range(levels)])
    codes = rng.integers(levels, size=(count, len(table)))
    factors = pd.DataFrame(names[codes].T).add_prefix("f")
    return pd.concat([table.assign(y=table["y"] + 0.5 * (codes[0] % 2)), factors], axis=1)


def run(folder):
    yield from beside_bms(folder)
    for name, table in [
        ("25 terms", regression(200, 25)),
        ("20 terms and 5 factors of 6 levels", with_factors(regression(500, 20), 5, 6)),
    ]:
        yield whole_command(f"All subsets, {name}", saved(table, folder), "10 s")

    gamete_command("select", "--example", "--method", "mcmc")
    for name, shape in WIDE.items():
        table = regression(1000, 10_000, *shape)
        yield whole_command(f"1,000 by 10,000 converged, {name}", saved(table, folder), "60 s")


def whole_command(job, path, target):
    return row(job, usage(gamete_command("select", path)), target=target)


def beside_bms(folder):
    crime = pd.read_csv(REFERENCE / "classics" / "uscrime.csv")
    crime = crime.apply(lambda column: column if column.name == "So" else np.log(column))
    path = saved(crime, folder)
    ours = gamete_command("select", path, "--model-prior", "uniform", repeats=5)
    theirs = r_script("bms.R", path)
    yield race("UScrime, file to all subsets, CPU", ours.cpu, "BMS", theirs and theirs.cpu, "2")

    gamete.select_model(example=True)
    for name, table, draws in [
        ("UScrime", crime, None),
        ("UScrime with one draw a chain", crime, 1),  # BMS makes no posterior draws
        ("20 terms", regression(200, 20), None),
    ]:
        path, models = saved(table, folder), 2 ** (table.shape[1] - 1)
        fit = partial(gamete.select_model, table, model_prior="uniform", draws=draws, jobs=1)
        rate = models / np.median([cpu_seconds(fit)[0] for _ in range(15)])
        job, theirs = f"{name}, models a CPU second of the whole call", r_script("bms.R", path)
        if theirs is None:
            yield row(job, f"{rate:,.0f}", "BMS is not installed", target="50")
        else:
            their_rate = models / float(theirs.output.split()[-1])
            yield row(job, f"{rate:,.0f}", f"BMS {their_rate:,.0f}", rate / their_rate, "50")
