"""The crosses that the benchmarks share."""

import functools
from pathlib import Path

import gamete
from benchmarks.measure import REFERENCE

HYPER = REFERENCE / "crosses" / "hyper.csv"
# From plain to barely detectable, with two linked and two dominant.
QTL = "1:30:0.4,1:75:0.3,3:52:-0.35:0.2,5:20:0.25,8:64:0.2:0.2,11:40:-0.2,14:85:0.15,17:10:0.12"


@functools.cache
def f2_file(folder: Path, individuals=1000, markers=100, seed=2, traits=1) -> Path:
    """By default the dense F2: 1,000 individuals by 2,000 markers on 20 chromosomes."""
    sizes = {"individuals": individuals, "chromosomes": 20, "markers": markers, "traits": traits}
    simulated = gamete.simulate_cross(qtl=QTL, missing=0.02, seed=seed, **sizes)
    path = folder / f"f2-{individuals}-{markers}-{seed}-{traits}.csv"
    gamete.write_cross(simulated.cross, path)
    return path
