"""The summary and tables of a comparison."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from gamete.comparison.quantities import average_shared
from gamete.comparison.ranking import gather_criteria
from gamete.core.result import Result, plain

TABLES = ("models", "parameters")


def summarise_fits(
    fits: Mapping[str, Result], standings: Sequence[dict[str, Any]] | None, flat: Sequence[str]
) -> dict[str, Any]:
    """`standings` are from `weigh_evidence`. Without them, only the criteria are compared."""
    results = list(fits.values())
    models: list[dict[str, Any]] = [{"name": name} for name in fits]
    summary: dict[str, Any] = {"best": None, "flat": flat, "parameters": {}}
    if standings is not None:
        models = [model | standing for model, standing in zip(models, standings, strict=True)]
        probabilities, errors = (
            np.array([x[key] for x in models]) for key in ("probability", "se")
        )
        summary["best"] = min(models, key=lambda model: model["two_ln_bf"])["name"]
        summary["parameters"] = average_shared(results, probabilities, errors)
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


def tabulate(summary: Mapping[str, Any]) -> dict[str, pd.DataFrame]:
    rows = [
        {key: value for key, value in model.items() if not isinstance(value, dict | list)}
        | model["criteria"]
        for model in summary["models"]
    ]
    tables = {"models": pd.DataFrame(rows)}
    if shared := summary["parameters"]:
        tables["parameters"] = pd.DataFrame([{"name": name} | x for name, x in shared.items()])
    return tables
