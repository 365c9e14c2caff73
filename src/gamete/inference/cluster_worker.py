"""The side of a cluster's tasks that runs in its workers.

Tasks and results travel as our own pickles. Dask's would deliver arrays read-only or unaligned,
which recompiles kernels, and would need gamete on the scheduler too.
"""

import functools
import io
import pickle
import sys
import threading
import time
import traceback
from collections.abc import Callable
from typing import Any

from threadpoolctl import threadpool_limits

from gamete.core.version import __version__
from gamete.inference.progress import work_until

RELEASE = f"gamete {__version__} on Python {sys.version_info.major}.{sys.version_info.minor}"

_IDLE_SECONDS = 900.0


class _Store:
    """One run's shared values. It empties itself when idle, as a killed run cannot ask for that."""

    def __init__(self, run: str) -> None:
        self.values: dict[int, Any] = {}
        self.used, self.tasks = time.monotonic(), set[int]()  # the latter by thread
        self.closed = threading.Event()
        threading.Thread(target=self._expire, args=(run,), daemon=True).start()

    def _expire(self, run: str) -> None:
        while not self.closed.wait(_IDLE_SECONDS):
            if not self.tasks and time.monotonic() - self.used > _IDLE_SECONDS:
                forget(run)


_stores: dict[str, _Store] = {}
_lock = threading.Lock()


def _store(run: str) -> _Store:
    with _lock:
        if run not in _stores:
            _stores[run] = _Store(run)
        _stores[run].used = time.monotonic()
        return _stores[run]


def forget(run: str) -> None:
    """Drop its values, and interrupt its tasks."""
    if store := _stores.pop(run, None):
        store.closed.set()


def require(release: str) -> None:
    if release != RELEASE:
        raise ImportError(f"it has {RELEASE}")


def keep(run: str, key: int, pickled: bytes) -> None:
    _store(run).values.setdefault(key, pickle.loads(pickled))


def perform(run: str, needed: set[int], live: set[int], pickled: bytes) -> tuple[str, Any]:
    """One of ("done", value) and ("failed", exception), pickled, or ("lacks", (worker, keys))."""
    import cloudpickle
    from distributed import get_worker

    store = _store(run)
    held = store.values.copy()
    for key in held.keys() - live:
        if key < max(live, default=0):  # a later one was shared after this task was sent
            store.values.pop(key, None)
    if lacking := needed - held.keys():
        return "lacks", (get_worker().address, sorted(lacking))
    unpickler = _Unpickler(io.BytesIO(pickled))
    unpickler.shared = held
    task: Callable[[], Any] = unpickler.load()
    _limit_blas(len(sys.modules))
    work_until(store.closed)
    store.tasks.add(threading.get_ident())
    try:
        return "done", dumps(task())
    except KeyboardInterrupt:  # the run has left; Dask would end the worker
        return "failed", pickle.dumps(InterruptedError("The task was cancelled."))
    except Exception as error:
        error.add_note(f"On the worker {get_worker().address}:\n{traceback.format_exc()}")
        try:
            pickle.loads(failure := cloudpickle.dumps(error))
        except Exception:
            failure = pickle.dumps(RuntimeError(traceback.format_exc()))
        return "failed", failure
    finally:
        store.used = time.monotonic()
        store.tasks.discard(threading.get_ident())
        work_until(None)


@functools.lru_cache(maxsize=1)
def _limit_blas(modules: int) -> None:
    """Again after any import, which may bring a library. Never undone: other tasks are running."""
    threadpool_limits(1)


class _Unpickler(pickle.Unpickler):
    shared: dict[int, Any]

    def persistent_load(self, key: int) -> Any:
        return self.shared[key]


class Handle:
    """Stands for a shared value in a task's arguments, at any depth."""

    def __init__(self, key: int) -> None:
        self.key = key


def dumps(value: Any, handles: list[Handle] | None = None) -> bytes:
    """Pickle a value, closures included. The handles in it are added to `handles`."""
    stream = io.BytesIO()
    pickler = _pickler()(stream, protocol=5)
    pickler.handles = handles
    pickler.dump(value)
    return stream.getvalue()


@functools.cache
def _pickler() -> Any:
    import cloudpickle
    from numba.core.dispatcher import Dispatcher

    class Pickler(cloudpickle.Pickler):
        handles: list[Handle] | None

        def persistent_id(self, value: Any) -> int | None:
            if not isinstance(value, Handle):
                return None
            if self.handles is None:
                raise TypeError("A handle can only be an argument of a task.")
            self.handles.append(value)
            return value.key

        def reducer_override(self, value: Any) -> Any:
            # By name, since a copy of a kernel would compile anew, without the disk cache.
            if isinstance(value, Dispatcher) and value.__module__.startswith("gamete."):
                name = value.py_func.__qualname__
                if getattr(sys.modules[value.__module__], name, None) is value:
                    return name
            return super().reducer_override(value)

    return Pickler
