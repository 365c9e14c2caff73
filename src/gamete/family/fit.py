"""Association in families, from files to a result."""

from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any, Unpack

from gamete.core.errors import choose
from gamete.core.numbers import Numbers
from gamete.core.options import Names, require_data_or_example
from gamete.core.result import Provenance, plain
from gamete.core.storage import check_writable
from gamete.family.joint import fit_jointly
from gamete.family.markers import read_markers
from gamete.family.options import read_error_model, read_frequencies, refuse_clashes
from gamete.family.phenotypes import read_phenotypes
from gamete.family.result import FamilyResult
from gamete.family.study import Assumptions
from gamete.family.tables import TABLES
from gamete.formats.pedigrees import Families, PedigreeSource, read_pedigree
from gamete.formats.table import TableSource
from gamete.genetics.miscalls import FIXED, ErrorModel
from gamete.inference.options import SamplingOptions, open_checkpoint, read_sampling, resumable

if TYPE_CHECKING:
    from gamete.family.scan.result import FamilyScanResult

_EXAMPLE: dict[str, Any] = {"effects": "0.8,0,-0.5", "error_rate": 0.05, "heritability": 0.3}
_EXAMPLE_MARKERS, _EXAMPLE_SCAN = 4, 500


@resumable
def fit_family(
    data: PedigreeSource | None = None,
    *,
    pheno: str | None = None,
    covar: Names = None,
    markers: Names = None,
    phenotypes: TableSource | None = None,
    genotypes: TableSource | None = None,
    error_model: Numbers = None,
    frequency: Numbers = None,
    no_polygenic: bool = False,
    prior: str = "default",
    all_terms: bool = False,
    method: str = "mcmc",
    ignore_pedigree: bool = False,
    calls_as_true: bool = False,
    within_family: bool = False,
    scan: bool = False,
    example: bool = False,
    out: str | PathLike[str] | None = None,
    **sampling: Unpack[SamplingOptions],
) -> "FamilyResult | FamilyScanResult":
    """Which markers affect a trait in families, and by how much, when calls may be wrong.

    `data` is a file, a DataFrame, or what `read_pedigree` returns. The keywords are the options
    of `gamete family`, which docs/family.md describes. Bad input raises InputError.
    """
    settings = read_sampling(sampling)
    prior = choose("--prior", prior, ("default", "source"))
    method = choose("--method", method, ("mcmc", "em"))
    flags = {"all_terms": all_terms, "ignore_pedigree": ignore_pedigree, "scan": scan}
    flags |= {"calls_as_true": calls_as_true, "within_family": within_family}
    refuse_clashes(
        {f"--{name.replace('_', '-')}": value for name, value in flags.items()}
        | {"--markers": markers is not None, "--error-model": error_model is not None}
        | {"--method em": method == "em", "--prior source": prior == "source"}
    )
    errors_name, errors = read_error_model("none" if calls_as_true else error_model)
    method = "exact" if calls_as_true else method
    polygenic = method == "mcmc" and not (no_polygenic or ignore_pedigree)
    require_data_or_example(data, example, "a pedigree")
    if data is None:
        data, covar = _example(scan), "x" if covar is None else covar
    families = read_pedigree(data, phenotypes=phenotypes, genotypes=genotypes)
    measured = read_phenotypes(families, pheno, covar)
    names = [*TABLES, *["within_family"] * within_family]
    check_writable(out, ["scan"] if scan else names, draws=not scan)
    open_checkpoint(settings, families.sources)

    options: dict[str, Any] = {
        "pheno": measured.name,
        "covar": measured.covariates,
        "frequency": frequency,
    }
    options |= {"error_model": errors_name} | (
        {"error_table": errors.fixed} if errors_name == "table" else {}
    )
    options |= {"no_polygenic": not polygenic, **flags}
    taken = [measured.name, *measured.given]
    result: FamilyResult | FamilyScanResult
    if scan:
        from gamete.family.scan.genome import scan_families

        known = read_frequencies(frequency, 1)
        result = scan_families(
            replace(families, pedigree=families.pedigree.unrelated())
            if ignore_pedigree
            else families,
            measured.trait,
            measured.values,
            errors=errors,
            frequency=None if known is None else float(known[0]),
            polygenic=polygenic,
            within_family=within_family,
            jobs=settings.jobs,
            scheduler=settings.scheduler,
            provenance=Provenance(plain(options), None, families.sources),
            trait_name=measured.name,
            exclude=taken,
            likelihoods=error_model is None,
        )
        result.summary["notes"] += measured.notes + measured.doubts
    else:
        chosen = read_markers(families, markers, taken, frequency)
        if error_model is not None or calls_as_true:
            chosen = chosen._replace(found=chosen.found._replace(log_likelihoods=None))
        elif chosen.found.log_likelihoods is not None:
            errors, options["error_model"] = ErrorModel(FIXED), "likelihoods"
        assumed = Assumptions(
            errors, chosen.frequencies, polygenic, not all_terms, prior == "source"
        )
        options |= {"markers": chosen.found.markers["name"].tolist(), "prior": prior}
        options |= {"method": method, **settings.describe()}
        provenance = Provenance(plain(options), settings.seed, families.sources)
        result = fit_jointly(families, measured, chosen, assumed, settings, provenance)
    if out is not None:
        result.save(out)
    return result


def _example(scan: bool) -> Families:
    from gamete.family.simulated import simulate_families

    markers = _EXAMPLE_SCAN if scan else _EXAMPLE_MARKERS
    return read_pedigree(simulate_families(markers=markers, **_EXAMPLE).data)
