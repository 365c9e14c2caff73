"""A connection to a Dask scheduler. Only `cluster.connect` imports this.

A shared value is a task's result, so the scheduler can restore it, but no task depends on it:
Dask would crowd those onto the workers that hold it, and drop its copies between tasks. Instead a
worker that lacks a value says so, and is sent it to keep.
"""

import asyncio
import itertools
import logging
import pickle
import sys
import uuid
import weakref
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

import dask
import distributed

from gamete.inference.cluster import ClusterError
from gamete.inference.cluster_worker import RELEASE, Handle, dumps, forget, keep, perform, require

Value = TypeVar("Value")

_CONNECT_SECONDS = 5.0
_SILENT_SECONDS = 60.0  # after which a scheduler counts as lost
_POLL_SECONDS = 0.5


@contextmanager
def open_cluster(address: str) -> Iterator["Cluster"]:
    with ExitStack() as stack:
        # They would repeat our errors, with tracebacks.
        for logger in map(logging.getLogger, ("distributed", "distributed.client")):
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL + 1)
        large = {"distributed.admin.large-graph-warning-threshold": "1 TB"}
        stack.enter_context(dask.config.set(large))
        try:
            client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except Exception as error:
            raise ClusterError(
                f"No Dask scheduler answers at {address} ({error}). Start one with "
                "`dask scheduler`, and give the address that it prints."
            ) from None
        cluster = Cluster(client, address)
        stack.callback(cluster.close)
        cluster.start(cluster.greet).result()
        yield cluster


class _Call:
    """Unpickles as the function's value, so all that Dask ever runs is `pickle.loads`."""

    def __init__(self, function: Callable[..., Any], *args: Any) -> None:
        self.call = function, args

    def __reduce__(self) -> tuple[Any, ...]:
        return self.call


def _checked(function: Callable[..., Any], *args: Any) -> bytes:
    """A worker may join at any time, so every call first checks its release."""
    return pickle.dumps((_Call(require, RELEASE), _Call(function, *args)))


class Cluster:
    """The `Pool` of a cluster. Its coroutines run in the thread of Dask's client."""

    def __init__(self, client: Any, address: str) -> None:
        self.width = 1
        self._client, self._address = client, address
        self._loop = client.loop.asyncio_loop
        self._run, self._keys = uuid.uuid4().hex, itertools.count(1)
        self._shared: dict[int, Any] = {}
        self._running: set[asyncio.Task[Any]] = set()
        self._lost = False
        self.start(self._watch)

    def share(self, value: Any) -> Handle:
        handle = Handle(next(self._keys))
        pickled = _checked(keep, self._run, handle.key, dumps(value))
        try:
            self._shared[handle.key] = self._client.submit(bytes, pickled, key=self._name("share"))
        except Exception:
            raise self._loss() from None
        weakref.finalize(handle, self._shared.pop, handle.key, None)
        return handle

    def submit(self, function: Callable[..., Value], /, *args: Any) -> Future[Value]:
        handles: list[Handle] = []
        pickled = dumps(partial(function, *args), handles)
        return self.start(self._perform, pickled, handles)

    def start(self, job: Callable[..., Any], *args: Any) -> Future[Any]:
        if self._lost:
            raise self._loss()
        return asyncio.run_coroutine_threadsafe(self._guard(job, *args), self._loop)

    async def greet(self) -> None:
        """Wait for a worker, with a task that an adaptive cluster will start one for."""
        await self._call(_checked(int), key=self._name("greet"))
        await self._count_threads()
        answers = await self._client.run(pickle.loads, _checked(int), on_error="return")
        for worker, answer in answers.items():
            if isinstance(answer, Exception) and not isinstance(answer, OSError):  # not just gone
                raise self._unfit(f"The worker {worker}", answer)

    def close(self) -> None:
        with suppress(Exception):  # the cluster may be gone, and the results are already here
            asyncio.run_coroutine_threadsafe(self._leave(), self._loop).result(_CONNECT_SECONDS)
        with suppress(Exception):
            self._client.close(timeout=_CONNECT_SECONDS)

    async def _leave(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)
        self._shared.clear()
        if not self._lost:
            await self._client.run(pickle.loads, _checked(forget, self._run), on_error="ignore")

    async def _guard(self, job: Callable[..., Any], *args: Any) -> Any:
        if self._lost:
            raise self._loss()
        self._running.add(task := asyncio.create_task(job(*args)))
        try:
            return await task
        except asyncio.CancelledError:
            if self._lost:
                raise self._loss() from None
            raise
        finally:
            self._running.discard(task)

    async def _watch(self) -> None:
        """Follow the count of workers, and end all waiting if the scheduler is lost."""
        waiting = False
        with suppress(Exception):
            while self._client.status == "running":
                threads = await self._count_threads()
                if not threads and not waiting:
                    print(f"Waiting for workers to join {self._address}.", file=sys.stderr)
                waiting = not threads
                await asyncio.sleep(_POLL_SECONDS)
        self._lost = True
        for task in self._running:
            task.cancel()

    async def _count_threads(self) -> int:
        async with asyncio.timeout(_SILENT_SECONDS):
            threads = sum((await self._client.nthreads()).values())
        self.width = max(threads, 1)
        return threads

    async def _perform(self, pickled: bytes, handles: list[Handle]) -> Any:
        needed = {handle.key for handle in handles}
        while True:
            call = _checked(perform, self._run, needed, set(self._shared), pickled)
            outcome, detail = await self._call(call, key=self._name("task"))
            if outcome == "done":
                return pickle.loads(detail)
            if outcome == "failed":
                raise pickle.loads(detail)
            worker, keys = detail
            there = {"workers": [worker], "allow_other_workers": True, "priority": 1}
            for key in keys:  # under one name, so that tasks which lack it at once send it once
                name = f"gamete-keep-{uuid.uuid5(uuid.UUID(self._run), f'{key} {worker}').hex}"
                await self._call(self._shared[key], key=name, **there)

    async def _call(self, pickled: Any, **options: Any) -> Any:
        try:
            future = self._client.submit(pickle.loads, pickled, **options)
        except Exception:
            raise self._loss() from None
        try:
            return (await future)[1]
        except distributed.KilledWorker:
            raise ClusterError(
                f"One task was on several workers of {self._address} when they died. They may be "
                "short of memory or of time: see their logs."
            ) from None
        except Exception as error:
            if future.status == "error":
                raise self._unfit(f"A worker of {self._address}", error) from None
            raise self._loss() from None
        finally:
            future.release()

    def _name(self, kind: str) -> str:
        return f"gamete-{kind}-{uuid.uuid4().hex}"

    def _loss(self) -> ClusterError:
        return ClusterError(
            f"The scheduler at {self._address} was lost, or cancelled the work. Start it again and "
            "repeat the command; a sampler with --out goes on with --resume."
        )

    def _unfit(self, worker: str, error: BaseException) -> ClusterError:
        return ClusterError(
            f"{worker} cannot run this job: {error}. Every worker needs {RELEASE}, and any "
            "module that your own model imports."
        )
