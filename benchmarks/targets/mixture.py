"""Normal mixtures."""

import gamete
from benchmarks.measure import cpu_seconds, gamete_command
from benchmarks.simulated import THREE_NORMALS, mixture_file
from benchmarks.targets.rows import REFERENCE, row, usage

NMIX = 730  # effective draws of k a second on galaxy: stated, not run here
GALAXY = REFERENCE / "classics" / "galaxy.csv"
# Weights, means and sds.
SHAPES = {
    "one component": ([1], [0], [1]),
    "three overlapping": THREE_NORMALS,
    "1:2:1, 1.2 sd apart": ([0.25, 0.5, 0.25], [-1.2, 0, 1.2], [1, 1, 1]),
    "five, one rare": ([0.1, 0.2, 0.3, 0.39, 0.01], [0, 5, 9, 14, 25], [1, 1, 1.5, 2, 0.5]),
}


def run(folder):
    for sampler, target in [("collapsed", "3"), ("rj", "1")]:
        gamete.fit_mixture(GALAXY, sampler=sampler, draws=10, warmup=10)
        seconds, result = cpu_seconds(
            lambda sampler=sampler: gamete.fit_mixture(
                GALAXY, sampler=sampler, draws=15_000, jobs=1
            )
        )
        rate = result.summary["parameters"]["k"]["ess"] / seconds
        job = f"Mixture, galaxy, `{sampler}`: ESS/s of k"
        yield row(job, f"{rate:,.0f}", f"Nmix {NMIX} (stated)", rate / NMIX, target)
    gamete.fit_mixture(mixture_file(folder, 1000, THREE_NORMALS), draws=10, warmup=10)
    for name, shape in SHAPES.items():
        path = mixture_file(folder, 100_000, shape)
        cost = gamete_command("mixture", path, "--out", folder / "mixture")
        yield row(f"Mixture, 100,000 values, {name}", usage(cost), target="60 s")
