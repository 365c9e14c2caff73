"""Timing whole processes, and wording the rows of the table."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

PEERS = Path(__file__).parent / "peers"
REFERENCE = Path(os.environ.get("GAMETE_REFERENCE_DATA", "../shared/data")).resolve()
# R/qtl2 may need another R than R/qtl.
RSCRIPT = shutil.which("Rscript")
RSCRIPT_QTL2 = os.environ.get("GAMETE_QTL2_RSCRIPT", RSCRIPT)

# A process's peak memory starts from its parent's, so a small parent starts each one.
_LAUNCH = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
    "use = resource.getrusage(resource.RUSAGE_CHILDREN); "
    "print(use.ru_utime + use.ru_stime, use.ru_maxrss)"
)


class Cost(NamedTuple):
    wall: float
    cpu: float
    gigabytes: float
    output: str


def process(*command, repeats=1, **variables) -> Cost:
    """The median cost of a command, which must succeed."""
    environment = os.environ | variables
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    costs = []
    for _ in range(repeats):
        began = time.perf_counter()
        launch = [sys.executable, "-S", "-c", _LAUNCH, *map(str, command)]
        output = subprocess.check_output(launch, env=environment, text=True)
        output, _, last = output.rstrip().rpartition("\n")
        cpu, peak = map(float, last.split())
        gigabytes = peak / (1e9 if sys.platform == "darwin" else 1e6)
        costs.append((time.perf_counter() - began, cpu, gigabytes))
    return Cost(*map(statistics.median, zip(*costs, strict=True)), output)


def gamete_command(*arguments, **options) -> Cost:
    return process(sys.executable, "-m", "gamete", *arguments, **options)


def r_script(name, *arguments, rscript=RSCRIPT) -> Cost | None:
    """None where R is not installed."""
    single = {"OPENBLAS_NUM_THREADS": "1"}
    return rscript and process(rscript, PEERS / name, *arguments, **single)


def cpu_seconds(function):
    began = time.process_time()
    result = function()
    return time.process_time() - began, result


def row(job, ours, peer="", ratio=None, target="") -> str:
    return f"| {job} | {ours} | {peer} | {f'{ratio:,.1f}' if ratio else ''} | {target} |"


def race(job, ours: float, peer_name, theirs: float | None, target) -> str:
    """Two CPU times side by side."""
    if theirs is None:
        return row(job, f"{ours:.2f} s", f"{peer_name} is not installed", None, target)
    return row(job, f"{ours:.2f} s", f"{peer_name} {theirs:.1f} s", theirs / ours, target)
