"""A run's chains, advanced together a little at a time: on threads, or on a cluster."""

import threading
import time
from contextlib import AbstractContextManager, nullcontext
from pickle import PicklingError
from typing import Any

import numpy as np

from gamete.inference.chains import Chain, RunSettings, Samples, Start
from gamete.inference.cluster import ClusterError, Pool
from gamete.inference.resuming.encoding import UnsavableError
from gamete.inference.resuming.records import pack, unpack
from gamete.inference.resuming.state import SHARED, Inventory

_SLICE_SECONDS = 0.1
_STRETCH_SECONDS = 2.0
_MOST_TRAVEL = 0.1  # the share of a cluster's time that packing and unpacking states may take


class Member:
    """One chain, advanced a slice of time at a time."""

    def __init__(self, chain: Chain) -> None:
        self.chain = chain
        self.sweeps = 0  # in this phase: warm-up, then sampling
        self.pace = 16  # sweeps in a slice
        self.pieces: list[Samples] = []
        self.is_whole = True  # but not in a slice, or after Ctrl-C in one

    def advance(self, target: int, thin: int | None) -> None:
        """Move toward `target` sweeps, keeping every `thin`-th, or none in warm-up."""
        sweeps = min(self.pace, target - self.sweeps)
        if sweeps <= 0:
            return
        began, self.is_whole = time.perf_counter(), False
        if thin is None or sweeps < thin - self.sweeps % thin:
            self.chain.sample(1, sweeps)
        else:
            draws, spacing = (sweeps // thin, thin)
            if self.sweeps % thin:
                draws, spacing = 1, thin - self.sweeps % thin
            self.pieces.append(self.chain.sample(draws, spacing))
            sweeps = draws * spacing
        self.sweeps += sweeps
        self.is_whole = True
        affordable = sweeps * _SLICE_SECONDS / max(time.perf_counter() - began, 1e-6)
        self.pace = max(1, min(int(affordable), 8 * self.pace))

    def merged(self) -> list[Samples]:
        """Its pieces as one, if there are any."""
        if len(self.pieces) > 1:
            names = self.pieces[0]
            self.pieces = [{name: np.concatenate([p[name] for p in self.pieces]) for name in names}]
        return self.pieces


class Team:
    """On threads."""

    def __init__(self, start: Start, settings: RunSettings, pool: Pool) -> None:
        self.pool, self.members = pool, _build(start, settings.seed, settings.chains)
        if settings.checkpoint or settings.scheduler:
            self.inventory = Inventory([member.chain for member in self.members])
        self.members[0].chain.sample(0, 1)  # compile before the clock starts

    def advance(self, target: int, thin: int | None, seconds_left: float) -> None:
        for future in [self.pool.submit(member.advance, target, thin) for member in self.members]:
            future.result()

    def capture(self) -> dict[str, Any]:
        members = [
            {"sweeps": x.sweeps, "pieces": x.merged(), "state": self.inventory.capture(number)}
            for number, x in enumerate(self.members)
        ]
        return {"members": members, "shared": self.inventory.capture(SHARED)}

    def restore(self, record: dict[str, Any]) -> None:
        self.inventory.restore(record["shared"])
        for member, own in zip(self.members, record["members"], strict=True):
            self.inventory.restore(own["state"])
            member.sweeps, member.pieces = own["sweeps"], own["pieces"]


class ClusterTeam(Team):
    """The chains here stay the true ones. A task takes a state and returns the next."""

    def __init__(self, start: Start, settings: RunSettings, pool: Pool) -> None:
        try:  # first, as `start` may count its calls
            self._copies = pool.share(_Copies(start, settings))
        except ClusterError:
            raise
        except (TypeError, ValueError, PicklingError) as error:
            raise ClusterError(
                f"The model cannot be sent to a cluster ({error}). Let its functions use only "
                "arrays and plain values, or leave out the scheduler."
            ) from None
        super().__init__(start, settings, pool)
        self._seconds = _STRETCH_SECONDS

    def advance(self, target: int, thin: int | None, seconds_left: float) -> None:
        aim, began = (target, thin, min(self._seconds, seconds_left)), time.thread_time()
        futures = {
            member: self.pool.submit(
                _Copies.advance, self._copies, _report(self.inventory, number, member), *aim
            )
            for number, member in enumerate(self.members)
            if member.sweeps < target
        }
        for member, future in futures.items():
            report, pieces = future.result()
            member.is_whole = False
            _take_over(self.inventory, unpack(report), member)
            member.pieces += pieces
            member.is_whole = True
        self._seconds = max(_STRETCH_SECONDS, (time.thread_time() - began) / _MOST_TRAVEL)


class _Copies:
    """A worker's own chains, built by its first task and kept for the others."""

    def __init__(self, start: Start, settings: RunSettings) -> None:
        self._plan, self._takes_turns = (start, settings.seed, settings.chains), settings.jobs == 1
        self._members: list[Member] = []

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._lock = threading.Lock()

    def advance(
        self, report: bytes, target: int, thin: int | None, seconds: float
    ) -> tuple[bytes, list[Samples]]:
        with self._lock:
            if not self._members:
                self._members = _build(*self._plan)
                self._inventory = Inventory([member.chain for member in self._members])
        turn: AbstractContextManager[Any] = self._lock if self._takes_turns else nullcontext()
        with turn:
            member = self._members[number := (record := unpack(report))["number"]]
            _take_over(self._inventory, record, member)
            member.pieces, deadline = [], time.monotonic() + seconds
            member.advance(target, thin)
            while member.sweeps < target and time.monotonic() < deadline:
                member.advance(target, thin)
            return _report(self._inventory, number, member), member.merged()


def _build(start: Start, seed: int, chains: int) -> list[Member]:
    return [Member(start(rng)) for rng in np.random.default_rng(seed).spawn(chains)]


def _report(inventory: Inventory, number: int, member: Member) -> bytes:
    try:
        if inventory.capture(SHARED):
            raise UnsavableError("something that all chains share and change")
        state = inventory.capture(number)
    except UnsavableError as error:
        raise ClusterError(
            f"The model's functions keep {error}, which cannot travel between machines. "
            "Let them depend on their arguments alone, or leave out the scheduler."
        ) from None
    return pack({"number": number, "sweeps": member.sweeps, "pace": member.pace, "state": state})


def _take_over(inventory: Inventory, record: dict[str, Any], member: Member) -> None:
    inventory.restore(record["state"])
    member.sweeps, member.pace = record["sweeps"], record["pace"]
