"""Running the suites. One with JOBS also runs in part, as in mixed:tits,million."""

import importlib

from benchmarks.choosing import choose
from benchmarks.measure import table_head

SUITES = (
    "qtl",
    "scan",
    "check",
    "select",
    "mixture",
    "changepoint",
    "ising",
    "pedigrees",
    "pedigree_files",
    "family",
    "family_scan",
    "models",
    "mixed",
    "mixed_genomic",
    "coda",
    "bugs",
)


def print_targets(requests, folder):
    chosen = choose(requests, SUITES, _jobs)
    print(table_head("Job", "gamete", "Peer", "Ratio", "Target"), flush=True)
    for suite, job in chosen:
        for row in _jobs(suite)[job](folder):
            print(row, flush=True)


def _jobs(name):
    suite = importlib.import_module(f"benchmarks.targets.{name}")
    return getattr(suite, "JOBS", None) or {name: suite.run}
