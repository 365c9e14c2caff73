"""Running the R scripts of this folder."""

import os
import shutil
import tempfile
from pathlib import Path

from benchmarks.measure import Cost, process

# R/qtl2, MCMCglmm and BGLR may need another R than R/qtl.
RSCRIPT = shutil.which("Rscript")
RSCRIPT_QTL2 = os.environ.get("GAMETE_QTL2_RSCRIPT", RSCRIPT)


def r_script(name, *arguments, rscript=RSCRIPT, cpu_limit=0) -> Cost | None:
    """On one thread. None where R is not installed."""
    if not rscript:
        return None
    with tempfile.TemporaryDirectory() as scratch:  # which R cannot clear if it is cut off
        variables = {"OPENBLAS_NUM_THREADS": "1", "TMPDIR": scratch}
        script = Path(__file__).with_name(name)
        return process(rscript, script, *arguments, cpu_limit=cpu_limit, **variables)
