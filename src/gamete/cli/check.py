"""gamete check"""

from pathlib import Path

import gamete
from gamete.cli.options import Markers, Output, Reading, call


def check(
    cross: Path | None = None,
    /,
    *,
    jobs: int | None = None,
    reading: Reading | None = None,
    markers: Markers | None = None,
    output: Output | None = None,
) -> int:
    """Look for faults in a cross's genotypes, map, sexes and traits, and say what to do.

    Parameters
    ----------
    cross
        The cross file.
    jobs
        Threads (all cores). The result is the same for any number.
    """
    return call(gamete.check, locals())
