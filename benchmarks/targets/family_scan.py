"""The genome-wide scan in families."""

import json

from benchmarks.measure import gamete_command
from benchmarks.simulated import (
    family_scan_files,
)
from benchmarks.targets.rows import row, usage


def run(folder):
    scan(family_scan_files(folder / "warm", 50, 500), folder)  # compiles
    cost = scan(family_scan_files(folder / "families", 1000, 100_000), folder)
    assert json.loads(cost.output)["scan"][0]["marker"] == "g400"
    job = "Family scan, 100,000 markers, 1,000 families of four"
    yield row(job, usage(cost), target="120 s, 2 GB")


def scan(files, folder):
    options = ["--pheno", "y", "--covar", "x", "--scan", "--json", "--out", folder / "scan"]
    return gamete_command("family", files[0], "--phenotypes", files[1], *options)
