"""The peers that sample, judged by our own estimator of the ESS. Each gives None without R."""

import io
from typing import NamedTuple

import numpy as np

from benchmarks.peers.r import RSCRIPT_QTL2, r_script
from gamete.inference.diagnostics import summarise


class Sampled(NamedTuple):
    """The CPU seconds of the whole process and of its sampling, and a summary of each parameter."""

    cpu: float
    sampling: float
    summaries: list
    predicted: np.ndarray | None = None


def least_ess(summaries):
    """What never moved counts as one draw."""
    return min(summary["ess"] or 1.0 for summary in summaries)


def heritabilities(parameters):
    return [summary for name, summary in parameters.items() if name.startswith("h2")]


def _read(cost, chains):
    """The seconds on the first line, and summaries of the columns below it."""
    seconds, _, table = cost.output.partition("\n")
    columns = np.loadtxt(io.StringIO(table), ndmin=2).T
    return map(float, seconds.split()), [summarise(x.reshape(chains, -1)) for x in columns]


# The model of family.R, as options of fit_family.
PLAIN_FAMILY = {"covar": "x", "prior": "source", "frequency": 0.5, "error_model": "adjacent"}
PLAIN_FAMILY |= {"no_polygenic": True, "all_terms": True}


def family_in_jags(path, warmup, draws, cpu_limit=0):
    if not (cost := r_script("family.R", path, warmup, draws, cpu_limit=cpu_limit)):
        return None
    (sampling,), summaries = _read(cost, chains=4)
    return Sampled(cost.cpu, sampling, summaries)


def write_for_mcmcglmm(herd, folder):
    files = folder / "r-records.csv", folder / "r-pedigree.csv"
    herd.records.rename(columns={"id": "animal"}).to_csv(files[0], index=False)
    herd.pedigree[["id", "dam", "sire"]].replace("0", "NA").to_csv(files[1], index=False)
    return files


def mcmcglmm(files, traits, terms, prior, warmup, draws, cpu_limit=0):
    arguments = (*files, ",".join(traits), ",".join(terms), *prior, warmup, draws)
    if not (cost := r_script("mcmcglmm.R", *arguments, rscript=RSCRIPT_QTL2, cpu_limit=cpu_limit)):
        return None
    (sampling, rehearsal), summaries = _read(cost, chains=1)
    return Sampled(cost.cpu - rehearsal, sampling, summaries)


def write_for_bglr(herd, folder):
    """A byte a call, marker by marker."""
    calls = herd.genotypes.iloc[:, 1:].to_numpy(np.int8).T
    (folder / "calls.bin").write_bytes(calls.tobytes())
    return calls


def bglr(folder, model, warmup, draws, cpu_limit=0):
    arguments = (folder, model, warmup, draws)
    if not (cost := r_script("bglr.R", *arguments, rscript=RSCRIPT_QTL2, cpu_limit=cpu_limit)):
        return None
    seconds, predicted, chain = (np.array(x.split(), float) for x in cost.output.splitlines())
    return Sampled(cost.cpu, seconds[0], [summarise(chain[None])], predicted)
