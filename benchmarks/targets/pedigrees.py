"""Peeling one large pedigree."""

from functools import partial

import numpy as np

from benchmarks.measure import cpu_seconds
from benchmarks.simulated import (
    FREQUENCY,
    loop_free_family,
)
from benchmarks.targets.rows import row
from gamete.genetics.miscalls import call_evidence
from gamete.genetics.peeling import Peeler


def run(_folder):
    rng = np.random.default_rng(1)
    pedigree, copies = loop_free_family(10_000, rng)
    calls = np.where(rng.random(copies.shape) < 0.1, -1, copies)
    evidence = call_evidence(calls[None], np.eye(3))
    peel = partial(Peeler(pedigree).peel, evidence, FREQUENCY, marginals=True)
    seconds = np.median([cpu_seconds(peel)[0] for _ in range(9)])
    job = "Peeling, 10,000 relatives: likelihood and all marginals"
    yield row(job, f"{1000 * seconds:.0f} ms", target="50 ms")
