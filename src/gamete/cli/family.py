"""gamete family"""

from pathlib import Path

import gamete
from gamete.cli.options import Output, Sampling, call


def family(
    data: Path | None = None,
    /,
    *,
    pheno: str | None = None,
    covar: str | None = None,
    markers: str | None = None,
    phenotypes: Path | None = None,
    genotypes: Path | None = None,
    error_model: str | None = None,
    frequency: str | None = None,
    no_polygenic: bool = False,
    prior: str | None = None,
    all_terms: bool = False,
    method: str | None = None,
    ignore_pedigree: bool = False,
    calls_as_true: bool = False,
    within_family: bool = False,
    scan: bool = False,
    sampling: Sampling | None = None,
    output: Output | None = None,
) -> int:
    """Find which markers affect a trait in families, when genotype calls may be wrong.

    Parameters
    ----------
    data
        The pedigree: a table, a PLINK or LINKAGE file, or a .mat file of X, Y and O.
    pheno
        The trait's column. Needed only if several could be it.
    covar
        Columns of covariates: numbers or categories. By default there are none.
    markers
        The markers to fit jointly, up to 100. By default, all.
    phenotypes
        A separate table of traits and covariates, joined by ID.
    genotypes
        Separate genotypes, joined by ID: a table of 0, 1 and 2, PLINK files or a VCF.
    error_model
        allele (the default), adjacent, homozygote-blind, none, or nine numbers: the chances of
        each call for a true 0, 1 and 2. A VCF's likelihoods are used unless this is given.
    frequency
        Of the counted allele: one for all markers, or one each. By default it is estimated.
    no_polygenic
        Leave out the polygenic term, so that relatives share only the fitted genes.
    prior
        default, which scales with the data, or source: N(0, 100 sigma2) on every coefficient.
    all_terms
        Keep every marker and covariate in, instead of weighing their subsets.
    method
        mcmc (the default) for the full posterior, or em for modes and BIC with no polygenic term.
    ignore_pedigree
        Treat everyone as unrelated, for comparison.
    calls_as_true
        Take the calls as the genotypes, for comparison, and score each subset exactly.
    within_family
        Add a test of each marker that population structure cannot mislead.
    scan
        Fit each marker alone, genome-wide.
    """
    return call(gamete.fit_family, locals())
