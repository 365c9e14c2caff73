"""Bayesian multi-QTL mapping."""

from functools import partial

import gamete
from benchmarks.measure import cpu_seconds, gamete_command
from benchmarks.peers.r import r_script
from benchmarks.simulated import (
    f2_file,
)
from benchmarks.targets.rows import HYPER, race, row, usage

# qtlbim can no longer be installed: these are its stated effective draws of the count a second.
QTLBIM = {
    ("hyper", False): 815,
    ("hyper", True): 30,
    ("Dense F2", False): 33,
    ("Dense F2", True): 14,
}


def run(folder):
    hyper = ("qtl", HYPER, "--pheno", "bp", "--out", folder / "hyper")
    first = gamete_command(*hyper, NUMBA_CACHE_DIR=str(folder / "cache"))
    yield row("hyper with report, first run, wall", f"{first.wall:.1f} s", target="45 s")
    gamete_command("qtl", "--example")
    later = gamete_command(*hyper, repeats=3)
    yield row("hyper to converged pairs with report, wall", f"{later.wall:.1f} s", target="5 s")
    yield row("`--help`, wall", f"{gamete_command('--help', repeats=5).wall:.2f} s", target="0.3 s")

    dense = f2_file(folder)
    gamete.map_qtl(example=True)
    for name, path, draws in [("hyper", HYPER, 10_000), ("Dense F2", dense, 4000)]:
        for epistasis in (False, True):
            yield from efficiency(name, gamete.read_cross(path), draws, epistasis)

    ours = gamete_command("qtl", dense, "--no-epistasis", repeats=3)
    theirs = r_script("stepwise.R", dense)
    job = "Dense F2, file to converged main effects, CPU"
    yield race(job, ours.cpu, "R/qtl `stepwiseqtl`", theirs and theirs.cpu, "4")

    gamete_command("qtl", HYPER, "--method", "bic")
    bic = gamete_command("qtl", dense, "--method", "bic")
    job = "Dense F2, file to converged BIC-delta, CPU"
    yield race(job, bic.cpu, "R/qtl `stepwiseqtl`", theirs and theirs.cpu, "2")

    large = gamete_command("qtl", f2_file(folder, 2000, 2500), "--out", folder / "large")
    yield row("2,000 by 50,000 markers with report", usage(large), target="120 s, 4 GB")


def efficiency(name, cross, draws, epistasis):
    """Effective draws per CPU second of the whole call: set-up, warm-up and summaries count."""
    fit = partial(gamete.map_qtl, cross, no_epistasis=not epistasis, draws=draws)
    seconds, result = cpu_seconds(fit)
    (summary,) = result.traits.values()
    job = f"{name}, {'epistasis' if epistasis else 'main effects'}, ESS/s"
    rate, stated = summary["parameters"]["n_qtl"]["ess"] / seconds, QTLBIM[name, epistasis]
    target = "10" if name == "hyper" and not epistasis else "20"
    yield row(
        f"{job} of the count", f"{rate:,.0f}", f"qtlbim {stated}, stated", rate / stated, target
    )
    position = min(locus["position"]["ess"] for locus in summary["loci"])
    probability = min(
        x["probability"] * (1 - x["probability"]) / x["probability_mcse"] ** 2
        for x in summary["loci"] + summary["pairs"]
        if x["probability"] < 0.99
    )
    worst = f"{position / seconds:,.0f}; {probability / seconds:,.0f}"
    yield row(f"{job} of the worst position; probability", worst)
