"""Where the runs of a fit keep their progress, and how often.

A resumed fit is the same program run again. Each of its runs jumps to its last record, if it has
one, and all between the runs is computed anew. So a record that is old or absent costs only time.
"""

import hashlib
import time
from collections.abc import Callable, Sequence
from typing import Any

from gamete.inference.resuming.encoding import Decoder, Encoder
from gamete.inference.resuming.store import Store

_SHORTEST_INTERVAL = 1.5  # seconds
_MOST_SHARE = 0.025  # of the time, for writing


class Checkpoint:
    """Of one fit, whose runs each depend on those before."""

    def __init__(self, store: Store, name: str = "") -> None:
        self.store, self._name = store, name
        self._runs: list[str] = []
        self._is_cut, self._due = False, 0.0

    def __reduce__(self) -> tuple[Any, ...]:
        """It stays with the process that owns --out: a cluster's workers get None."""
        return type(None), ()

    def part(self, name: str) -> "Checkpoint":
        return Checkpoint(self.store, f"{self._name}/{name}")

    def begin_run(self, plan: Sequence[Any], restore: Callable[[Any], None]) -> None:
        """`plan` tells it from any other run that might have come next."""
        earlier = self._runs[-1] if self._runs else self._name
        self._runs.append(hashlib.sha256(ascii([earlier, *plan]).encode()).hexdigest())
        with self.store.reading():
            if not self._is_cut and (record := self.store.read(self._runs[-1])) is not None:
                restore(record)
        self._due = self._due or time.monotonic() + _SHORTEST_INTERVAL

    def offer(self, capture: Callable[[], Any]) -> None:
        """Call often, whenever the run's state is whole."""
        if time.monotonic() >= self._due and not self._is_cut:
            self.store.flush()
            began = time.monotonic()
            self.store.write(self._runs[-1], capture)
            now = time.monotonic()
            self._due = now + max(_SHORTEST_INTERVAL, (now - began) / _MOST_SHARE)

    def cut(self, capture: Callable[[], Any] | None = None) -> None:
        """The fit stops short here. What follows is not what an unbroken one would do."""
        is_first, self._is_cut = not self._is_cut, True
        if capture and is_first:
            self.store.write(self._runs[-1], capture)
        self.store.keep()

    def recall(self) -> Any:
        """What `finish` was given, or None."""
        with self.store.reading():
            return Decoder()(self.store.read(self._name))

    def finish(self, outcome: Any) -> None:
        """Keep a whole fit's outcome in place of its runs."""
        store = self.store
        store.postpone(self._name, lambda: Encoder()(outcome))
        if store.is_needed or time.monotonic() >= store.opened_at + _SHORTEST_INTERVAL:
            store.flush()
        if store.holds(self._name):
            for run in self._runs:
                store.discard(run)
