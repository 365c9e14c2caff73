"""`gamete compare`, from fitted models to their standing."""

import hashlib
from collections.abc import Mapping
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from gamete.comparison.inputs import Fits, flat_parameters, open_results, require_comparable
from gamete.comparison.quantities import average_shared
from gamete.comparison.ranking import gather_criteria, weigh_evidence
from gamete.comparison.result import ComparisonResult
from gamete.core.errors import InputError, require_range
from gamete.core.result import Provenance, Result, plain
from gamete.core.sources import Source
from gamete.core.storage import REPORT, check_writable
from gamete.inference.chains import DEFAULT_SEED
from gamete.inference.evidence import ModelPrior, prior_probabilities


def compare(
    results: Fits | None = None,
    *more: Fits,
    prior: ModelPrior = None,
    criteria_only: bool = False,
    seed: int = DEFAULT_SEED,
    example: bool = False,
    out: str | PathLike[str] | None = None,
) -> ComparisonResult:
    """Compare models fitted to the same data.

    Give results or their folders: one by one, in a list, or in a mapping from names. The keywords
    are the options of `gamete compare`, which docs/compare.md describes. Only the example's draws
    depend on `seed`.
    """
    require_range("--seed", seed, 0, 2**63)
    if criteria_only and prior is not None:
        raise InputError("--prior has no effect with --criteria-only. Leave one of them out.")
    if out is not None:
        check_writable(out, [REPORT, "models.csv", "parameters.csv"])
    given = [each for each in (results, *more) if each is not None]
    if example:
        if given:
            raise InputError("Give either results or --example, not both.")
        from gamete.comparison.example import fit_example

        given = [fit_example(seed)]
    fits = open_results(given, out)
    require_comparable(fits, criteria_only)

    summary = _summarise(fits, None if criteria_only else prior_probabilities(prior, list(fits)))
    sources = tuple(
        Source(name, hashlib.sha256(fit.to_json().encode()).hexdigest())
        for name, fit in fits.items()
    )
    settings = {"prior": plain(prior), "criteria_only": criteria_only, "example": example}
    result = ComparisonResult(summary, _tabulate(summary), Provenance(settings, seed, sources))
    result.compared = fits
    if out is not None:
        result.save(out)
    return result


def _summarise(fits: Mapping[str, Result], prior: np.ndarray | None) -> dict[str, Any]:
    """Without prior probabilities, only the criteria are compared."""
    results = list(fits.values())
    models: list[dict[str, Any]] = [{"name": name} for name in fits]
    summary: dict[str, Any] = {"best": None, "flat": [], "parameters": {}}
    if prior is not None:
        evidence = [result.summary["evidence"] for result in results]
        for model, own, row in zip(models, evidence, weigh_evidence(evidence, prior), strict=True):
            model |= row | {"disagreements": own.get("disagreements") or []}
        probabilities, errors = (
            np.array([x[key] for x in models]) for key in ("probability", "se")
        )
        summary = {
            "best": min(models, key=lambda model: model["two_ln_bf"])["name"],
            "flat": flat_parameters(results[0].summary),
            "parameters": average_shared(results, probabilities, errors),
        }
    for model, result, criteria in zip(models, results, gather_criteria(results), strict=True):
        checks = (result.summary.get("predictive") or {}).get("checks", {})
        model |= {
            "converged": result.converged,
            "criteria": criteria,
            "unreliable": result.summary.get("unreliable") or {},
            "failed_checks": [name for name, check in checks.items() if check["extreme"]],
        }
    converged = all(result.converged for result in results)
    # In JSON's types from the start, so that a loaded comparison is the same in every detail.
    head = {"models": models, "converged": converged, "data": results[0].summary["data"]}
    return plain(head | summary)


def _tabulate(summary: Mapping[str, Any]) -> dict[str, pd.DataFrame]:
    rows = [
        {key: value for key, value in model.items() if not isinstance(value, dict | list)}
        | model["criteria"]
        for model in summary["models"]
    ]
    tables = {"models": pd.DataFrame(rows)}
    if shared := summary["parameters"]:
        tables["parameters"] = pd.DataFrame([{"name": name} | x for name, x in shared.items()])
    return tables
