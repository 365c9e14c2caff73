"""Bayesian multi-QTL mapping, from a cross to a result."""

from dataclasses import asdict
from os import PathLike

from threadpoolctl import threadpool_limits

from gamete.core.errors import choose
from gamete.core.result import Provenance
from gamete.core.storage import POSTERIOR, REPORT, check_writable
from gamete.formats.table import TableSource
from gamete.genetics.hmm import MarkerModel
from gamete.inference.chains import DEFAULT_SEED, RunSettings, count_jobs
from gamete.qtl.fit import TraitFit, fit_trait
from gamete.qtl.inputs import CrossSource, describe_cross, open_cross, stack_tables
from gamete.qtl.model import build_model
from gamete.qtl.posterior.arrays import combine_draws
from gamete.qtl.posterior.tables import TABLES
from gamete.qtl.priors import Priors
from gamete.qtl.result import QtlResult
from gamete.qtl.sites import build_sites
from gamete.qtl.traits import TRANSFORMS, Names, choose_covariates, prepare_traits


def map_qtl(
    cross: CrossSource | None = None,
    *,
    pheno: Names = None,
    covar: Names = None,
    transform: str = "none",
    no_epistasis: bool = False,
    expected_qtl: float = Priors.expected_qtl,
    max_qtl: int = Priors.max_qtl,
    phenotypes: TableSource | None = None,
    map: TableSource | None = None,
    design: str | None = None,
    genotypes: Names = None,
    sex: str | None = None,
    step: float = 1.0,
    error_prob: float = MarkerModel.error_prob,
    map_function: str = MarkerModel.map_function,
    chains: int = RunSettings.chains,
    draws: int | None = None,
    warmup: int = RunSettings.warmup,
    thin: int = RunSettings.thin,
    max_time: float = RunSettings.max_time,
    seed: int = DEFAULT_SEED,
    jobs: int | None = None,
    example: bool = False,
    out: str | PathLike[str] | None = None,
) -> QtlResult:
    """How many QTL affect each trait, where they are, their effects, and how sure that is.

    `cross` is a file, a DataFrame in a file's layout, or a Cross. The keywords are the options of
    `gamete qtl`, which docs/qtl.md describes. Bad input raises InputError.
    """
    run = RunSettings(chains, draws, warmup, thin, seed, jobs, max_time)
    priors = Priors(expected_qtl, max_qtl, 0 if no_epistasis else Priors.max_pairs)
    marker_model = MarkerModel(error_prob, map_function)
    transform = choose("--transform", transform, TRANSFORMS)
    if out is not None:
        check_writable(out, [REPORT, POSTERIOR, *(f"{name}.csv" for name in TABLES)])
    data = open_cross(
        cross, example, phenotypes=phenotypes, map=map, design=design, genotypes=genotypes, sex=sex
    )
    covariates = choose_covariates(data, covar)
    traits, skipped = prepare_traits(data, pheno, covariates, transform)

    fits: dict[str, TraitFit] = {}
    # One BLAS thread keeps every sum in the same order, and so the draws, whatever the machine.
    with threadpool_limits(1):
        sites = build_sites(data, marker_model, step, covariates.markers, count_jobs(jobs))
        try:
            for trait in traits:
                model = build_model(sites, trait, priors, covariates.markers)
                fits[trait.name] = fit = fit_trait(model, run)
                if fit.summary["run"]["stop"] == "interrupted":
                    break
        except KeyboardInterrupt:
            if not fits:
                raise

    unfinished = [trait.name for trait in traits if trait.name not in fits]
    summary = {
        "converged": not unfinished and all(fit.summary["converged"] for fit in fits.values()),
        "cross": describe_cross(data),
        "traits": {name: fit.summary for name, fit in fits.items()},
        "skipped": skipped | dict.fromkeys(unfinished, "The run was interrupted."),
    }
    settings = {
        "pheno": [trait.name for trait in traits],
        "covar": list(covariates.names),
        "transform": transform,
        "no_epistasis": no_epistasis,
        "expected_qtl": expected_qtl,
        "max_qtl": max_qtl,
        "design": data.design.name,
        "genotypes": genotypes,
        "sex": sex,
        "step": step,
        **asdict(marker_model),
        **{key: value for key, value in asdict(run).items() if key not in ("seed", "jobs")},
    }
    result = QtlResult(
        summary,
        stack_tables({name: fit.tables for name, fit in fits.items()}),
        Provenance(settings, seed, data.sources),
        combine_draws({name: fit.draws for name, fit in fits.items()}),
    )
    if out is not None:
        result.save(out)
    return result
