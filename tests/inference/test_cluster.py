import os
import socket
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from threadpoolctl import threadpool_info

from gamete.core.errors import InputError
from gamete.inference.cluster import connect, in_order, open_pool
from tests.clusters import LoopbackCluster, wait_until


def test_threads_keep_the_order_and_read_only_a_little_ahead():
    read = []
    tasks = ((read.append(number) or number, 2) for number in range(50))
    with open_pool(2) as pool:
        for number, square in enumerate(in_order(pool, pow, tasks)):
            assert square == number**2
            assert len(read) <= number + 5


@pytest.mark.parametrize("address", ["", "8786", "localhost", "127.0.0.1:99999", "ftp://a:1"])
def test_a_malformed_address_is_refused(address):
    with pytest.raises(InputError, match="--scheduler cannot be"), connect(address):
        pass


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"gamete\[cluster\]"), connect("127.0.0.1:1"):
        pass


@pytest.mark.thorough
def test_an_unreachable_address_is_refused():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(InputError, match="No Dask scheduler answers"), connect(address):
            pass


@pytest.mark.thorough
def test_shared_values_arrive_once_and_outlive_every_worker(scheduler, tmp_path):
    log = tmp_path / "arrivals"

    def arrive(values):
        with Path(log).open("a") as file:
            print(os.getpid(), file=file)
        return values

    class Counted:
        def __reduce__(self):
            return arrive, (np.arange(5.0),)

    def look(values, number):
        time.sleep(0.1)
        assert values.flags.writeable
        assert all(library["num_threads"] == 1 for library in threadpool_info())
        return values.sum() + number

    def refuse():
        raise InputError("Mend this.")

    scheduler.wait_for_workers()
    with connect(scheduler.address) as cluster:
        handle = cluster.share(Counted())
        for number, total in enumerate(in_order(cluster, look, ((handle, n) for n in range(60)))):
            assert total == 10 + number
            if number == 30:
                scheduler.kill_worker()
                scheduler.kill_worker()
        with pytest.raises(InputError, match="Mend this") as caught:
            cluster.submit(refuse).result()
        assert str(caught.value) == "Mend this."
        unfinished = [cluster.submit(time.sleep, 0.2) for _ in range(100)]
    arrivals = log.read_text().split()
    assert 3 <= len(arrivals) == len(set(arrivals))
    assert unfinished[-1].cancelled()
    wait_until(lambda: not scheduler.tasks())


@pytest.mark.thorough
def test_waiting_for_workers_unfit_workers_and_a_lost_scheduler(tmp_path, capfd):
    unfit = {
        "No module named 'gamete": "import sys; sys.modules['gamete'] = None",
        "it has gamete 0.0.0": "import gamete.core.version as v; v.__version__ = '0.0.0'",
    }
    with LoopbackCluster(tmp_path, workers=0) as loopback:
        for message, prelude in unfit.items():
            loopback.add_worker(prelude)
            with pytest.raises(InputError, match=message), connect(loopback.address):
                pass
            assert "Waiting for workers" in capfd.readouterr().err
            loopback.kill_worker(replace=False)
            loopback.wait_for_workers()
        loopback.add_worker()
        with connect(loopback.address) as cluster:
            loopback.kill_worker(replace=False)
            loopback.add_worker(prelude)
            with pytest.raises(InputError, match=message):
                cluster.submit(int).result()
            loopback.kill_worker()
            assert cluster.submit(int).result() == 0
            future = cluster.submit(time.sleep, 600)
            loopback.process.kill()
            with pytest.raises(InputError, match="was lost"):
                future.result(30)
            with pytest.raises(InputError, match="was lost"):
                cluster.submit(int, cluster.share(1)).result(30)
