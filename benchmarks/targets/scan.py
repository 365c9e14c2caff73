"""The classical scans, with positions at the markers and every cM unless a row says otherwise."""

import json
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

import gamete
from benchmarks.measure import cpu_seconds, gamete_command
from benchmarks.peers.r import RSCRIPT_QTL2, r_script
from benchmarks.simulated import (
    f2_file,
)
from benchmarks.targets.rows import HYPER, race, row, usage

HK = ("--method", "hk")


class Peer(NamedTuple):
    """CPU seconds: of the process, with its job scaled up; and those that its script printed."""

    whole: float | None = None
    first_part: float | None = None


def run(folder):
    dense = f2_file(folder)
    cross = gamete.read_cross(dense)
    gamete_command("scan", dense, *HK, "--permutations", 10)
    gamete_command("scan", dense, "--permutations", 10)
    gamete.genotype_probabilities(cross)
    yield from beside_qtl2(folder, dense, cross)
    yield from beside_qtl(dense)

    traits = write_traits(folder, cross, 20_000, missing=0.02)
    cost = gamete_command("scan", dense, *HK, "--phenotypes", traits, "--out", folder / "traits")
    job = "Dense F2, 20,000 traits with gaps, with report"
    yield row(job, usage(cost), target="2 GB")


def ours(*arguments, repeats=3):
    return gamete_command("scan", *arguments, repeats=repeats).cpu


def peer(script, *arguments, scale=1.0, **options):
    cost = r_script(script, *arguments, **options)
    if not cost:
        return Peer()
    parts = list(map(float, cost.output.splitlines()[-1].split()))
    return Peer(cost.cpu + (scale - 1) * parts[-1], parts[0])


def beside_qtl2(folder, dense, cross):
    qtl2 = partial(peer, "scan_qtl2.R", rscript=RSCRIPT_QTL2)
    cross.phenotypes.to_csv(folder / "trait.csv")
    control = write_for_qtl2(folder, cross, folder / "trait.csv")

    theirs = qtl2(control, "permutations", 1000, scale=10)
    seconds = ours(dense, *HK, "--permutations", 10_000)
    job = "Dense F2, 10,000 Haley-Knott permutations, CPU"
    yield race(job, seconds, "R/qtl2, scaled from 1,000,", theirs.whole, "40")
    seconds, _ = cpu_seconds(partial(gamete.genotype_probabilities, cross))
    job = "Dense F2, genotype probabilities, CPU of the call"
    yield race(job, seconds, "R/qtl2", theirs.first_part, "5")

    for missing, tried, kind in [(0, 1000, "traits"), (0.02, 100, "traits with gaps")]:
        few = write_for_qtl2(folder, cross, write_traits(folder, cross, tried, missing))
        theirs = qtl2(few, "traits", scale=10_000 / tried)
        seconds = ours(dense, *HK, "--phenotypes", write_traits(folder, cross, 10_000, missing))
        job = f"Dense F2, 10,000 {kind} by Haley-Knott, CPU"
        yield race(job, seconds, f"R/qtl2, scaled from {tried:,},", theirs.whole, "40")

    job = "Dense F2, kinship and mixed-model scan, CPU"
    yield race(job, ours(dense, "--kinship"), "R/qtl2", qtl2(control, "kinship").whole, "5")


def beside_qtl(dense):
    for name, path, tried in [("Dense F2", dense, 25), ("hyper", HYPER, 100)]:
        theirs = peer("scan_qtl.R", path, "permutations", "em", 1, tried, scale=1000 / tried)
        seconds = ours(path, "--permutations", 1000, repeats=1)
        job = f"{name}, 1,000 EM permutations, CPU"
        yield race(job, seconds, f"R/qtl, scaled from {tried},", theirs.whole, "5")

    # Scaling by the chromosomes, and not by their pairs, understates the peer's time.
    for method, title, tried in [("hk", "Haley-Knott", 3), ("em", "EM", 3)]:
        theirs = peer("scan_qtl.R", dense, "pairs", method, 2, tried, scale=20 / tried)
        seconds = ours(dense, "--pairs", "--method", method, "--step", 2, repeats=1)
        job = f"Dense F2, two-locus {title} scan at 2 cM, CPU"
        yield race(
            job, seconds, f"R/qtl, scaled from {tried} chromosomes, over", theirs.whole, "20"
        )

    hyper = gamete.read_cross(HYPER)
    scan = partial(gamete.scan_genome, hyper, pairs=True, step=2, method="hk")
    seconds = min(cpu_seconds(scan)[0] for _ in range(2))
    theirs = peer("scan_qtl.R", HYPER, "pairs", "hk", 2, 20)
    job = "hyper, two-locus Haley-Knott scan at 2 cM, CPU of the call"
    yield race(job, seconds, "R/qtl", theirs.first_part, "20")


def write_traits(folder, cross, count, missing):
    """As in an expression study, each trait has a QTL of its own; about half can be found."""
    rng = np.random.default_rng(count)
    calls = np.vstack([chromosome.calls for chromosome in cross.chromosomes])
    doses = np.array([0, -1, 0, 0, 1])[calls[rng.integers(len(calls), size=count)].T]
    values = rng.normal(10 + doses * rng.normal(0, 0.25, count)).round(4)
    values[rng.random(values.shape) < missing] = np.nan
    path = folder / f"traits-{count}-{missing}.csv"
    names = [f"trait{number}" for number in range(count)]
    pd.DataFrame(values, cross.phenotypes.index, names).to_csv(path, na_rep="NA")
    return path


def write_for_qtl2(folder, cross, traits):
    """The control file of the cross with the traits in this file."""
    markers = pd.concat(
        pd.DataFrame({"chr": c.name, "pos": c.positions}, pd.Index(c.markers, name="marker"))
        for c in cross.chromosomes
    )
    markers.to_csv(folder / "gmap.csv")
    calls = np.vstack([chromosome.calls for chromosome in cross.chromosomes])
    pd.DataFrame(calls.T, cross.phenotypes.index, list(markers.index)).to_csv(folder / "geno.csv")
    control = {"crosstype": "f2", "geno": "geno.csv", "gmap": "gmap.csv", "pheno": traits.name}
    control |= {"genotypes": {"1": 1, "2": 2, "4": 3}, "na.strings": ["0", "NA"]}
    (path := traits.with_suffix(".json")).write_text(json.dumps(control) + "\n")
    return path
