"""Every command has the common options, and fails in the same way: one line and no traceback."""

import errno
import os
import subprocess
import sys

import numpy as np
import pytest

import gamete
from gamete.cli.main import app, run, simulate
from tests.saved.recipes import SAVED

COMMANDS = [name for name in app if not name.startswith("-") and name != "simulate"]
SIMULATORS = [f"simulate {name}" for name in simulate if not name.startswith("-")]
# What a command needs besides its first file.
NEEDS = {
    "risk": ["--inheritance", "recessive", "--frequency", "0.1"],
    "predict": ["--genotypes", "empty.csv"],
    "compare": [str(SAVED / "model")],
}


@pytest.fixture
def error_of(capsys):
    def only_line(arguments, status=2):
        assert run(arguments) == status
        captured = capsys.readouterr()
        (line,) = captured.err.splitlines()
        assert captured.out == "" and line.startswith("Error: ")
        return line

    return only_line


@pytest.mark.parametrize("command", COMMANDS)
def test_unusable_files_are_named(command, error_of, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a_folder").mkdir()
    (tmp_path / "empty.csv").touch()
    (tmp_path / "binary.csv").write_bytes(np.random.default_rng(1).bytes(3000))
    for name in ("absent.csv", "a_folder", "empty.csv", "binary.csv"):
        assert name in error_of([command, name, *NEEDS.get(command, [])])
    assert "--example" in error_of([command])


@pytest.mark.parametrize("command", COMMANDS + SIMULATORS)
def test_the_common_options_are_taken_and_checked(command, error_of):
    common = [*command.split(), "--example", "--json"]
    assert "--jobs is 0" in error_of([*common, "--seed", "1", "--jobs", "0"])
    assert "--seed is -1" in error_of([*common, "--seed", "-1"])
    assert "Did you mean --out" in error_of([*common, "--outt", "x"])


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("arguments", "meant"),
    [
        ("qtl --pheno trat", "trait"),
        ("scan --pheno trat", "trait"),
        ("risk --person womn", "woman"),
        ("family --pheno yy", "y"),
        ("mixed --formula y~sx", "sex"),
        ("select --formula y~aeg", "age"),
        ("mixture --column mas", "mass"),
        ("changepoint --column M", "Mb"),
        ("ising --columns KRS,TP53", "KRAS"),
        ("bugs --monitor mi", "mu"),
        ("coda --monitor slop", "slope"),
    ],
)
def test_a_misspelt_name_gets_the_nearest(arguments, meant, error_of):
    assert f"Did you mean '{meant}'" in error_of([*arguments.split(), "--example"])


def test_stray_and_missing_words(error_of):
    assert "with commas" in error_of(["qtl", "a.csv", "--pheno", "x", "y"])
    assert "cross, families or herd" in error_of(["simulate"])


@pytest.mark.parametrize(
    ("failure", "status", "words"),
    [
        (KeyboardInterrupt(), 130, "Interrupted"),
        (MemoryError(), 2, "Out of memory"),
        (OSError(errno.ENOSPC, "No space left on device"), 2, "No space left"),
    ],
)
def test_trouble_from_outside(failure, status, words, error_of, monkeypatch):
    def fail(**options):
        raise failure

    monkeypatch.setitem(vars(gamete), "map_qtl", fail)
    assert words in error_of(["qtl", "--example"], status)


@pytest.mark.thorough
@pytest.mark.parametrize("arguments", ["coda --example", "coda --example --json"])
def test_a_closed_pipe_is_no_error(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as closed:
        command = [sys.executable, "-m", "gamete", *arguments.split()]
        done = subprocess.run(command, stdout=closed, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (0, b"")
