"""Diagnosing CODA files."""

from benchmarks.measure import gamete_command
from benchmarks.peers.r import r_script
from benchmarks.simulated import coda_files
from benchmarks.targets.rows import race


def run(folder):
    files = coda_files(folder, 10_000, 100)
    job = "4 chains, 10,000 draws, 100 parameters"
    ours, theirs = gamete_command("coda", files, "--json"), r_script("coda.R", files)
    yield race(f"{job}, CPU", ours.cpu, "coda", theirs and theirs.cpu, "2")
