"""`gamete compare`, from fitted models to their standing."""

from os import PathLike

from gamete.comparison.inputs import Fits, flat_parameters, open_results, require_comparable
from gamete.comparison.ranking import weigh_evidence
from gamete.comparison.result import ComparisonResult
from gamete.comparison.summary import TABLES, summarise_fits, tabulate
from gamete.core.errors import InputError, require_range
from gamete.core.result import Provenance, as_source, plain
from gamete.core.storage import check_writable
from gamete.inference.chains import DEFAULT_SEED, SEED_RANGE, count_jobs
from gamete.inference.evidence import ModelPrior, prior_probabilities


def compare(
    results: Fits | None = None,
    *more: Fits,
    prior: ModelPrior = None,
    criteria_only: bool = False,
    seed: int = DEFAULT_SEED,
    jobs: int | None = None,
    example: bool = False,
    out: str | PathLike[str] | None = None,
) -> ComparisonResult:
    """Compare models fitted to the same data.

    Give results or their folders: one by one, in a list, or in a mapping from names. The keywords
    are the options of `gamete compare`, which docs/compare.md describes. Only the example's draws
    depend on `seed`.
    """
    require_range("--seed", seed, *SEED_RANGE)
    count_jobs(jobs)
    if criteria_only and prior is not None:
        raise InputError("--prior has no effect with --criteria-only. Leave one of them out.")
    check_writable(out, TABLES, draws=False)
    given = [each for each in (results, *more) if each is not None]
    if example:
        if given:
            raise InputError("Give either results or --example, not both.")
        from gamete.comparison.example import fit_example

        given = [fit_example(seed)]
    fits = open_results(given, out)
    require_comparable(fits, criteria_only)

    standings, first = None, next(iter(fits.values())).summary
    if not criteria_only:
        evidence = [fit.summary["evidence"] for fit in fits.values()]
        standings = weigh_evidence(evidence, prior_probabilities(prior, list(fits)))
    summary = summarise_fits(fits, standings, [] if criteria_only else flat_parameters(first))
    sources = tuple(as_source(fit, name) for name, fit in fits.items())
    settings = {"prior": plain(prior), "criteria_only": criteria_only, "example": example}
    result = ComparisonResult(summary, tabulate(summary), Provenance(settings, seed, sources))
    result.compared = fits
    if out is not None:
        result.save(out)
    return result
