"""The chain runner: seeds, threads, progress, running until converged, and Ctrl-C.

A chain's draws depend on its seed and on sweep counts alone. The clock only decides how the work
is cut into slices, and when to give up.
"""

import math
import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol, TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from gamete.core.errors import require_range
from gamete.inference.progress import StatusLine

DEFAULT_SEED = 1865
MOST_DRAWS = 1_000_000  # over all chains

_SLICE_SECONDS = 0.1
_ADAPTATIONS = 10
_FIRST_DRAWS = 500
_KEPT_DRAWS = 40_000  # over all chains; a longer run thins more instead
_FEWEST_DRAWS = 10  # what a run that is out of time still collects, so that it has a result

Samples = dict[str, np.ndarray]
Stop = Literal["converged", "draws", "time", "interrupted"]


class Chain(Protocol):
    def sample(self, draws: int, thin: int) -> Samples:
        """Run `draws * thin` sweeps, and return every `thin`-th state along the first axis."""

    def adapt(self, progress: float) -> None:
        """Tune proposals. Called a few times in warm-up, last with `progress` equal to 1."""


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

    def __post_init__(self) -> None:
        require_range("--chains", self.chains, 1, 256)
        if self.draws is not None:
            require_range("--draws", self.draws, 1, MOST_DRAWS // self.chains)
        require_range("--warmup", self.warmup, 0, 10**9)
        require_range("--thin", self.thin, 1, 10**9)
        require_range("--seed", self.seed, 0, 2**63)
        require_range("--max-time", self.max_time, 0, math.inf)
        count_jobs(self.jobs)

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
    start: Callable[[np.random.Generator], Chain],
    shortfall: Callable[[Samples], float],
    settings: RunSettings,
    label: str = "Sampling",
) -> Run:
    """Run chains until `shortfall`, the factor by which the run should grow, is at most 1.

    Ctrl-C ends the run and keeps its draws; it propagates only if there are none yet.
    """
    generators = np.random.default_rng(settings.seed).spawn(settings.chains)
    threads = min(count_jobs(settings.jobs), settings.chains)
    with threadpool_limits(1), StatusLine(label) as status:
        runner = _Runner([_Worker(start(rng)) for rng in generators], settings, status)
        try:
            with ThreadPoolExecutor(threads) as pool:
                stop = runner.run(pool, shortfall)
        except KeyboardInterrupt:
            if not runner.kept:
                raise
            stop = "interrupted"
    return Run(runner.samples(), runner.thin, stop)


class Judged(Protocol):
    @property
    def shortfall(self) -> float: ...


Description = TypeVar("Description", bound=Judged)


def run_and_describe(
    start: Callable[[np.random.Generator], Chain],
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


class _Worker:
    """One chain, advanced a slice of time at a time."""

    def __init__(self, chain: Chain) -> None:
        self.chain = chain
        self.sweeps = 0  # in this phase: warm-up, then sampling
        self.pace = 16  # sweeps in a slice
        self.pieces: list[Samples] = []

    def advance(self, target: int, thin: int | None) -> None:
        """Move toward `target` sweeps, keeping every `thin`-th, or none in warm-up."""
        sweeps = min(self.pace, target - self.sweeps)
        if sweeps <= 0:
            return
        began = time.perf_counter()
        if thin is None or sweeps < thin - self.sweeps % thin:
            self.chain.sample(1, sweeps)
        else:
            draws, spacing = (sweeps // thin, thin)
            if self.sweeps % thin:
                draws, spacing = 1, thin - self.sweeps % thin
            self.pieces.append(self.chain.sample(draws, spacing))
            sweeps = draws * spacing
        self.sweeps += sweeps
        affordable = sweeps * _SLICE_SECONDS / max(time.perf_counter() - began, 1e-6)
        self.pace = max(1, min(int(affordable), 8 * self.pace))

    def merged(self) -> Samples:
        names = self.pieces[0]
        self.pieces = [{name: np.concatenate([p[name] for p in self.pieces]) for name in names}]
        return self.pieces[0]


class _Runner:
    def __init__(self, workers: Sequence[_Worker], settings: RunSettings, status: StatusLine):
        self.workers = workers
        self.settings = settings
        self.status = status
        self.thin = settings.thin
        self.deadline = math.inf

    @property
    def kept(self) -> int:
        return min(sum(len(next(iter(p.values()))) for p in w.pieces) for w in self.workers)

    def samples(self) -> Samples:
        kept, chains = self.kept, [worker.merged() for worker in self.workers]
        return {name: np.stack([chain[name][:kept] for chain in chains]) for name in chains[0]}

    def run(self, pool: ThreadPoolExecutor, shortfall: Callable[[Samples], float]) -> Stop:
        self.workers[0].chain.sample(0, 1)  # compile before the clock starts
        self.deadline = time.monotonic() + self.settings.max_time
        self._warm_up(pool)
        draws = self.settings.draws or max(self.settings.fewest_draws, _FIRST_DRAWS)
        while self._reach(pool, draws * self.thin, self.thin):
            if self.settings.draws is not None:
                return "draws"
            growth = shortfall(self.samples())
            if growth <= 1:
                return "converged"
            draws = 2 * math.ceil(draws * min(max(1.1 * growth, 1.3), 3) / 2)
            while draws > max(_KEPT_DRAWS // len(self.workers), 4 * _FIRST_DRAWS):
                self._halve()
                draws = math.ceil(draws / 2)
        if self.kept < min(draws, _FEWEST_DRAWS):
            self.deadline, self.thin = math.inf, 1
            for worker in self.workers:
                worker.sweeps, worker.pieces = 0, []
            self._reach(pool, min(draws, _FEWEST_DRAWS), 1)
        return "time"

    def _warm_up(self, pool: ThreadPoolExecutor) -> None:
        for window in range(1, _ADAPTATIONS + 1):
            self._reach(pool, self.settings.warmup * window // _ADAPTATIONS, None)
            for worker in self.workers:
                worker.chain.adapt(window / _ADAPTATIONS)
        for worker in self.workers:
            worker.sweeps = 0

    def _reach(self, pool: ThreadPoolExecutor, target: int, thin: int | None) -> bool:
        """Bring every chain to `target` sweeps. False if time ran out first."""
        while (done := min(worker.sweeps for worker in self.workers)) < target:
            if time.monotonic() >= self.deadline:
                return False
            self.status.show(f"{done:,} of {target:,} sweeps" if thin else "warming up")
            list(pool.map(lambda worker: worker.advance(target, thin), self.workers))
        return True

    def _halve(self) -> None:
        halves = [
            [{name: values[1::2] for name, values in worker.merged().items()}]
            for worker in self.workers
        ]
        for worker, half in zip(self.workers, halves, strict=True):
            worker.pieces = half
        self.thin *= 2
