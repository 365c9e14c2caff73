"""Runs on a real cluster equal local ones to the last bit, though a worker dies."""

import signal
import subprocess
import sys
from concurrent.futures import Future

import numpy as np
import pytest

import gamete
from gamete.family.scan import genome
from gamete.inference.cluster_client import Cluster
from gamete.inference.resuming.store import FOLDER
from tests.clusters import wait_until
from tests.qtl.fitting import simulate, with_columns

GAMETE = [sys.executable, "-c", "from gamete.cli.main import main; main()"]
SHORT = {"draws": 30, "warmup": 20, "chains": 2, "step": 10}


@pytest.fixture
def kill_at(scheduler, monkeypatch):
    """Kill a worker just after the task of this number is submitted."""
    submit, tasks, numbers = Cluster.submit, [], []

    def submit_and_kill(cluster, *task) -> Future:
        tasks.append(future := submit(cluster, *task))
        if len(tasks) in numbers:
            scheduler.kill_worker()
        return future

    monkeypatch.setattr(Cluster, "submit", submit_and_kill)
    yield numbers.append
    assert len(tasks) >= max(numbers)
    wait_until(lambda: not scheduler.tasks())


def cross_of(traits, **options):
    options = {"chromosomes": 3, "individuals": 80, "x_chromosome": True} | options
    return simulate(traits=traits, missing=0.05, **options)


def assert_same(function, data, scheduler, **options):
    local, spread = (function(data, scheduler=x, **options) for x in (None, scheduler.address))
    assert_equal(spread, local)
    return spread


def assert_equal(spread, local):
    assert spread.to_json() == local.to_json()
    assert list(spread.tables) == list(local.tables)
    for name, table in local.tables.items():
        assert table.equals(spread.tables[name])
    for name, (_, values) in local.draws.variables.items() if local.draws else ():
        np.testing.assert_array_equal(spread.draws.variables[name][1], values)


def test_traits_and_permutations(scheduler, kill_at):
    kill_at(20)
    options = {"method": "hk", "permutations": 50, "step": 10}
    assert_same(gamete.scan_genome, cross_of(30), scheduler, **options)


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("traits", "options"),
    [
        (1, {"permutations": 300}),
        (30, {"permutations": 10, "covar": "sex"}),
        (3000, {"method": "hk", "step": 2}),
        (2, {"trait": "rank", "permutations": 1500}),
        (2, {"trait": "binary", "permutations": 50}),
        (2, {"trait": "two-part", "permutations": 30}),
        (3, {"kinship": True, "permutations": 600}),
        (1, {"pairs": True, "permutations": 4, "step": 20}),
        (12, {"pairs": True, "method": "hk", "permutations": 10}),
    ],
)
def test_every_scan(scheduler, kill_at, traits, options):
    cross = cross_of(traits)
    table = cross.phenotypes
    if options.get("trait") == "binary":
        cross = with_columns(cross, **1.0 * (table > table.median()))
    elif options.get("trait") == "two-part":
        cross = with_columns(cross, **table.clip(lower=table.quantile(0.3), axis=1))
    elif traits < 100:
        table.iloc[:5, 0] = np.nan
    kill_at(8)
    assert_same(gamete.scan_genome, cross, scheduler, **{"step": 10} | options)


@pytest.mark.thorough
@pytest.mark.parametrize("options", [{}, {"kinship": True}, {"method": "bic"}])
def test_qtl_of_several_traits(scheduler, kill_at, options):
    kill_at(7)
    cross = with_columns(cross_of(8), flat=1.0)
    result = assert_same(gamete.map_qtl, cross, scheduler, **SHORT | options)
    assert len(result.traits) == 8 and list(result.summary["skipped"]) == ["flat"]


@pytest.mark.thorough
def test_qtl_of_one_trait_spreads_its_chains(scheduler, kill_at):
    kill_at(9)
    assert_same(gamete.map_qtl, cross_of(1), scheduler, **SHORT)


@pytest.mark.thorough
def test_a_killed_run_resumes_without_its_finished_traits(scheduler, tmp_path, monkeypatch):
    gamete.simulate_cross(chromosomes=2, individuals=60, traits=16, out=tmp_path / "data")
    cross, out = tmp_path / "data" / "cross.csv", tmp_path / "out"
    options = {"pheno": "all", "draws": 500, "chains": 2, "step": 10}
    flags = [f"--{name}={value}" for name, value in options.items()]
    command = [*GAMETE, "qtl", cross, *flags, "--out", out, "--scheduler", scheduler.address]
    with subprocess.Popen(command) as process:
        try:
            wait_until(lambda: len(list((out / FOLDER).glob("[0-9a-f]" * 32))) >= 3)
        finally:
            process.kill()
    submit, tasks = Cluster.submit, []
    monkeypatch.setattr(Cluster, "submit", lambda *task: tasks.append(task) or submit(*task))
    resumed = gamete.map_qtl(cross, out=out, resume=True, scheduler=scheduler.address, **options)
    assert 0 < len(tasks) <= 16 - 3
    assert_equal(resumed, gamete.map_qtl(cross, **options))
    assert not (out / FOLDER).exists()


@pytest.mark.thorough
def test_marker_blocks(scheduler, kill_at, monkeypatch):
    monkeypatch.setattr(genome, "_BLOCK_CALLS", 2000)
    data = gamete.simulate_families(families=30, markers=300, missing=0.1, heritability=0.5).data
    kill_at(10)
    assert_same(gamete.fit_family, data, scheduler, pheno="y", scan=True, within_family=True)


@pytest.mark.thorough
def test_ctrl_c_frees_the_workers(scheduler, tmp_path):
    gamete.simulate_cross(chromosomes=2, individuals=60, traits=8, out=tmp_path)
    options = ["--warmup", "100000000", "--scheduler", scheduler.address]
    scheduler.wait_for_workers()
    command = [*GAMETE, "qtl", tmp_path / "cross.csv", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            wait_until(lambda: scheduler.busy_seconds() > 3)
            process.send_signal(signal.SIGINT)
            assert "Traceback" not in process.communicate(timeout=30)[1]
        finally:
            process.kill()
    wait_until(lambda: not scheduler.tasks() and not scheduler.busy_seconds(), 30)
