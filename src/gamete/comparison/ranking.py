"""Each model's standing among the others: by its evidence, and by how well it predicts."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from gamete.core.result import Result
from gamete.inference.criteria import error_of_sum
from gamete.inference.evidence import (
    evidence_in_words,
    posterior_probabilities,
    probability_errors,
    ratio_from_log,
)


def weigh_evidence(
    evidence: Sequence[Mapping[str, Any]], prior: np.ndarray
) -> list[dict[str, Any]]:
    """Factors and odds are of the model with most evidence to each. Unknown errors are NaN."""
    values = np.array([each["log_marginal_likelihood"] for each in evidence], dtype=float)
    errors = np.array([each.get("se") for each in evidence], dtype=float)
    posterior = posterior_probabilities(values, prior)
    posterior_errors = probability_errors(posterior, errors)
    best = int(values.argmax())
    rows = []
    for place, each in enumerate(evidence):
        log_factor = values[best] - values[place]
        log_odds = log_factor + math.log(prior[best]) - math.log(prior[place])
        rows.append(
            {
                "log_marginal_likelihood": values[place],
                "se": errors[place],
                "method": each.get("method"),
                "bayes_factor": ratio_from_log(log_factor),
                "two_ln_bf": 2 * log_factor,
                "two_ln_bf_se": 0.0 if place == best else 2 * math.hypot(*errors[[best, place]]),
                "words": None if place == best else evidence_in_words(2 * log_factor),
                "prior_probability": prior[place],
                "probability": posterior[place],
                "probability_mcse": posterior_errors[place],
                "posterior_odds": ratio_from_log(log_odds),
                "log_posterior_odds": log_odds,
                "disagreements": each.get("disagreements") or [],
            }
        )
    return rows


def gather_criteria(results: Sequence[Result]) -> list[dict[str, Any]]:
    """Each model's criteria and predictive loss, and how far its LOO elpd is from the highest."""
    rows = [dict(result.summary.get("criteria") or {}) for result in results]
    for row, result in zip(rows, results, strict=True):
        if predictive := result.summary.get("predictive"):
            row["predictive_loss"] = predictive["loss"]["total"]
    scored = [(row, x) for row, x in zip(rows, results, strict=True) if "elpd_loo" in row]
    if len(scored) > 1:
        top, best = max(scored, key=lambda pair: pair[0]["elpd_loo"])
        for row, result in scored:
            paired = _paired_differences(result, best)
            row["elpd_loo_difference"] = row["elpd_loo"] - top["elpd_loo"]
            row["elpd_loo_difference_se"] = None if paired is None else error_of_sum(paired)
    return rows


def _paired_differences(result: Result, best: Result) -> np.ndarray | None:
    """None if the rows are in different orders, and equal values leave their pairing in doubt."""
    ours, theirs = (x.tables.get("observations", pd.DataFrame()) for x in (result, best))
    if not all({"value_id", "elpd_loo"} <= set(table) for table in (ours, theirs)):
        return None
    if not np.array_equal(ours["value_id"], theirs["value_id"]):
        if not ours["value_id"].is_unique:
            return None
        ours, theirs = ours.sort_values("value_id"), theirs.sort_values("value_id")
    return ours["elpd_loo"].to_numpy() - theirs["elpd_loo"].to_numpy()
