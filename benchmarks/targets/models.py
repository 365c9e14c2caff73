"""The samplers for users' own models."""

import sys
from functools import partial

import gamete
from benchmarks.measure import cpu_seconds, process
from benchmarks.peers.r import r_script
from benchmarks.targets.rows import REFERENCE, race, row
from tests.models import curves

JAGS_ITERATIONS = 500_000


def run(folder):
    script = partial(process, sys.executable, "-m", "benchmarks.targets.pines")
    script("Python", "Carlin-Chib", 500, 1)
    script("Python", "reversible jump", 500, 1)
    jags = r_script("pines.R", REFERENCE / "classics" / "pines.csv", JAGS_ITERATIONS)
    for functions, method, draws in [
        ("Python", "Carlin-Chib", 5000),
        ("Python", "Carlin-Chib", 25_000),
        ("Numba", "Carlin-Chib", 5000),
        ("Numba", "Carlin-Chib", 100_000),
        ("Numba", "reversible jump", 100_000),
    ]:
        error, seconds = map(float, script(functions, method, draws, 2).output.split())
        job = f"Pines Bayes factor to {error:.2%}, {method}, {functions} functions, CPU of the call"
        start_up, sampling = jags_seconds(jags, error) if jags else (None, None)
        yield race(job, seconds, "JAGS", sampling, "2")
        whole = script(functions, method, draws, 1, repeats=3).cpu
        yield race("The same, whole process", whole, "JAGS", jags and start_up + sampling, "")

    finest, jumps = curves.levels(128)
    fit = partial(gamete.sample, finest, evidence="none", draws=10_000)
    fit(sintering=jumps, draws=100)
    sintered, alone = (
        efficiency(partial(fit, **options))
        for options in ({"sintering": jumps, "thin": 10}, {"thin": 100})
    )
    job = "Sintering a curve of 129 nodes, ESS/s of the worst"
    yield row(job, f"{sintered:,.0f}", f"The finest grid alone {alone:,.0f}", sintered / alone, "1")


def jags_seconds(jags, error):
    """Its start-up, and its sampling scaled to this error."""
    _, own_error, sampling = map(float, jags.output.split())
    return jags.cpu - sampling, sampling * (own_error / error) ** 2


def efficiency(fit):
    seconds, result = cpu_seconds(fit)
    return result.tables["parameters"]["ess"].min() / seconds
