"""gamete qtl"""

from pathlib import Path

import gamete
from gamete.cli.options import Markers, Output, Reading, Sampling, call


def qtl(
    cross: Path | None = None,
    /,
    *,
    pheno: str | None = None,
    covar: str | None = None,
    transform: str | None = None,
    no_epistasis: bool = False,
    expected_qtl: float | None = None,
    max_qtl: int | None = None,
    reading: Reading | None = None,
    markers: Markers | None = None,
    sampling: Sampling | None = None,
    output: Output | None = None,
) -> int:
    """Map QTL: how many, where, with what effects, and how surely.

    Parameters
    ----------
    cross
        The cross file.
    pheno
        Traits to map, separated by commas, or all (the default).
    covar
        Covariates: phenotype columns, sex, pgm or markers.
    transform
        log or rank (normal scores), applied to each trait.
    no_epistasis
        Fit main effects only.
    expected_qtl
        Prior mean of the number of QTL (3).
    max_qtl
        Largest number of QTL allowed (60).
    """
    return call(gamete.map_qtl, locals())
