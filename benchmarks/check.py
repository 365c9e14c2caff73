"""Checking a cross."""

from benchmarks.crosses import HYPER, f2_file
from benchmarks.measure import gamete_command, r_script, race, row


def run(folder):
    hyper = ("check", HYPER, "--out", folder / "checked")
    first = gamete_command(*hyper, NUMBA_CACHE_DIR=str(folder / "check-cache"))
    yield row("Check of hyper with report, first run, CPU", f"{first.cpu:.1f} s")
    gamete_command("check", "--example")

    dense = f2_file(folder)
    ours, theirs = gamete_command("check", dense, repeats=3), r_script("check.R", dense)
    yield race(
        "Dense F2, every check, CPU", ours.cpu, "R/qtl without `est.rf`", theirs and theirs.cpu, "2"
    )

    for job, path in [
        ("20,000 traits", f2_file(folder, traits=20_000)),
        ("2,000 by 50,000 markers", f2_file(folder, 2000, 2500)),
    ]:
        cost = gamete_command("check", path, "--out", folder / "checked")
        yield row(f"Check of {job} with report, CPU", f"{cost.cpu:.0f} s, {cost.gigabytes:.1f} GB")
