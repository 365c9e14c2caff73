"""Advancing a run's chains together: warm-up, then draws until they suffice or time is up."""

import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from threadpoolctl import threadpool_limits

from gamete.inference.chains import Chain, Run, RunSettings, Samples, Start, Stop, count_jobs
from gamete.inference.progress import StatusLine

_SLICE_SECONDS = 0.1
_ADAPTATIONS = 10
_FIRST_DRAWS = 500
_KEPT_DRAWS = 40_000  # over all chains; a longer run thins more instead
_FEWEST_DRAWS = 10  # what a run that is out of time still collects, so that it has a result


def run(
    start: Start, shortfall: Callable[[Samples], float], settings: RunSettings, label: str
) -> Run:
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
