"""Regression subsets."""

from functools import partial

import numpy as np
import pandas as pd

import gamete
from benchmarks.measure import REFERENCE, cpu_seconds, gamete_command, r_script, race, row

# True effects, the share of the variance that they explain, and the correlation of neighbours.
WIDE = {
    "10 effects": (10, 0.5, 0.0),
    "no signal": (0, 0.0, 0.0),
    "10 effects, neighbours correlated 0.99": (10, 0.5, 0.99),
    "100 effects": (100, 0.95, 0.0),
}


def simulate(rows, count, effects=5, share=0.5, correlation=0.5):
    rng = np.random.default_rng(4)
    x = rng.normal(size=(count, rows))
    for column in range(1, count):
        x[column] = correlation * x[column - 1] + np.sqrt(1 - correlation**2) * x[column]
    signal = rng.choice([-1.0, 1.0], effects) @ x[rng.choice(count, effects, replace=False)]
    y = np.sqrt(share / max(effects, 1)) * signal + np.sqrt(1 - share) * rng.normal(size=rows)
    return pd.DataFrame(np.vstack([y, x]).T, columns=["y", *(f"x{k}" for k in range(count))])


def with_factors(table, count, levels):
    rng, names = np.random.default_rng(5), np.array([f"level{k}" for k in range(levels)])
    codes = rng.integers(levels, size=(count, len(table)))
    factors = pd.DataFrame(names[codes].T).add_prefix("f")
    return pd.concat([table.assign(y=table["y"] + 0.5 * (codes[0] % 2)), factors], axis=1)


def saved(table, folder):
    table.to_csv(folder / "table.csv", index=False, float_format="%.6g")
    return folder / "table.csv"


def run(folder):
    yield from beside_bms(folder)
    for name, table, target in [
        ("25 terms", simulate(200, 25), "10 s"),
        ("20 terms and 5 factors of 6 levels", with_factors(simulate(500, 20), 5, 6), "10 s"),
        ("30 terms", simulate(200, 30), ""),
        ("a million rows, 20 terms and a factor", with_factors(simulate(10**6, 20), 1, 10), ""),
    ]:
        yield whole_command(f"All subsets, {name}", saved(table, folder), target)

    sampling = ("select", "--example", "--method", "sample")
    first = gamete_command(*sampling, NUMBA_CACHE_DIR=str(folder / "select-cache"))
    yield row("Subset sampler on the example, first run, wall", f"{first.wall:.1f} s")
    gamete_command(*sampling)
    for name, shape in WIDE.items():
        table = simulate(1000, 10_000, *shape)
        yield whole_command(f"1,000 by 10,000 converged, {name}", saved(table, folder), "60 s")
    seconds, _ = cpu_seconds(
        partial(gamete.select_model, simulate(1000, 10_000, *WIDE["10 effects"]))
    )
    yield row("10 effects again, `select_model` on a DataFrame, CPU", f"{seconds:.1f} s")


def whole_command(job, path, target):
    cost = gamete_command("select", path)
    figures = f"{cost.wall:.1f} s; {cost.cpu:.1f} s; {cost.gigabytes:.1f} GB"
    return row(f"{job}: wall; CPU; memory", figures, target=target)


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
        ("20 terms", simulate(200, 20), None),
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
