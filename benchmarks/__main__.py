import importlib
import sys
import tempfile
from pathlib import Path

SUITES = (
    "qtl",
    "scan",
    "check",
    "select",
    "mixture",
    "changepoint",
    "ising",
    "pedigrees",
    "family",
    "family_scan",
    "models",
    "mixed",
    "mixed_genomic",
    "coda",
    "bugs",
)


def main(names: list[str]) -> None:
    """A suite with JOBS also runs in part, as in mixed:tits,million."""
    if unknown := {name.partition(":")[0] for name in names} - set(SUITES):
        sys.exit(f"Unknown: {', '.join(unknown)}. Choose from {', '.join(SUITES)}.")
    print("| Job | gamete | Peer | Ratio | Target |\n| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        for name in names or SUITES:
            for row in rows(name, Path(folder)):
                print(row, flush=True)


def rows(name, folder):
    name, _, chosen = name.partition(":")
    suite = importlib.import_module(f"benchmarks.{name}")
    jobs = getattr(suite, "JOBS", None) or {name: suite.run}
    keys = chosen.split(",") if chosen else list(jobs)
    if unknown := set(keys) - set(jobs):
        sys.exit(f"Unknown: {', '.join(unknown)}. Choose from {', '.join(jobs)}.")
    for key in keys:
        yield from jobs[key](folder)


main(sys.argv[1:])
