"""Timing processes and calls."""

import os
import signal
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from gamete.cli.options import NOT_CONVERGED

GAMETE = (sys.executable, "-m", "gamete")
CAN_PIN = hasattr(os, "sched_setaffinity")
# Isolated, or our folder's names would hide the standard library's.
_LAUNCH = (sys.executable, "-I", "-S", Path(__file__).with_name("launch.py"))


class Cost(NamedTuple):
    wall: float
    cpu: float
    gigabytes: float
    output: str
    converged: bool


class CutOff(Exception):
    """A process has reached its limit. The argument is the CPU seconds that it used."""


def process(*command, repeats=1, cores=0, cpu_limit=0, **variables) -> Cost:
    """The median cost of a command. Not converging is a figure to report, and not a failure."""
    environment = os.environ | variables
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    launch = list(map(str, [*_LAUNCH, cores * CAN_PIN, cpu_limit, *command]))
    costs = []
    for _ in range(repeats):
        output = subprocess.check_output(launch, env=environment, text=True)
        output, _, last = output.rstrip().rpartition("\n")
        status, *cost = map(float, last.split())
        if status == -signal.SIGXCPU:
            raise CutOff(cost[1])
        if status not in (0, NOT_CONVERGED):
            raise subprocess.CalledProcessError(int(status), command)
        costs.append(cost)
    medians = map(statistics.median, zip(*costs, strict=True))
    return Cost(*medians, output.removesuffix("\n"), converged=status == 0)


def gamete_command(*arguments, **options) -> Cost:
    return process(*GAMETE, *arguments, **options)


def cpu_seconds(function):
    began = time.process_time()
    result = function()
    return time.process_time() - began, result


def table_row(*cells) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def table_head(*titles) -> str:
    return f"{table_row(*titles)}\n{table_row(*['---'] * len(titles))}"
