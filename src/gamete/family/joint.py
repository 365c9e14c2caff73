"""Fitting the chosen markers together, and labelling the result."""

from typing import Any

import numpy as np

from gamete.core.errors import InputError
from gamete.core.result import Provenance, plain
from gamete.core.threads import one_blas_thread
from gamete.family.labels import Labels
from gamete.family.linkage import find_linked
from gamete.family.markers import Markers, require_possible
from gamete.family.methods import METHODS, Fitted
from gamete.family.phenotypes import Phenotypes
from gamete.family.posterior import as_draws, describe_map, list_models
from gamete.family.result import FamilyResult
from gamete.family.sampling import prior_inclusion
from gamete.family.study import Assumptions, Study
from gamete.family.tables import tabulate
from gamete.family.units import hides_sign
from gamete.formats.pedigrees import Families
from gamete.genetics.miscalls import MISSING
from gamete.inference.chains import RunSettings

_SOME_RATE = 0.05  # which calls are possible, and which look alike, is the same at any


def fit_jointly(
    families: Families,
    measured: Phenotypes,
    chosen: Markers,
    assumptions: Assumptions,
    settings: RunSettings,
    provenance: Provenance,
) -> FamilyResult:
    options, found = provenance.settings, chosen.found
    pedigree = families.pedigree.unrelated() if options["ignore_pedigree"] else families.pedigree
    regression = measured.trait, measured.values, measured.terms
    study = Study(pedigree, *regression, found.calls, found.log_likelihoods)
    table = assumptions.errors.table(np.full(2, _SOME_RATE))
    if options["calls_as_true"]:
        study = _with_every_call(study, measured)
    else:
        require_possible(families.name, pedigree, found, table)
    markers = found.markers["name"].tolist()
    labels = Labels(
        markers,
        measured.covariates,
        markers + measured.columns,
        np.append(np.arange(len(markers)), len(markers) + measured.terms),
        hides_sign(table, assumptions.frequencies, len(markers)),
    )
    with one_blas_thread():
        fitted = METHODS[options["method"]](study, assumptions, labels, settings)
    # The sampler drops the polygenic term if no two with a trait are related.
    has_h2 = fitted.samples is not None and bool(np.any(fitted.samples.get("h2", 0)))
    assumptions = assumptions._replace(polygenic=assumptions.polygenic and has_h2)
    if not assumptions.polygenic:
        fitted.answer.parameters.pop("h2", None)

    summary = _describe_fit(study, assumptions, labels, fitted) | {"method": options["method"]}
    summary |= _describe_input(families, study, measured, chosen)
    tables = tabulate(families, study, found, labels, fitted, summary["models"])
    if options["within_family"]:
        from gamete.family.within import run_within_test

        tests = run_within_test(study, assumptions.errors.table(fitted.rates))
        summary["within_family"] = dict(zip(markers, tests.to_dict("records"), strict=True))
        tables["within_family"] = tests.assign(marker=markers)[["marker", *tests]]
    draws = None if fitted.samples is None else as_draws(fitted.samples, labels, assumptions)
    return FamilyResult(plain(summary), tables, provenance, draws)


def _with_every_call(study: Study, measured: Phenotypes) -> Study:
    """Anyone who lacks a call loses the trait."""
    trait = np.where((study.calls == MISSING).any(axis=0), np.nan, study.trait)
    seen = ~np.isnan(trait)
    values = np.vstack([trait, study.calls, study.covariates])[:, seen]
    if seen.sum() <= len(values) + 1 or not np.ptp(values, axis=1).all():
        raise InputError(
            f"--calls-as-true uses those with {measured.name} and every call. There are "
            f"{seen.sum():,}: too few, or all alike in some term. Choose fewer --markers."
        )
    return study._replace(trait=trait)


def _describe_fit(
    study: Study, assumptions: Assumptions, labels: Labels, fitted: Fitted
) -> dict[str, Any]:
    answer, count, fits = fitted.answer, len(labels.markers), fitted.modes
    return {
        "inclusion": dict(zip(labels.markers, answer.inclusion[:count], strict=True)),
        "covariate_inclusion": dict(zip(labels.covariates, answer.inclusion[count:], strict=True)),
        "prior_inclusion": dict(
            zip(labels.terms, prior_inclusion(study, assumptions), strict=True)
        ),
        "parameters": answer.parameters,
        "given_inclusion": {f"beta[{name}]": x for name, x in answer.given_inclusion.items()},
        "sign_identified": dict(zip(labels.markers, ~labels.is_hidden, strict=True)),
        "map": describe_map(fits, labels, assumptions) if fits else None,
        "models": list_models(answer.models, fits, labels, assumptions),
        "subsets_scored": len(fits),
        "polygenic": assumptions.polygenic,
        "pinned": [],
        "unsupported": [],
        "doubted_modes": [],
        **fitted.summary,
    }


def _describe_input(
    families: Families, study: Study, measured: Phenotypes, chosen: Markers
) -> dict[str, Any]:
    seen, pedigree = int((~np.isnan(study.trait)).sum()), families.pedigree
    return {
        "trait": measured.name,
        "individuals": len(pedigree),
        "families": int(pedigree.family.max()) + 1,
        "observations": seen,
        "lacking_covariate": measured.lacking_covariate,
        "lacking_call": int((~np.isnan(measured.trait)).sum()) - seen,
        "missing_calls": int((study.calls == MISSING).sum()),
        "left_out": chosen.left_out,
        "linked": find_linked(chosen.found, int(pedigree.founders.sum())),
        "notes": [*families.notes, *measured.notes],
        "doubts": measured.doubts + chosen.doubts,
    }
