"""The job of each analysis at any size, and the sizes in the table."""

import sys
from functools import partial

import numpy as np
import pandas as pd

import gamete
from benchmarks import logistic, simulated
from benchmarks.job import Analysis, Job, Peer, job
from benchmarks.peers import jags, samplers
from benchmarks.peers.r import r_script
from gamete.ising.graph import full_graph
from tests.bugs.examples import random_intercepts

# So that one unlucky input cannot hold up the table.
BOUNDED = {"max_time": 40}
JAGS_SECONDS = 3
COAL_DAYS = 40_907  # changepoint.R counts by the year, over as many years as the coal data


def _script(name, *arguments):
    return Peer(name, partial(r_script, *arguments))


def _cross(folder, count, seed):
    return simulated.f2_file(folder, count, markers=50, seed=seed)


def qtl(folder, count, seed):
    path = _cross(folder, count, seed)
    peer = _script("R/qtl `stepwiseqtl`", "stepwise.R", path)
    return job("qtl", gamete.map_qtl, path, peer=peer, **BOUNDED)


def scan(folder, count, seed):
    path = _cross(folder, count, seed)
    peer = _script("R/qtl `scanone`", "scan_qtl.R", path, "permutations", "hk", 1, 1000)
    return job("scan", gamete.scan_genome, path, peer=peer, method="hk", permutations=1000)


def check(folder, count, seed):
    path = _cross(folder, count, seed)
    return job("check", gamete.check, path, peer=_script("R/qtl", "check.R", path))


def risk(folder, count, seed):
    path = simulated.recessive_file(folder, count, seed)
    options = {"inheritance": "recessive", "frequency": simulated.FREQUENCY}
    return job("risk", gamete.carrier_risk, path, **options)


def family(folder, count, seed):
    truth = {"markers": 2, "frequency": 0.5, "error_model": "adjacent"}
    gamete.simulate_families(families=count, seed=seed, out=folder / "data", **truth)
    path, sweeps = folder / "data" / "families.csv", max(100, 50_000 // count)
    peer = Peer("JAGS", partial(samplers.family_in_jags, path, sweeps // 4, sweeps), _varying)
    options = {"pheno": "y", **samplers.PLAIN_FAMILY, **BOUNDED}
    return job("family", gamete.fit_family, path, peer=peer, **options)


def _varying(parameters):
    return [summary for summary in parameters.values() if summary["ess"]]


def family_scan(folder, count, seed):
    calls, traits = simulated.family_scan_files(folder / "data", 500, count, seed)
    options = {"phenotypes": traits, "pheno": "y", "covar": "x", "scan": True}
    return job("family", gamete.fit_family, calls, **options)


def mixed(folder, count, seed):
    herd = gamete.simulate_herd(animals=count, seed=seed, out=(data := folder / "data"))
    files, sweeps = samplers.write_for_mcmcglmm(herd, folder), max(500, 3_000_000 // count)
    model = (["y"], ["animal", "herd"], (1 / 3, 1))
    run = partial(samplers.mcmcglmm, files, *model, sweeps // 5, sweeps)
    peer = Peer("MCMCglmm", run, samplers.heritabilities)
    options = {"pedigree": data / "pedigree.csv", "formula": "y ~ sex", "random": "herd"}
    return job("mixed", gamete.fit_mixed, data / "records.csv", peer=peer, **options, **BOUNDED)


def _genotyped(folder, animals, markers, seed):
    """The herd, its records, and the options that fit them."""
    herd = gamete.simulate_herd(
        animals=animals, markers=markers, herd_share=0, seed=seed, out=folder
    )
    return herd, folder / "records.csv", {"formula": "y ~ 1", "genotypes": folder / "genotypes.bed"}


def genomic(folder, count, seed):
    herd, records, options = _genotyped(data := folder / "data", 1000, count, seed)
    samplers.write_for_bglr(herd, data)
    peer = Peer("BGLR", partial(samplers.bglr, data, "RKHS", 200, 2000), samplers.heritabilities)
    return job("mixed", gamete.fit_mixed, records, peer=peer, **options, **BOUNDED)


def predict(folder, count, seed):
    _, records, options = _genotyped(folder / "training", 400, 5000, seed)
    gamete.fit_mixed(records, **options, out=folder / "fit")
    *_, new = _genotyped(folder / "new", count, 5000, seed)
    return job("predict", gamete.predict, folder / "fit", genotypes=new["genotypes"])


def select(folder, count, seed):
    path = simulated.saved(simulated.regression(1000, count, seed=seed), folder)
    peer = _script("BMS", "bms.R", path) if count <= 20 else None  # it enumerates
    return job("select", gamete.select_model, path, peer=peer, **BOUNDED)


def mixture(folder, count, seed):
    path = simulated.mixture_file(folder, count, simulated.THREE_NORMALS, seed)
    return job("mixture", gamete.fit_mixture, path, **BOUNDED)


def changepoint(folder, count, seed):
    days = COAL_DAYS * simulated.events(count, *simulated.THREE_CHANGES, seed)
    pd.DataFrame({"day": days}).to_csv(path := folder / "events.csv", index=False)
    peer = _script("MCMCpack", "changepoint.R", path, 6)
    return job("changepoint", gamete.find_changepoints, path, peer=peer)


def ising(folder, count, seed):
    path = simulated.saved(simulated.spins(full_graph(15), count, seed), folder)
    return job("ising", gamete.fit_ising, path, peer=_script("`loglin`", "ising.R", path, "loglin"))


def _jags(example, folder):
    run = partial(jags.with_glm, example, JAGS_SECONDS, folder)
    return Peer("JAGS", run, lambda parameters: [parameters[name] for name in example.names])


def bugs(folder, count, seed):
    example = random_intercepts(count, seed)
    model, data = jags.write_example(example, folder)
    options = {"data": data, "monitor": ",".join(example.monitor), **BOUNDED}
    return job("bugs", gamete.run_bugs, model, peer=_jags(example, folder), **options)


def coda(folder, count, seed):
    files = simulated.coda_files(folder, 5000, count, seed)
    return job("coda", gamete.diagnose, files, peer=_script("coda", "coda.R", files))


def compare(folder, count, seed):
    table = simulated.regression(count, 5, seed=seed)
    fits = {folder / f"fit{k}": f"y ~ {' + '.join(table.columns[1 : k + 1])}" for k in (3, 4, 5)}
    for out, formula in fits.items():
        gamete.select_model(table, formula=formula, out=out)
    return job("compare", gamete.compare, *fits)


def sample(folder, count, seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=count)
    table = pd.DataFrame({"x": x, "y": 1 * (rng.logistic(size=count) < x - 0.5)})
    path = simulated.saved(table, folder)
    command = [sys.executable, "-m", logistic.__name__, path]
    return Job(command, partial(logistic.fit, path))


def simulate(_folder, count, seed):
    options = {"individuals": count, "chromosomes": 20, "markers": 100, "seed": seed}
    return job("simulate cross", gamete.simulate_cross, **options)


ANALYSES = {
    "qtl": Analysis(qtl, "{:,} F2 by 1,000 markers", 100, 300),
    "scan": Analysis(scan, "{:,} F2 by 1,000 markers", 100, 400),
    "check": Analysis(check, "{:,} F2 by 1,000 markers", 100, 400),
    "risk": Analysis(risk, "{:,} relatives", 30, 5000),
    "family": Analysis(family, "{:,} families of four", 50, 200),
    "family-scan": Analysis(family_scan, "500 families by {:,} markers", 500, 5000),
    "mixed": Analysis(mixed, "{:,} animals", 500, 3000),
    "genomic": Analysis(genomic, "1,000 animals by {:,} markers", 500, 5000),
    "predict": Analysis(predict, "{:,} animals by 5,000 markers", 100, 2000),
    "select": Analysis(select, "1,000 rows by {:,} terms", 15, 500),
    "mixture": Analysis(mixture, "{:,} values", 100, 10_000),
    "changepoint": Analysis(changepoint, "{:,} events", 200, 100_000),
    "ising": Analysis(ising, "{:,} rows by 15 variables", 1000, 30_000),
    "bugs": Analysis(bugs, "{:,} observations", 200, 1000),
    "coda": Analysis(coda, "4 by 5,000 draws of {:,} parameters", 5, 50),
    "compare": Analysis(compare, "3 fits of {:,} rows", 100, 2000),
    "sample": Analysis(sample, "{:,} observations", 50, 300),
    "simulate": Analysis(simulate, "{:,} F2 by 2,000 markers", 100, 1000),
}
