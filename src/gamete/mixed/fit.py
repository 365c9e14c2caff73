"""Mixed models, from files to a result."""

from os import PathLike
from typing import Any, Unpack

from gamete.core.errors import InputError, choose
from gamete.core.options import require_data_or_example
from gamete.core.result import Provenance, plain
from gamete.core.storage import check_writable
from gamete.formats.pedigrees import Families, PedigreeSource
from gamete.formats.table import TableSource
from gamete.inference.diagnostics import summarise
from gamete.inference.options import SamplingOptions, open_checkpoint, read_sampling, resumable
from gamete.mixed.describing import describe_fit
from gamete.mixed.genomic.windows import assign_windows
from gamete.mixed.inputs.reading import read_study
from gamete.mixed.merit.assessing import assess_merit
from gamete.mixed.merit.request import read_request
from gamete.mixed.methods import METHODS, fit_model
from gamete.mixed.parameters import name_parameters
from gamete.mixed.result import MixedResult
from gamete.mixed.study import Study
from gamete.mixed.tables import effect_tables
from gamete.mixed.validation import check_folds, cross_validate

_TABLES = ("breeding_values", "fixed_effects", "random_effects", "merit", "trend")
_EXAMPLE_MARKERS: dict[str, Any] = {"animals": 800, "markers": 1500, "qtl": 12, "heritability": 0.5}


@resumable
def fit_mixed(
    table: TableSource | Families | None = None,
    *,
    formula: Any = None,
    id: str | None = None,
    pedigree: PedigreeSource | None = None,
    random: Any = None,
    genotypes: TableSource | None = None,
    marker_model: str | None = None,
    variances: Any = None,
    prior: Any = None,
    trait: Any = None,
    weights: str | None = None,
    residual_groups: str | None = None,
    residual_covariance: TableSource | None = None,
    relationship: TableSource | None = None,
    parent_groups: Any = None,
    cohort: str | None = None,
    min_frequency: float | None = None,
    min_call_rate: float | None = None,
    window: float | None = None,
    merit: Any = None,
    top: int | None = None,
    candidates: Any = None,
    contrasts: Any = None,
    folds: int | None = None,
    method: str = "auto",
    example: bool = False,
    out: str | PathLike[str] | None = None,
    **sampling: Unpack[SamplingOptions],
) -> MixedResult:
    """Heritability, breeding values and merit, from records with a pedigree, genotypes or both.

    Tables are files or DataFrames. The keywords are the options of `gamete mixed`, which
    docs/mixed.md describes. Bad input raises InputError.
    """
    settings = read_sampling(sampling)
    method = choose("--method", method, METHODS)
    request = read_request(merit=merit, top=top, candidates=candidates, contrasts=contrasts)
    require_data_or_example(table, example, "a table of records")
    if table is None:
        table, pedigree, genotypes = _example(with_markers=marker_model is not None)
        formula = "y ~ sex" if formula is None else formula
        random = "herd" if random is None else random
    study = read_study(
        table,
        formula=formula,
        id=id,
        pedigree=pedigree,
        random=random,
        genotypes=genotypes,
        marker_model=marker_model,
        variances=variances,
        prior=prior,
        trait=trait,
        weights=weights,
        residual_groups=residual_groups,
        residual_covariance=residual_covariance,
        relationship=relationship,
        parent_groups=parent_groups,
        cohort=cohort,
        min_frequency=min_frequency,
        min_call_rate=min_call_rate,
        columns=request.columns,
    )
    study, resolved = _with_windows(study, window), request.check(study)
    if folds is not None:
        check_folds(study, folds)
    check_writable(out, _TABLES)
    listed = resolved.candidates.sources if resolved.candidates else ()
    open_checkpoint(settings, sources := tuple(dict.fromkeys((*study.sources, *listed))))

    names = name_parameters(study)
    fit = fit_model(study.model, settings, names, method)
    summary, drawn = describe_fit(study, fit, names)
    assessed, tables = assess_merit(study, fit.estimates, resolved)
    summary |= assessed | {"markers": None, "validation": None}
    tables, marker_draws = effect_tables(study, fit.estimates) | tables, None
    if study.genotyped is not None:
        from gamete.mixed.genomic.effects import describe_markers

        summary["markers"], by_marker, marker_draws = describe_markers(
            study, fit, window, settings.seed
        )
        tables |= by_marker
        # Apart from the parameters, as it mixes slowly and predictions hardly depend on it.
        for name, values in fit.samples.others.items() if fit.samples else ():
            summary["markers"][name] = summarise(values)
    if folds is not None:
        summary["validation"], tables["validation"] = cross_validate(study, fit, folds, settings)

    choices = {"merit": merit, "top": top, "candidates": candidates, "contrasts": contrasts}
    given = {name: x for name, x in choices.items() if isinstance(x, str | int | PathLike)}
    options = study.settings | given | {"window": window, "folds": folds, "method": method}
    if resolved.candidates and resolved.candidates.sources:
        options["candidates"] = resolved.candidates.rule  # the file's name, without its folders
    provenance = Provenance(plain(options | settings.describe()), settings.seed, sources)
    result = MixedResult(summary, tables, provenance, drawn)
    result.marker_draws = marker_draws
    if out is not None:
        result.save(out)
    return result


def _with_windows(study: Study, window: float | None) -> Study:
    """A marker model tallies its windows as it runs."""
    if study.genotyped is None:
        if window is not None:
            raise InputError("--window groups markers. Give --genotypes, or leave it out.")
        return study
    windows = assign_windows(study.genotyped.markers, window)[0]
    terms = tuple(
        term._replace(markers=term.markers and term.markers._replace(windows=windows))
        for term in study.model.terms
    )
    return study._replace(model=study.model._replace(terms=terms))


def _example(*, with_markers: bool) -> tuple[Any, Any, Any]:
    from gamete.mixed.simulated import simulate_herd

    if with_markers:
        herd = simulate_herd(**_EXAMPLE_MARKERS)
        return herd.records, None, herd.genotypes
    herd = simulate_herd(selection=True)
    return herd.records, herd.pedigree, None
