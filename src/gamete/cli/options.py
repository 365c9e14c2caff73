"""The options that commands share, and the way they all end.

An option left out is None here and is not passed on, so each default has one home: the function.
"""

import contextlib
from collections.abc import Callable
from dataclasses import asdict, dataclass, is_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cyclopts import Group, Parameter

if TYPE_CHECKING:
    from gamete.report.reported import ReportedResult

NOT_CONVERGED = 3


@Parameter(name="*", group=Group("Output", sort_key=9))
@dataclass(kw_only=True)
class Output:
    out: Path | None = None
    "Folder for report.html, result.json, CSV tables and any draws."
    json: bool = False
    "Print one JSON document instead of the summary."
    example: bool = False
    "Use the simulated example data."
    seed: int | None = None
    "Seed of the random numbers. The default is fixed."


@Parameter(name="*", group=Group("Sampling", sort_key=8))
@dataclass(kw_only=True)
class Sampling:
    chains: int | None = None
    "Number of chains (4)."
    draws: int | None = None
    "Draws to keep from each chain. By default, chains run until converged."
    warmup: int | None = None
    "Sweeps of tuning before the first draw (500, or 1,000 for bugs)."
    thin: int | None = None
    "Sweeps between kept draws (1)."
    max_time: float | None = None
    "Seconds after which a fit stops, converged or not (600)."
    jobs: int | None = None
    "Threads (all cores). The draws are the same for any number."
    resume: bool = False
    "Go on from the checkpoint under --out, if there is one. The draws are an unbroken run's."
    scheduler: str | None = None
    "Address of a Dask cluster to do the work. The draws are the same."


@Parameter(name="*", group=Group("Reading the cross", sort_key=6))
@dataclass(kw_only=True)
class Reading:
    design: str | None = None
    "bc, f2, ril-self, ril-sib, dh or four-way. Inferred when the file leaves no doubt."
    genotypes: str | None = None
    "The file's codes for AA, AB, BB, not BB, not AA; four-way, AC, BC, AD, BD. Inferred likewise."
    phenotypes: Path | None = None
    "A separate table of phenotypes, joined by ID. book.xlsx#NAME names a sheet."
    map: Path | None = None
    "A separate table with columns marker, chr, cM and optionally Mb or bp."
    sex: str | None = None
    "female or male, when all are one sex and the file does not say."


@Parameter(name="*", group=Group("Genotype probabilities", sort_key=7))
@dataclass(kw_only=True)
class Markers:
    step: float | None = None
    "Largest gap between the positions examined, in cM (1). 0 is markers only."
    error_prob: float | None = None
    "Probability that a call is wrong (0.0001)."
    map_function: str | None = None
    "haldane (the default) or kosambi."


def call(function: Callable[..., "ReportedResult"], arguments: dict[str, Any]) -> int:
    """Call an analysis with a command's arguments, print its result, and give the exit status."""
    options: dict[str, Any] = {}
    for name, value in arguments.items():
        options |= asdict(value) if is_dataclass(value) else {name: value}  # type: ignore[arg-type]
    as_json = options.pop("json", False)
    result = function(**{name: value for name, value in options.items() if value is not None})
    with contextlib.suppress(BrokenPipeError):
        print(result.to_json() if as_json else result, flush=True)
        if options.get("out") and not as_json:
            print(f"\nReport: {options['out'] / 'report.html'}", flush=True)
    return 0 if result.converged else NOT_CONVERGED
