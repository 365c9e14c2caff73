import os
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import settings

from tests.clusters import scheduler  # noqa: F401

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference_data():
    """The folder of public data with reference results, which is not part of the project."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("GAMETE_REFERENCE_DATA", default))
    if not folder.is_dir():
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"No reference data in {folder}: set GAMETE_REFERENCE_DATA.")
    return folder


@pytest.fixture(scope="session")
def run_r():
    """Run R code with R/qtl loaded, in a given folder."""
    if shutil.which("Rscript") is None:
        pytest.skip("R is not installed.")

    def run(code, folder):
        (folder / "script.R").write_text(f"library(qtl)\n{code}")
        subprocess.run(["Rscript", "script.R"], cwd=folder, check=True)

    return run
