"""A wheel and a git URL, installed outside the checkout, run every example."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from gamete.cli.main import app

pytestmark = pytest.mark.thorough

ROOT = Path(__file__).parents[1]
COMMANDS = [name for name in app if not name.startswith("-") and name != "simulate"]
SIMULATIONS = [name for name in app["simulate"] if not name.startswith("-")]


def call(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def install(python, source, folder):
    """The folder of the new environment's programs."""
    if source == "wheel":
        call(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    call(python, "-m", "venv", folder / "environment")
    programs = folder / "environment" / ("Scripts" if os.name == "nt" else "bin")
    package = next(folder.glob("*.whl")) if source == "wheel" else f"git+{ROOT.as_uri()}"
    call(programs / "python", "-m", "pip", "install", package)
    return programs


@pytest.mark.parametrize(("version", "source"), [("3.11", "wheel"), ("3.13", "git")])
def test_an_installed_copy_runs_every_example(version, source, tmp_path):
    python = shutil.which(f"python{version}")
    if not python or subprocess.run([python, "-V"], capture_output=True).returncode:
        pytest.skip(f"python{version} is not on the path.")
    programs = install(python, source, tmp_path)
    plain = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    place = call(programs / "python", "-c", "import gamete; print(*gamete.__path__)", env=plain)
    package = Path(place.strip())
    assert package.is_relative_to(tmp_path) and (package / "py.typed").exists()

    # As in a read-only install, but for any user: a file stands where each cache folder would go.
    for folder in [package, *(path.parent for path in package.glob("*/**/__init__.py"))]:
        shutil.rmtree(folder / "__pycache__", ignore_errors=True)
        (folder / "__pycache__").touch()
    before = sorted(package.rglob("*"))
    options = {"env": plain | {"XDG_CACHE_HOME": str(tmp_path / "cache")}, "cwd": tmp_path}
    runs = [[name, "--example"] for name in COMMANDS] + [["simulate", x] for x in SIMULATIONS]
    for arguments in runs:
        out = tmp_path / "-".join(arguments)
        printed = call(programs / "gamete", *arguments, "--json", "--out", out, **options)
        assert json.loads(printed)["format_version"] == 1 and (out / "report.html").exists()
    assert sorted(package.rglob("*")) == before
