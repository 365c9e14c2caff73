"""The public data that targets are set on, and the wording of their rows."""

import os
from pathlib import Path

from benchmarks.measure import table_row

REFERENCE = Path(os.environ.get("GAMETE_REFERENCE_DATA", "../shared/data")).resolve()
HYPER = REFERENCE / "crosses" / "hyper.csv"


def row(job, ours, peer="", ratio=None, target="") -> str:
    return table_row(job, ours, peer, f"{ratio:,.1f}" if ratio else "", target)


def race(job, ours: float, peer_name, theirs: float | None, target) -> str:
    """Two CPU times side by side."""
    if theirs is None:
        return row(job, f"{ours:.2f} s", f"{peer_name} is not installed", None, target)
    return row(job, f"{ours:.2f} s", f"{peer_name} {theirs:.1f} s", theirs / ours, target)


def usage(cost) -> str:
    words = f"{cost.wall:.1f} s ({cost.cpu:.1f} s of CPU), {cost.gigabytes:.2f} GB"
    return words + ", not converged" * (not cost.converged)
