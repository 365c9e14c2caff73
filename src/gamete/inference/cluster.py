"""Where tasks run: on threads here, or on a Dask cluster, behind one interface."""

import re
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, Protocol, TypeVar

from gamete.core.errors import InputError
from gamete.core.threads import one_blas_thread
from gamete.inference.progress import work_until

Value = TypeVar("Value")

_ADDRESS = re.compile(r"(?:(?:tcp|tls)://)?(?:[\w.-]+|\[[\da-fA-F:]+\]):(\d{1,5})")


class ClusterError(InputError):
    """The cluster's fault, and so never a reason to skip one trait."""


class Pool(Protocol):
    """Tasks have one BLAS thread, which keeps every sum in one order wherever they run.

    A task may run twice, if its worker dies, and must not wait for another.
    """

    @property
    def width(self) -> int:
        """How many tasks can run at once just now."""

    def share(self, value: Any) -> Any:
        """A handle that arrives in tasks as `value`, which is sent once to each worker."""

    def submit(self, function: Callable[..., Value], /, *args: Any) -> Future[Value]: ...


class Memo:
    """To share among tasks: what they all need and had better build than be sent."""

    def __init__(self) -> None:
        self._built: dict[Callable[..., Any], Any] = {}
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Memo, ()

    def get(self, build: Callable[..., Value], *args: Any) -> Value:
        """`build(*args)`, once on each worker. The tasks must all give the same `args`."""
        with self._lock:
            if build not in self._built:
                self._built[build] = build(*args)
            return self._built[build]


class _Threads(ThreadPoolExecutor):
    def __init__(self, width: int) -> None:
        self.width, self.cancelled = width, threading.Event()
        super().__init__(width, initializer=work_until, initargs=(self.cancelled,))

    def share(self, value: Any) -> Any:
        return value


@contextmanager
def open_pool(threads: int, scheduler: str | None = None) -> Iterator[Pool]:
    """The cluster at `scheduler`, or else threads. BLAS has one thread here too."""
    with one_blas_thread():
        if scheduler is not None:
            with connect(scheduler) as cluster:
                yield cluster
            return
        pool = _Threads(threads)
        try:
            yield pool
        finally:
            pool.cancelled.set()
            pool.shutdown(cancel_futures=True)


@contextmanager
def connect(address: str) -> Iterator[Pool]:
    """Wait until the cluster has a worker. On leaving, whatever is unfinished is cancelled."""
    match = _ADDRESS.fullmatch(address := str(address).strip())
    if not match or not 0 < int(match[1]) < 2**16:
        raise ClusterError(
            f"--scheduler cannot be {address!r}. Give the address that `dask scheduler` prints, "
            "such as tcp://127.0.0.1:8786."
        )
    try:
        import distributed  # noqa: F401
    except ImportError:
        raise ClusterError(
            '--scheduler needs Dask. Install it with: pip install "gamete[cluster]"'
        ) from None
    from gamete.inference.cluster_client import open_cluster

    with open_cluster(address) as cluster:
        yield cluster


def in_order(
    pool: Pool, function: Callable[..., Value], tasks: Iterable[tuple[Any, ...]], ahead: int = 2
) -> Iterator[Value]:
    """`function` of each tuple of arguments, taking only `ahead` for each thread in advance."""
    waiting: deque[Future[Value]] = deque()
    try:
        for arguments in tasks:
            waiting.append(pool.submit(function, *arguments))
            if len(waiting) > ahead * pool.width:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        for future in waiting:
            future.cancel()
