"""A real Dask cluster for tests: a scheduler and worker processes, on 127.0.0.1 only."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

_SCHEDULER = """
import asyncio, sys
from distributed import Scheduler
async def main():
    async with Scheduler(host="127.0.0.1", port=0, dashboard=False, scheduler_file=sys.argv[1],
                         dashboard_address="127.0.0.1:0") as scheduler:
        await scheduler.finished()
asyncio.run(main())
"""
_WORKER = """
import asyncio, sys
from distributed import Worker
async def main():
    async with Worker(scheduler_file=sys.argv[1], host="127.0.0.1", nthreads=1, memory_limit=0,
                      dashboard=False, dashboard_address="127.0.0.1:0") as worker:
        await worker.finished()
asyncio.run(main())
"""


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.02)


class LoopbackCluster:
    """Pass `address` as `scheduler`. Workers have one thread, and can import `tests`."""

    def __init__(self, folder, workers):
        self._folder, self._file = folder, folder / "scheduler.json"
        self.workers, self._client = [], None
        self.process = self._start(_SCHEDULER)
        for _ in range(workers):
            self.add_worker()

    def __enter__(self):
        from distributed import Client

        try:
            wait_until(lambda: self._file.exists() and self._file.read_text().endswith("}"))
            self.address = json.loads(self._file.read_text())["address"]
            self._client = Client(self.address, set_as_default=False)
            self.wait_for_workers()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception):
        if self._client:
            self._client.close()
        for process in [*self.workers, self.process]:
            process.kill()
            process.wait()

    def _start(self, code):
        environment = os.environ | {
            "PYTHONPATH": str(Path(__file__).parents[1]),
            "DASK_TEMPORARY_DIRECTORY": str(self._folder),
            "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
        }
        with (self._folder / "log").open("a") as log:
            command = [sys.executable, "-c", code, self._file]
            return subprocess.Popen(command, env=environment, stdout=log, stderr=log)

    def add_worker(self, prelude=""):
        """`prelude` is Python that the worker runs first."""
        self.workers.append(self._start(prelude + _WORKER))

    def wait_for_workers(self):
        wait_until(lambda: len(self._client.nthreads()) == len(self.workers))

    def kill_worker(self, replace=True):
        """SIGKILL the oldest worker. Safe to call from another thread."""
        process = self.workers.pop(0)
        process.kill()
        process.wait()
        if replace:
            self.add_worker()

    def tasks(self):
        """The count of tasks that the scheduler knows."""
        return self._client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))

    def busy_seconds(self):
        """How long the oldest task that a worker is still running has run."""

        def longest(dask_worker):
            began = [task.start_time for task in dask_worker.state.executing if task.start_time]
            return max((time.time() - x for x in began), default=0)

        return max(self._client.run(longest).values())


@pytest.fixture(scope="session")
def scheduler(tmp_path_factory):
    """One cluster of two workers for all tests."""
    with LoopbackCluster(tmp_path_factory.mktemp("cluster"), workers=2) as cluster:
        yield cluster
