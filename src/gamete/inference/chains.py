"""What a sampler gives and gets: its chains, the settings of a run, and the draws.

A chain's draws depend on its seed and on sweep counts alone. The clock only decides how the work
is cut into slices, and when to give up.
"""

import math
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, TypeVar

import numpy as np

from gamete.core.errors import require_range

if TYPE_CHECKING:
    from gamete.inference.resuming.checkpoint import Checkpoint

DEFAULT_SEED = 1865
SEED_RANGE = 0, 2**63
MOST_DRAWS = 1_000_000  # over all chains

Samples = dict[str, np.ndarray]
Stop = Literal["converged", "draws", "time", "interrupted"]


class Chain(Protocol):
    """Its state is the arrays, generators and numbers that `resuming/walking.py` can reach."""

    def sample(self, draws: int, thin: int) -> Samples:
        """Run `draws * thin` sweeps, and return every `thin`-th state along the first axis."""

    def adapt(self, progress: float) -> None:
        """Tune proposals. Called a few times in warm-up, last with `progress` equal to 1."""


Start = Callable[[np.random.Generator], Chain]


@dataclass(frozen=True)
class RunSettings:
    """The options that every sampler takes. With `draws` None, it runs until converged."""

    chains: int = 4
    draws: int | None = None
    warmup: int = 500
    thin: int = 1
    seed: int = DEFAULT_SEED
    jobs: int | None = None
    max_time: float = 600.0
    fewest_draws: int = 0  # of a run until converged; not an option
    scheduler: str | None = None  # the address of a Dask cluster
    checkpoint: "Checkpoint | None" = None  # where the runs of a fit keep their progress, in turn

    def __post_init__(self) -> None:
        require_range("--chains", self.chains, 1, 256)
        if self.draws is not None:
            require_range("--draws", self.draws, 1, MOST_DRAWS // self.chains)
        require_range("--warmup", self.warmup, 0, 10**9)
        require_range("--thin", self.thin, 1, 10**9)
        require_range("--seed", self.seed, *SEED_RANGE)
        require_range("--max-time", self.max_time, 0, math.inf)
        count_jobs(self.jobs)

    def part(self, name: str) -> "RunSettings":
        """For one of several fits that do not depend on each other, such as a trait's."""
        return replace(self, checkpoint=self.checkpoint and self.checkpoint.part(name))

    def describe(self) -> dict[str, Any]:
        """For a result's settings, which hold the seed apart and are the same for any `jobs`."""
        return {
            key: getattr(self, key) for key in ("chains", "draws", "warmup", "thin", "max_time")
        }


class Run(NamedTuple):
    samples: Samples  # each [chain, draw, ...]
    thin: int
    stop: Stop

    def describe(self) -> dict[str, Any]:
        """For the key "run" of a result."""
        chains, draws = next(iter(self.samples.values())).shape[:2]
        return {"chains": chains, "draws": draws, "thin": self.thin, "stop": self.stop}


def count_jobs(jobs: int | None) -> int:
    """The threads to use: by default, the cores that this process may run on."""
    if jobs is not None:
        require_range("--jobs", jobs, 1, 4096)
        return jobs
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def run_chains(
    start: Start,
    shortfall: Callable[[Samples], float],
    settings: RunSettings,
    label: str = "Sampling",
) -> Run:
    """Run chains until `shortfall`, the factor by which the run should grow, is at most 1.

    Ctrl-C ends the run and keeps its draws; it propagates only if there are none yet.
    """
    # Imported here, as kernels that use this module's types need not recompile when it changes.
    from gamete.inference.runner import run

    return run(start, shortfall, settings, label)


class Judged(Protocol):
    @property
    def shortfall(self) -> float: ...


Description = TypeVar("Description", bound=Judged)


def run_and_describe(
    start: Start,
    describe: Callable[[Samples], Description],
    settings: RunSettings,
    label: str = "Sampling",
) -> tuple[Run, Description]:
    """`run_chains`, where the description that judges the draws is also the one to report."""
    latest: Description | None = None

    def shortfall(samples: Samples) -> float:
        nonlocal latest
        latest = describe(samples)
        return latest.shortfall

    run = run_chains(start, shortfall, settings, label)
    return run, latest if latest is not None and run.stop == "converged" else describe(run.samples)
