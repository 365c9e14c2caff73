"""The kernel cache, on a copy of the core layer that the tests may edit."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import gamete

CALLEE = "from gamete.core.jit import inner\n@inner\ndef value():\n    return {}\n"
CALLER = """from gamete.core.jit import kernel
from gamete.core.callee import value
@kernel
def answer():
    return value()
"""
SCRIPT = "from gamete.core.caller import answer; print(answer(), len(answer.stats.cache_hits))"
MIXTURE = """import gamete
fit = gamete.fit_mixture(example=True, sampler="marginal", chains=2, warmup=60, draws=90)
print(fit.draws.variables["log_likelihood"][1].tolist())
"""


def copy_core(folder):
    core = folder / "gamete" / "core"
    source = Path(gamete.__file__).parent / "core"
    shutil.copytree(source, core, ignore=shutil.ignore_patterns("__pycache__"))
    (core.parent / "__init__.py").touch()
    (core / "callee.py").write_text(CALLEE.format(1))
    (core / "caller.py").write_text(CALLER)
    return core


def answer_and_cache_hits(folder):
    command = [sys.executable, "-B", "-c", SCRIPT]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout.split()


def test_the_cache_is_used_until_a_callee_in_another_file_changes(tmp_path, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    core = copy_core(tmp_path)
    assert answer_and_cache_hits(tmp_path) == ["1", "0"]
    assert answer_and_cache_hits(tmp_path) == ["1", "1"]
    (core / "callee.py").write_text(CALLEE.format(2))
    assert answer_and_cache_hits(tmp_path) == ["2", "0"]


def test_kernels_run_uncached_where_no_folder_can_be_made(tmp_path, monkeypatch):
    blocked = copy_core(tmp_path) / "__pycache__"
    blocked.touch()
    for variable in ("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"):
        monkeypatch.setenv(variable, str(blocked))
    assert answer_and_cache_hits(tmp_path) == answer_and_cache_hits(tmp_path) == ["1", "0"]


@pytest.mark.thorough
def test_the_run_that_compiles_gives_the_draws_of_later_runs(tmp_path, monkeypatch):
    # This sampler has sums in callees that are too large to be inlined.
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    first, later = (subprocess.check_output([sys.executable, "-c", MIXTURE]) for _ in range(2))
    assert first.count(b",") == 2 * 90 - 1
    assert first == later
