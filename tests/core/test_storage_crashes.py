"""Saves that the system itself cuts short. test_storage.py imitates that at every step."""

import itertools
import os
import signal
import subprocess
import sys

import pytest

import gamete
from gamete.core.storage import check_writable
from tests.saved.recipes import SAVED, save_without_report

pytestmark = pytest.mark.skipif(os.name == "nt", reason="Windows has no such limits or signals.")

KILLED_SAVE = """
import itertools, os, signal, sys
import gamete
from gamete.core.storage import save

source, folder, fatal = sys.argv[1:]
result, renames, replace = gamete.load(source), itertools.count(), os.replace

def replace_or_die(*paths):
    if next(renames) == int(fatal):
        os.kill(os.getpid(), signal.SIGKILL)
    replace(*paths)

os.replace = replace_or_die
save(result, folder, result.extra_files())
"""


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def earlier():
    return gamete.load(SAVED / "simulated-herd")


@pytest.mark.parametrize("most_bytes", [0, 1000, 10_000])
def test_a_write_that_fails_part_way_changes_nothing(most_bytes, earlier, tmp_path):
    import resource

    later, before = gamete.load(SAVED / "coda"), contents(save_without_report(earlier, tmp_path))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(gamete.InputError, match=r"Cannot save.*too large"):
        try:
            resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, limits[1]))
            save_without_report(later, tmp_path)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(tmp_path) == before


@pytest.mark.thorough
def test_a_killed_process_leaves_the_result_its_data_and_no_lock(earlier, tmp_path):
    before = contents(save_without_report(earlier, tmp_path))
    for fatal in itertools.count():
        arguments = [SAVED / "risk", tmp_path, str(fatal)]
        status = subprocess.call([sys.executable, "-c", KILLED_SAVE, *arguments])
        if status != -signal.SIGKILL:
            break
        assert gamete.load(tmp_path).records.equals(earlier.records)
        check_writable(tmp_path)
        assert contents(tmp_path) == before
    assert (status, gamete.load(tmp_path).kind) == (0, "risk") and fatal > len(before)
