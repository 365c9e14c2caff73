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
    interact: str | None = None,
    trait: str | None = None,
    transform: str | None = None,
    keep_scale: bool = False,
    lower_limit: float | None = None,
    upper_limit: float | None = None,
    status: str | None = None,
    kinship: bool = False,
    no_epistasis: bool = False,
    method: str | None = None,
    delta: float | None = None,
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
        The cross: CSV, workbook, R/qtl2 control file or zip, RData or rds.
    pheno
        Traits to map, separated by commas, or all (the default).
    covar
        Covariates: phenotype columns, sex, pgm or markers.
    interact
        Covariates that may also change a QTL's effect.
    trait
        normal, binary, ordinal or censored. By default each trait's values decide.
    transform
        log or rank (normal scores), applied to each trait.
    keep_scale
        Map a trait as it is even if it is far from normal, instead of by its ranks.
    lower_limit
        Values at or below this are censored.
    upper_limit
        Values at or above this are censored.
    status
        A column with 1 for an event and 0 for a censored time, or COLUMN=VALUE to name the latter.
    kinship
        Add a polygenic term.
    no_epistasis
        Fit main effects only.
    method
        mcmc (the default), or bic for subsets of markers weighed by BIC-delta.
    delta
        BIC-delta's penalty. By default the one that matches --expected-qtl.
    expected_qtl
        Prior mean of the number of QTL (3).
    max_qtl
        Largest number of QTL allowed (60).
    """
    return call(gamete.map_qtl, locals())
