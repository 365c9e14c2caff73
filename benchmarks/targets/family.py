"""Joint fits of families."""

import gamete
from benchmarks.measure import cpu_seconds
from benchmarks.peers.samplers import (
    PLAIN_FAMILY,
    family_in_jags,
    least_ess,
)
from benchmarks.targets import family_em
from benchmarks.targets.rows import REFERENCE, row

WARMUP, DRAWS = 500, 5000


def run(folder):
    yield from family_em.run(folder)
    for number in range(1, 6):
        yield beside_jags(number)


def beside_jags(number):
    path = REFERENCE / "pedigrees" / "family_corrected_table" / f"familyTreeData{number}.csv"

    def fit(draws):
        return gamete.fit_family(path, **PLAIN_FAMILY, draws=draws, jobs=1)

    fit(20)
    seconds, result = cpu_seconds(lambda: fit(DRAWS))
    ours = min(x["ess"] for x in result.summary["parameters"].values() if x["ess"]) / seconds
    job = f"Source data set {number}, plain model, ESS/s of the worst parameter"
    if not (jags := family_in_jags(path, WARMUP, DRAWS)):
        return row(job, f"{ours:,.0f}", "JAGS is not installed", None, 10)
    theirs = least_ess(jags.summaries) / jags.sampling
    stuck = ", not converged" * (max(x["rhat"] for x in jags.summaries) > 1.05)
    return row(job, f"{ours:,.0f}", f"JAGS {theirs:,.1f}{stuck}", ours / theirs, 10)
