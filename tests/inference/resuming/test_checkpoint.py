import _thread
import errno
import json
import math
import signal
import subprocess
import sys
import threading
from functools import partial

import numpy as np
import pytest

import gamete
from gamete import InputError
from gamete.cli.main import run
from gamete.inference import runner, teams
from gamete.inference.chains import run_chains
from gamete.inference.options import open_checkpoint, read_sampling, resumable
from gamete.inference.resuming import checkpoint, identity, records, store
from gamete.inference.resuming.store import FOLDER
from gamete.qtl.spreading import Plan
from tests.clusters import LoopbackCluster, wait_until
from tests.inference.resuming.fits import (
    SHORT,
    Killed,
    assert_same,
    cross,
    killed_after,
    normal,
    with_kills,
)
from tests.inference.test_chains import Counter


@resumable
def walk(*, sweeps=900, start=Counter, out=None, **sampling):
    """Two runs, the second of which depends on the first."""
    settings = read_sampling(sampling, chains=2, warmup=50)
    open_checkpoint(settings, [])
    first = run_chains(start, lambda drawn: sweeps / drawn["sweep"].max(), settings)

    def go_on(rng):
        (chain := start(rng)).walk = first.samples["walk"][0, -1]
        return chain

    second = run_chains(go_on, lambda _: 0, settings)
    return first.samples["walk"].tolist(), first.thin, second.samples["walk"].tolist()


def break_off(fit, out, slices=12, **options):
    with pytest.raises(Killed), killed_after(slices):
        fit(out=out, **options)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("slices", [1, 3])
def test_growing_and_halving_go_on_as_they_would(slices, tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "_KEPT_DRAWS", 400)
    monkeypatch.setattr(runner, "_FIRST_DRAWS", 50)
    fit = partial(walk, sweeps=1500, thin=3)
    result, _ = with_kills(fit, tmp_path, slices, pace=101)
    assert result == fit() and result[1] > 3


def test_a_short_run_writes_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint, "_SHORTEST_INTERVAL", math.inf)
    monkeypatch.setattr(store, "write_record", pytest.fail)
    assert walk(out=tmp_path / "new", resume=True) == walk() and not list(tmp_path.iterdir())


@pytest.mark.parametrize("slices", [3, 15, 45])
def test_running_out_of_time_keeps_the_true_state(slices, tmp_path):
    break_off(walk, tmp_path, slices)
    assert walk(out=tmp_path, resume=True, max_time=0) != walk()
    assert (tmp_path / FOLDER).exists()
    assert walk(out=tmp_path, resume=True, jobs=1) == walk() and not (tmp_path / FOLDER).exists()


def test_ctrl_c_keeps_a_checkpoint(tmp_path, monkeypatch):
    advance = teams.Team.advance

    def interrupt(team, *aim):
        advance(team, *aim)
        if team.members[0].pieces:
            monkeypatch.undo()
            _thread.interrupt_main()

    monkeypatch.setattr(teams.Team, "advance", interrupt)
    assert walk(out=tmp_path) != walk()
    assert len(contents(tmp_path / FOLDER)) == 2 and walk(out=tmp_path, resume=True) == walk()


def test_ctrl_c_inside_tuning_leaves_the_earlier_checkpoint(tmp_path, monkeypatch):
    def interrupt(chain, progress):
        chain.walk += 1
        raise KeyboardInterrupt

    break_off(walk, tmp_path, 3)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Counter, "adapt", interrupt)
        walk(out=tmp_path, resume=True)
    assert walk(out=tmp_path, resume=True) == walk()


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"seed": 2}, "--seed .it was 1865, and is now 2"),
        ({"sweeps": 5, "draws": 9}, "--sweeps.*--draws"),
    ],
)
def test_other_options_are_refused_by_name(change, named, tmp_path):
    break_off(walk, tmp_path)
    before = contents(tmp_path / FOLDER)
    with pytest.raises(InputError, match=named):
        walk(out=tmp_path, resume=True, **change)
    assert contents(tmp_path / FOLDER) == before


def test_another_version_is_refused(tmp_path, monkeypatch):
    break_off(walk, tmp_path)
    monkeypatch.setattr(identity, "__version__", "99")
    with pytest.raises(InputError, match=r"version of gamete .* now 99"):
        walk(out=tmp_path, resume=True)


def test_data_may_move_but_not_change(tmp_path):
    first, second, out = tmp_path / "a.csv", tmp_path / "b.csv", tmp_path / "out"
    fit = partial(gamete.find_changepoints, sampler="rj", **SHORT)
    first.write_text("time\n" + "\n".join(str(x**1.5) for x in range(30)))
    second.write_text(first.read_text())
    break_off(partial(fit, first), out, 3)
    break_off(partial(fit, str(second)), out, 3, resume=True)
    first.write_text(first.read_text() + "\n77")
    with pytest.raises(InputError, match=r"differs in the data in a\.csv\."):
        fit(first, out=out, resume=True)


def test_a_models_data_and_steps_may_not_change(tmp_path, monkeypatch):
    break_off(partial(gamete.sample, normal()), tmp_path, 1)
    with pytest.raises(InputError, match="differs in --model"):
        gamete.sample(normal(steps=[gamete.Slice()]), out=tmp_path, resume=True)
    monkeypatch.setattr("tests.inference.resuming.fits.Y", np.ones(5))
    with pytest.raises(InputError, match="differs in the data in of 1"):
        gamete.sample(normal(), out=tmp_path, resume=True)


def test_an_object_that_many_refer_to_is_read_once():
    tangle = [np.ones(1)]
    for _ in range(60):
        tangle = [tangle, tangle]
    assert identity.identify("fit", {"data": {"x": tangle}}, [])["--data"].startswith("sha256")


def test_damage_is_one_error_and_a_draft_is_none(tmp_path):
    break_off(walk, tmp_path)
    for name, content in contents(tmp_path / FOLDER).items():
        (tmp_path / FOLDER / name).write_bytes(content[:-40])
        with pytest.raises(InputError, match=r"is damaged .* Delete that folder"):
            walk(out=tmp_path, resume=True)
        (tmp_path / FOLDER / name).write_bytes(content)
    (tmp_path / FOLDER / f"about.1{records.DRAFT}").write_text("{")
    assert walk(out=tmp_path, resume=True) == walk()


def test_a_checkpoint_that_outlasts_the_run_is_announced_once(tmp_path, capsys):
    walk(out=tmp_path, max_time=0)
    assert capsys.readouterr().err.count(f"{FOLDER} is kept for --resume") == 1


def test_a_full_disk_costs_neither_the_run_nor_the_earlier_checkpoint(tmp_path, capsys):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    break_off(walk, tmp_path)
    before = contents(tmp_path / FOLDER)
    with pytest.raises(Killed), killed_after(5), pytest.MonkeyPatch.context() as patch:
        patch.setattr(records.os, "fsync", full)
        walk(out=tmp_path, resume=True)
    assert contents(tmp_path / FOLDER) == before
    assert capsys.readouterr().err.count("no space left on device") == 1


def test_starting_afresh_replaces_minutes_of_work_but_not_hours(tmp_path, monkeypatch):
    break_off(walk, tmp_path)
    with monkeypatch.context() as patch, pytest.raises(InputError, match="Add --resume"):
        patch.setattr(store, "_PRECIOUS_SECONDS", 0)
        walk(out=tmp_path)
    break_off(walk, tmp_path, seed=2)
    assert len(contents(tmp_path / FOLDER)) == 2
    assert walk(out=tmp_path, resume=True, seed=2) == walk(seed=2)


def test_resume_needs_out(capsys):
    assert run(["qtl", "--example", "--resume"]) == 2 and "--out" in capsys.readouterr().err


def test_a_finished_trait_is_one_record_and_is_not_fitted_again(tmp_path, monkeypatch):
    fitted, fit = [], Plan.fit

    def count(plan, response, settings):
        fitted.append(response.trait.name)
        if len(fitted) == 3:
            wait_until(lambda: len(list((tmp_path / FOLDER).iterdir())) == 3)
            raise KeyboardInterrupt
        return fit(plan, response, settings)

    monkeypatch.setattr(Plan, "fit", count)
    mapping = partial(gamete.map_qtl, cross(3), out=tmp_path, jobs=1, **SHORT)
    with killed_after(math.inf):
        assert len(mapping().traits) == 2
        assert len(mapping(resume=True).traits) == 3
    assert len(fitted) == 4 and fitted[2] == fitted[3]


@pytest.mark.thorough
def test_a_model_that_cannot_travel_is_refused(scheduler):
    lock = threading.Lock()
    with pytest.raises(InputError, match="cannot be sent"):
        walk(start=lambda rng: lock and Counter(rng), scheduler=scheduler.address)


@pytest.mark.thorough
def test_state_that_chains_share_is_refused_on_a_cluster(scheduler):
    seen = []

    def count(rng):
        (chain := Counter(rng)).adapt = lambda progress: seen.append(progress)
        chain.note = note
        return chain

    def note():
        return seen

    with pytest.raises(InputError, match="all chains share"):
        walk(start=count, scheduler=scheduler.address)


@pytest.mark.thorough
def test_the_command_goes_on_after_sigkill(tmp_path):
    command = [sys.executable, "-m", "gamete", "qtl", "--example", "--json", "--jobs", "1"]
    command += ["--draws", "400", "--thin", "25"]
    resuming = [*command, "--out", tmp_path, "--resume"]
    with subprocess.Popen(resuming) as process:
        wait_until(lambda: len(list(tmp_path.glob(f"{FOLDER}/*[0-9a-f]"))) > 0)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    resumed, unbroken = (subprocess.run(x, capture_output=True).stdout for x in (resuming, command))
    assert json.loads(resumed) == json.loads(unbroken) and not (tmp_path / FOLDER).exists()


@pytest.mark.thorough
def test_a_worker_killed_in_mid_run_changes_nothing(tmp_path, monkeypatch):
    fit, aims = partial(gamete.map_qtl, cross(), draws=400, thin=10), []
    take_over = teams._take_over

    def kill_while_others_run(*arguments):
        aims.append(None)
        if len(aims) in (6, 45):
            cluster.kill_worker()
        take_over(*arguments)

    monkeypatch.setattr(teams, "_STRETCH_SECONDS", 0.05)
    monkeypatch.setattr(teams, "_MOST_TRAVEL", math.inf)
    monkeypatch.setattr(teams, "_take_over", kill_while_others_run)
    with LoopbackCluster(tmp_path, workers=2) as cluster:
        assert_same(fit(scheduler=cluster.address), fit())
    assert len(aims) > 45
