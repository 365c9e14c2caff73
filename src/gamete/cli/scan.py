"""gamete scan"""

from pathlib import Path

import gamete
from gamete.cli.options import Markers, Output, Reading, call


def scan(
    cross: Path | None = None,
    /,
    *,
    pheno: str | None = None,
    covar: str | None = None,
    interact: str | None = None,
    transform: str | None = None,
    trait: str | None = None,
    kinship: bool = False,
    method: str | None = None,
    permutations: int | None = None,
    pairs: bool = False,
    min_lod: float | None = None,
    curves: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    reading: Reading | None = None,
    markers: Markers | None = None,
    output: Output | None = None,
) -> int:
    """Scan the genome: LOD curves, permutation thresholds, peaks and pairs.

    Parameters
    ----------
    cross
        The cross file.
    pheno
        Traits to scan, separated by commas, or all (the default).
    covar
        Additive covariates: phenotype columns, sex, pgm or markers.
    interact
        Covariates that also interact with the QTL.
    transform
        log or rank (normal scores), applied to each trait.
    trait
        normal, binary, rank or two-part. By default binary for two values, else normal.
    kinship
        Fit a mixed model, with kinship from the other chromosomes.
    method
        em (the default), or hk for Haley-Knott: faster, but wrong under selective typing.
    permutations
        Permutations for thresholds and p-values (0). 1000 is usual.
    pairs
        Also scan all pairs of loci.
    min_lod
        List peaks above this LOD (the 5% threshold, or 3 without permutations).
    curves
        Keep every LOD curve, however many the traits.
    jobs
        Threads (all cores). The result is the same for any number.
    scheduler
        Address of a Dask cluster to do the work. The result is the same.
    """
    return call(gamete.scan_genome, locals())
