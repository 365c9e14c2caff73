"""Checking a cross."""

from benchmarks.measure import gamete_command
from benchmarks.peers.r import r_script
from benchmarks.simulated import (
    f2_file,
)
from benchmarks.targets.rows import race


def run(folder):
    gamete_command("check", "--example")

    dense = f2_file(folder)
    ours, theirs = gamete_command("check", dense, repeats=3), r_script("check.R", dense)
    yield race(
        "Dense F2, every check, CPU", ours.cpu, "R/qtl without `est.rf`", theirs and theirs.cpu, "2"
    )
