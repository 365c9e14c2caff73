import errno
import itertools
import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from gamete.core.errors import InputError
from gamete.core.manifest import encode_manifest
from gamete.core.result import Draws, Provenance, Result
from gamete.core.sources import Source
from gamete.core.storage import check_writable, read, save
from gamete.core.stored_draws import decode_draws, encode_draws


class Toy(Result):
    kind = "toy"


KINDS = {"toy": Toy}


def toy(run=1, tables=("loci", "same")):
    frames = {
        name: pd.DataFrame({"id": ["007"], "x": [0 if name == "same" else run]}) for name in tables
    }
    values = np.random.default_rng(run).normal(size=(2, 5, 2))
    variables = {
        "b": (("chain", "draw", "term"), values),
        "mg/dl": (("chain", "draw"), values[..., 0] > 0),
    }
    provenance = Provenance({"fast": True, "covar": None}, 2**70, (Source("a.csv", "ab"),), "0.0.1")
    return Toy({"run": run}, frames, provenance, Draws(variables, {"term": ["007", "体重"]}))


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def folder(tmp_path):
    return save(toy(), tmp_path / "deep" / "out", {"report.html": "<p>é"})


@pytest.mark.parametrize("inside", ["", "result.json"])
def test_a_result_opens_whole(folder, inside):
    saved, loaded = toy(), read(folder / inside, KINDS)
    assert type(loaded) is Toy
    assert (loaded.summary, loaded.provenance) == (saved.summary, saved.provenance)
    assert loaded.tables["loci"].equals(saved.tables["loci"])
    assert loaded.posterior.identical(saved.posterior)
    assert (folder / "report.html").read_text("utf-8") == "<p>é"


def test_xarray_opens_the_draws(folder):
    with xr.open_datatree(folder / "posterior.nc") as tree:
        assert tree["posterior"].to_dataset().equals(toy().posterior["posterior"].to_dataset())
        assert tree["posterior"]["mg\N{DIVISION SLASH}dl"].dtype == np.int8
        assert json.loads(tree["posterior"].attrs["settings"]) == toy().provenance.settings


@given(
    arrays(
        st.sampled_from(["f8", "f4", "i8", "i2", "u1", "?"]),
        array_shapes(min_dims=3, max_dims=3, min_side=0, max_side=3),
    ),
    st.sampled_from([str, int, float]),
)
def test_any_draws_come_back(values, label):
    coords = {"a/b": [label(k) for k in range(values.shape[2])]}
    draws = Draws({"x": (("chain", "draw", "a/b"), values)}, coords)
    restored = decode_draws(encode_draws(draws, Provenance({})))
    assert restored.coords == coords
    assert restored.variables["x"][0] == ("chain", "draw", "a/b")
    np.testing.assert_array_equal(restored.variables["x"][1], values, strict=True)


def test_tables_may_have_any_names(tmp_path):
    names = ["../up", "a/b", "a b", "A_b", "", "-", "体重"]
    assert list(read(save(toy(tables=names), tmp_path / "out"), KINDS).tables) == names
    assert list(contents(tmp_path)) == ["out"]


def test_saving_again_removes_only_its_own_stale_files(folder):
    (folder / "notes.txt").write_text("mine")
    (folder / "same.csv").write_text("edited")
    save(Toy({}, {}, Provenance({})), folder)
    assert sorted(contents(folder)) == ["notes.txt", "result.json", "same.csv"]
    assert read(folder, KINDS).draws is None


@pytest.mark.parametrize("name", ["result.json", "loci.csv", "posterior.nc", "report.html"])
@pytest.mark.parametrize("over_a_result", [True, False])
def test_a_users_file_is_never_overwritten(folder, tmp_path, name, over_a_result):
    folder = folder if over_a_result else tmp_path
    (folder / name).write_text("{}")
    before = contents(folder)
    with pytest.raises(InputError, match=f"{name}.*will not overwrite"):
        save(toy(2), folder, {"report.html": ""})
    with pytest.raises(InputError, match=name):
        check_writable(folder, ["loci"])
    assert contents(folder) == before


def test_checking_leaves_no_trace(folder):
    before = contents(folder)
    check_writable(folder)
    check_writable(folder / "new" / "newer")
    assert contents(folder) == before


@pytest.mark.parametrize("below", ["", "sub"])
def test_a_file_is_not_a_folder(folder, below):
    with pytest.raises(InputError, match="Cannot save"):
        check_writable(folder / "loci.csv" / below)
    with pytest.raises(InputError, match="Cannot save"):
        save(toy(), folder / "loci.csv" / below)


@pytest.mark.parametrize("name", ["result.json", "loci.csv", "posterior.nc"])
def test_damaged_and_missing_files_are_named(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:-3])
    with pytest.raises(InputError, match=f"{name}.*damaged"):
        read(folder, KINDS)
    (folder / name).unlink()
    with pytest.raises(InputError, match=f"{name} (is missing|does not exist)"):
        read(folder, KINDS)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format_version": 2}, "newer gamete"), ({"run": 5}, "edited"), ({"storage": 1}, "damaged")],
)
def test_a_changed_manifest_is_refused(folder, change, message):
    manifest = folder / "result.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(InputError, match=message):
        read(folder, KINDS)


def test_an_unknown_kind_is_named(folder):
    with pytest.raises(InputError, match=r"'toy'.*other"):
        read(folder, {"other": Toy})


def test_names_in_a_manifest_cannot_leave_the_folder(folder):
    outside = folder.parent / "outside.csv"
    outside.write_bytes(b"mine")
    manifest = encode_manifest(toy().to_dict(), {}, {"../outside.csv": b"mine"})
    (folder / "result.json").write_bytes(manifest)
    with pytest.raises(InputError):
        read(folder, KINDS)
    with pytest.raises(InputError):
        save(toy(2), folder)
    assert outside.read_bytes() == b"mine"


def intercept_disk(patch, before_each_step):
    def intercepted(real):
        def call(*args, **kwargs):
            before_each_step()
            return real(*args, **kwargs)

        return call

    for name in ("replace", "fsync", "unlink", "rmdir"):
        patch.setattr(os, name, intercepted(getattr(os, name)))


def test_a_failure_at_any_step_changes_nothing(folder, monkeypatch):
    before = contents(folder)
    for failing in itertools.count():
        steps = itertools.count()

        def fail(steps=steps, failing=failing):
            if next(steps) == failing:
                raise OSError(errno.ENOSPC, "No space left on device")

        with monkeypatch.context() as patch:
            intercept_disk(patch, fail)
            try:
                save(toy(2, ["loci", "same", "more"]), folder)
                break
            except InputError as error:
                assert "no space left" in str(error)
        assert contents(folder) == before
    assert failing > 10
    assert read(folder, KINDS).summary == {"run": 2}


def states_during(action, folder, monkeypatch):
    """Copies of the folder as a kill before each of the action's steps would leave it."""
    copies = []

    def copy():
        copies.append(shutil.copytree(folder, folder.with_name(f"{folder.name}-{len(copies)}")))

    with monkeypatch.context() as patch:
        intercept_disk(patch, copy)
        action(folder)
    return copies


def test_a_kill_at_any_step_leaves_a_whole_result(folder, monkeypatch):
    before = contents(folder)
    second = toy(2, ["loci", "same", "more"])
    killed = states_during(lambda folder: save(second, folder), folder, monkeypatch)
    runs = [read(state, KINDS).summary["run"] for state in killed]
    assert runs == sorted(runs)
    # The last state before the save takes effect has most to undo; kill the undoing as well.
    killed += states_during(check_writable, killed[runs.count(1) - 1], monkeypatch)
    for state in killed:
        run = read(state, KINDS).summary["run"]
        check_writable(state)
        assert contents(state) == (before if run == 1 else contents(folder))


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot lock a folder.")
def test_simultaneous_saves_take_turns(folder):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda run: save(toy(run), folder), range(8)))
    loaded = read(folder, KINDS)
    assert loaded.tables["loci"]["x"][0] == loaded.summary["run"]
