"""The course of a run: warm-up, then draws until they suffice, time is up, or Ctrl-C."""

import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from gamete.inference.chains import Run, RunSettings, Samples, Start, Stop, count_jobs
from gamete.inference.cluster import open_pool
from gamete.inference.progress import StatusLine
from gamete.inference.teams import ClusterTeam, Team

_ADAPTATIONS = 10
_FIRST_DRAWS = 500
_KEPT_DRAWS = 40_000  # over all chains; a longer run thins more instead
_FEWEST_DRAWS = 10  # what a run that is out of time still collects, so that it has a result


def run(
    start: Start, shortfall: Callable[[Samples], float], settings: RunSettings, label: str
) -> Run:
    threads, runner = min(count_jobs(settings.jobs), settings.chains), None
    try:
        with open_pool(threads, settings.scheduler) as pool, StatusLine(label) as status:
            team = (Team if settings.scheduler is None else ClusterTeam)(start, settings, pool)
            runner = _Runner(team, settings, status, label)
            stop = runner.run(shortfall)
    except KeyboardInterrupt:
        if settings.checkpoint:
            settings.checkpoint.cut(runner.capture if runner and runner.is_whole else None)
        if runner is None or not runner.kept:
            raise
        stop = "interrupted"
    assert runner is not None
    return Run(runner.samples(), runner.thin, stop)


class _Runner:
    def __init__(self, team: Team, settings: RunSettings, status: StatusLine, label: str) -> None:
        self.team, self.members, self.settings, self.status = team, team.members, settings, status
        self.adaptations, self.thin = 0, settings.thin
        self.draws = settings.draws or max(settings.fewest_draws, _FIRST_DRAWS)  # aimed at
        self.is_turning = False  # from one aim to the next, when the state is of neither
        if settings.checkpoint:
            plan = label, settings.seed, settings.chains, settings.warmup, self.draws, self.thin
            settings.checkpoint.begin_run(plan, self._restore)
        self.deadline = time.monotonic() + settings.max_time

    @property
    def kept(self) -> int:
        return min(sum(len(next(iter(p.values()))) for p in x.pieces) for x in self.members)

    @property
    def is_whole(self) -> bool:
        return not self.is_turning and all(member.is_whole for member in self.members)

    def samples(self) -> Samples:
        kept, chains = self.kept, [member.merged()[0] for member in self.members]
        return {name: np.stack([chain[name][:kept] for chain in chains]) for name in chains[0]}

    def capture(self) -> dict[str, Any]:
        return self.team.capture() | {"course": [self.adaptations, self.draws, self.thin]}

    def _restore(self, record: dict[str, Any]) -> None:
        self.team.restore(record)
        self.adaptations, self.draws, self.thin = record["course"]

    def run(self, shortfall: Callable[[Samples], float]) -> Stop:
        self._warm_up()
        while self._reach(self.draws * self.thin, self.thin):
            if self.settings.draws is not None:
                return "draws"
            growth = shortfall(self.samples())
            if growth <= 1:
                return "converged"
            self._grow(min(max(1.1 * growth, 1.3), 3))
        if self.kept < (fewest := min(self.draws, _FEWEST_DRAWS)):
            self.deadline, self.thin = math.inf, 1
            for member in self.members:
                member.sweeps, member.pieces = 0, []
            self._reach(fewest, 1)
        return "time"

    def _warm_up(self) -> None:
        for window in range(self.adaptations + 1, _ADAPTATIONS + 1):
            self._reach(self.settings.warmup * window // _ADAPTATIONS, None)
            self.is_turning = True
            for member in self.members:
                member.chain.adapt(window / _ADAPTATIONS)
                member.sweeps *= window < _ADAPTATIONS
            self.adaptations, self.is_turning = window, False

    def _reach(self, target: int, thin: int | None) -> bool:
        """Bring every chain to `target` sweeps. False if time ran out first."""
        checkpoint = self.settings.checkpoint
        while (done := min(member.sweeps for member in self.members)) < target:
            if (seconds_left := self.deadline - time.monotonic()) <= 0:
                if checkpoint:
                    checkpoint.cut(self.capture)
                return False
            self.status.show(f"{done:,} of {target:,} sweeps" if thin else "warming up")
            self.team.advance(target, thin, seconds_left)
            if checkpoint:
                checkpoint.offer(self.capture)
        return True

    def _grow(self, factor: float) -> None:
        self.is_turning = True
        self.draws = 2 * math.ceil(self.draws * factor / 2)
        while self.draws > max(_KEPT_DRAWS // len(self.members), 4 * _FIRST_DRAWS):
            halves = [
                [{name: values[1::2] for name, values in member.merged()[0].items()}]
                for member in self.members
            ]
            for member, half in zip(self.members, halves, strict=True):
                member.pieces = half
            self.draws, self.thin = math.ceil(self.draws / 2), 2 * self.thin
        self.is_turning = False
