"""Bayesian multi-QTL mapping, from a cross to a result."""

from dataclasses import asdict, replace
from os import PathLike
from typing import Unpack

from gamete.core.errors import InputError, choose
from gamete.core.options import Names, split_names
from gamete.core.result import Provenance
from gamete.core.storage import check_writable
from gamete.formats.table import TableSource
from gamete.genetics.hmm import MarkerModel
from gamete.inference.chains import count_jobs
from gamete.inference.options import SamplingOptions, open_checkpoint, read_sampling, resumable
from gamete.qtl.bic.fit import TABLES as BIC_TABLES
from gamete.qtl.covariates import choose_covariates
from gamete.qtl.failures import Failure
from gamete.qtl.fit import TraitFit
from gamete.qtl.inputs import CrossSource, describe_cross, open_cross, stack_tables
from gamete.qtl.polygenic import polygenic_kinship
from gamete.qtl.posterior.arrays import combine_draws
from gamete.qtl.posterior.tables import TABLES
from gamete.qtl.priors import Priors
from gamete.qtl.responses import Request, read_responses
from gamete.qtl.result import QtlResult
from gamete.qtl.sites import build_sites
from gamete.qtl.spreading import Plan, fit_traits
from gamete.qtl.traits import code_words, refuse_failed


@resumable
def map_qtl(
    cross: CrossSource | None = None,
    *,
    pheno: Names = None,
    covar: Names = None,
    interact: Names = None,
    trait: str | None = None,
    transform: str = "none",
    keep_scale: bool = False,
    lower_limit: float | None = None,
    upper_limit: float | None = None,
    status: str | None = None,
    kinship: bool = False,
    no_epistasis: bool = False,
    method: str = "mcmc",
    delta: float | None = None,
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
    example: bool = False,
    out: str | PathLike[str] | None = None,
    **sampling: Unpack[SamplingOptions],
) -> QtlResult:
    """How many QTL affect each trait, where they are, their effects, and how sure that is.

    `cross` is a file, a DataFrame in a file's layout, or a Cross. The keywords are the options of
    `gamete qtl`, which docs/qtl.md describes. Bad input raises InputError.
    """
    run = read_sampling(sampling)
    method = choose("--method", method, ("mcmc", "bic"))
    by_bic = method == "bic"
    priors = Priors(expected_qtl, max_qtl, 0 if no_epistasis or by_bic else Priors.max_pairs)
    marker_model = MarkerModel(error_prob, map_function)
    request = Request(trait, transform, lower_limit, upper_limit, status)
    if by_bic:
        request, step = _for_bic(request, kinship, interact), 0.0
    elif delta is not None:
        raise InputError("--delta is for --method bic. Give that too, or use --expected-qtl.")
    check_writable(out, TABLES + BIC_TABLES * by_bic)
    data = open_cross(
        cross, example, phenotypes=phenotypes, map=map, design=design, genotypes=genotypes, sex=sex
    )
    data = code_words(data, pheno)
    covariates = choose_covariates(data, covar, interact)
    responses, skipped = read_responses(data, pheno, covariates, request)
    names = [response.trait.name for response in responses]
    open_checkpoint(run, data.sources)

    sites = build_sites(
        data, marker_model, step, covariates.markers, count_jobs(run.jobs), linked=not by_bic
    )
    relatedness = polygenic_kinship(sites) if kinship else None
    plan = Plan(sites, priors, covariates, relatedness, by_bic, delta, keep_scale)
    found = fit_traits(plan, responses, run)

    fits = {name: fit for name in names if isinstance(fit := found.get(name), TraitFit)}
    failed = {name: x.reason for name in names if isinstance(x := found.get(name), Failure)}
    refuse_failed(data, names, failed)
    unfinished = [name for name in names if name not in found]
    summary = {
        "converged": not unfinished and all(fit.summary["converged"] for fit in fits.values()),
        "cross": describe_cross(data),
        "traits": {name: fit.summary for name, fit in fits.items()},
        "skipped": skipped | failed | dict.fromkeys(unfinished, "The run was interrupted."),
    }
    settings = {
        "pheno": names,
        "covar": list(covariates.names),
        "interact": split_names(interact),
        "trait": request.kind,
        "transform": request.transform,
        "keep_scale": keep_scale,
        "lower_limit": lower_limit,
        "upper_limit": upper_limit,
        "status": status,
        "kinship": kinship,
        "no_epistasis": no_epistasis,
        "method": method,
        "delta": delta,
        "expected_qtl": expected_qtl,
        "max_qtl": max_qtl,
        "design": data.design.name,
        "genotypes": genotypes,
        "sex": sex,
        "step": step,
        **asdict(marker_model),
        **run.describe(),
    }
    result = QtlResult(
        summary,
        stack_tables({name: fit.tables for name, fit in fits.items()}),
        Provenance(settings, run.seed, data.sources),
        combine_draws({name: fit.draws for name, fit in fits.items()}),
    )
    if out is not None:
        result.save(out)
    return result


def _for_bic(request: Request, kinship: bool, interact: Names) -> Request:
    """BIC-delta is defined for least squares on markers."""
    given = {
        f"{request.kind} traits": request.kind not in (None, "normal"),
        "--kinship": kinship,
        "--interact": split_names(interact),
    }
    if refused := [name for name, value in given.items() if value]:
        raise InputError(f"--method bic does not take {' or '.join(refused)}. Use --method mcmc.")
    return replace(request, kind="normal")
