"""One seed and one time limit for the several runs of a fit: pilots, the main run and evidence."""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from gamete.inference.chains import (
    Description,
    Run,
    RunSettings,
    Samples,
    Start,
    run_and_describe,
    run_chains,
)


class Budget:
    def __init__(self, settings: RunSettings) -> None:
        self.settings = settings
        self.rng = np.random.default_rng(settings.seed)
        self._deadline = math.inf

    @property
    def spent(self) -> bool:
        return time.monotonic() >= self._deadline

    def converge(
        self, start: Start, describe: Callable[[Samples], Description], **changes: Any
    ) -> tuple[Run, Description]:
        return run_and_describe(start, describe, self._next(changes))

    def run(self, start: Start, label: str, **changes: Any) -> Samples:
        """A run of fixed length on the side. Its draws are not worth keeping after Ctrl-C."""
        if "chains" in changes:  # a pilot: too short to send away, and its chain may go on later
            changes["scheduler"] = None
        run = run_chains(start, lambda _: 0.0, self._next({"thin": 1} | changes), label)
        if run.stop == "interrupted":
            raise KeyboardInterrupt
        return run.samples

    def _next(self, changes: dict[str, Any]) -> RunSettings:
        now = time.monotonic()
        self._deadline = min(self._deadline, now + self.settings.max_time)
        seed = int(self.rng.integers(2**63))
        return replace(self.settings, seed=seed, max_time=max(self._deadline - now, 0), **changes)
