"""The BUGS engine beside JAGS, by the worst parameter's effective draws per CPU second of sampling.

Each classic example is a job of its own, as in bugs:seeds,rats,mean.
"""

import statistics
import sys
from functools import partial

import gamete
from benchmarks.measure import gamete_command, process
from benchmarks.peers.jags import best_jags, example_in_jags, write_example
from benchmarks.peers.samplers import (
    least_ess,
)
from benchmarks.targets.rows import row
from tests.bugs import examples
from tests.bugs.classics import find_classics

SECONDS, SLOW_MIXER_SECONDS, SLOW_MIXER_ESS = 1, 4, 400
PILOT_DRAWS, MOST_DRAWS = 500, 100_000
LARGE = 100_000

# Reads, builds, finds a start and takes the fewest draws that give a result.
_GET_READY = (
    "import sys, time, gamete; run = gamete.run_bugs; began = time.process_time(); "
    "run(sys.argv[1], data=sys.argv[2], chains=1, jobs=1, warmup=0, draws=4); "
    "print(time.process_time() - began)"
)
_lectures = partial(examples.lectures_mixture, apart=1)
_ratios = {}


def speed(fit, names, seconds):
    """From one chain that samples for about `seconds`."""
    run = partial(fit, chains=1, jobs=1, seed=1)
    result = run(draws=PILOT_DRAWS)
    draws = min(MOST_DRAWS, int(PILOT_DRAWS * seconds / _sampling(result)))
    if draws > 1.5 * PILOT_DRAWS:
        result = run(draws=draws)
    return least_ess(result.parameters[name] for name in names) / _sampling(result)


def _sampling(result):
    return max(result.sampling_seconds, 1e-3)


def beside_jags(job, ours, jags, target):
    if jags is None:
        return row(job, f"{ours:,.1f}", "JAGS is not installed", None, target)
    peer = f"JAGS {jags.speed:,.2f}" + " with glm" * (jags.setting == "glm")
    return row(job, f"{ours:,.1f}", peer, ours / jags.speed, target)


def classic_row(classic, folder):
    seconds = SLOW_MIXER_SECONDS if classic.least_ess < SLOW_MIXER_ESS else SECONDS
    names = list(classic.reference)
    jags = best_jags(classic.model, classic.data, classic.inits, names, seconds, folder)
    ours = speed(classic.run, names, SECONDS)
    if jags:
        _ratios[classic.name] = ours / jags.speed
    yield beside_jags(f"{classic.name}, ESS/s", ours, jags, "0.5")


def mean(_):
    if not _ratios:
        yield row("Classic examples", "not run: they need JAGS and GAMETE_CLASSIC_BUGS")
        return
    job, worst = f"{len(_ratios)} classic examples", min(_ratios, key=_ratios.get)
    yield row(f"{job}, geometric mean", "", "JAGS", statistics.geometric_mean(_ratios.values()), 3)
    yield row(f"{job}, the worst ({worst})", "", "JAGS", _ratios[worst], "0.5")


def large(title, build, jags_size, jags_seconds, folder):
    """`jags_size` is the largest that JAGS compiles in about half a minute."""
    get_ready = partial(process, sys.executable, "-c", _GET_READY)
    get_ready(*write_example(build(), folder))  # fills the cache of kernels
    cost = get_ready(*write_example(build(LARGE), folder))
    job = f"{title}, N = {LARGE:,}"
    ours = f"{float(cost.output):.1f} s (whole process {cost.cpu:.1f} s)"
    yield row(f"{job}, file to first draws, CPU", ours, target="2 s")
    yield row(f"{job}, peak memory", f"{1000 * cost.gigabytes:.0f} MB", target="500 MB")

    example = build(jags_size)
    jags = example_in_jags(example, jags_seconds, folder)
    fit = partial(gamete.run_bugs, example.model, data=example.data, monitor=example.monitor)
    job = f"{title}, N = {jags_size:,}"
    yield beside_jags(f"{job}, ESS/s", speed(fit, example.names, 5), jags, "20")
    if jags:
        yield row(f"{job}, compiling", "", f"JAGS {jags.compiling:.0f} s")


def small(folder):
    """Another model goes first, so that the kernels are cached and this one is new."""
    for build in (examples.random_intercepts, examples.meta_analysis):
        model, data = write_example(build(), folder)
        cost = gamete_command("bugs", model, "--data", data)
    ours = f"{cost.wall:.1f} s (CPU {cost.cpu:.1f} s)"
    yield row("A new small model to convergence, whole process, wall", ours, target="4 s")


JOBS = {name: partial(classic_row, classic) for name, classic in find_classics().items()} | {
    "mean": mean,
    "logistic": partial(large, "Random-intercept logistic", examples.random_intercepts, LARGE, 60),
    "mixture": partial(large, "The lectures' mixture", _lectures, 5000, 30),
    "small": small,
}
