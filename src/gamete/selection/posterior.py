"""What enumeration and sampling both find, and the summary and tables made from it."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gamete.core.result import Draws
from gamete.inference.subsets.problem import Models
from gamete.selection.regression import Regression
from gamete.selection.scoring import Scored

_MOST_FITTED = 5000


class Posterior(NamedTuple):
    inclusion: np.ndarray  # [term]
    errors: np.ndarray  # [term]: Monte Carlo errors of those, NaN where too rare to matter
    sizes: np.ndarray  # [number of terms]
    best: Models
    mean: np.ndarray  # [column]
    sd: np.ndarray
    parameters: dict[str, Any]
    draws: Draws
    summary: dict[str, Any]  # "converged", and what only one method has
    tables: dict[str, pd.DataFrame]


def label_draws(
    scalars: dict[str, np.ndarray], beta: np.ndarray, included: np.ndarray, coords: dict[str, list]
) -> Draws:
    """Each array is [chain, draw, ...]. `coords` names each "coefficient" and "term"."""
    variables: dict[str, tuple[tuple[str, ...], np.ndarray]] = {
        "beta": (("chain", "draw", "coefficient"), beta),
        "included": (("chain", "draw", "term"), included),
    }
    return Draws(variables | {name: (("chain", "draw"), x) for name, x in scalars.items()}, coords)


def describe_models(regression: Regression, scored: Scored, best: Models) -> list[dict[str, Any]]:
    """Bayes factors and BIC are against the model with none of the terms."""
    models = []
    for padded, log_weight, probability in zip(*best, strict=True):
        terms = [regression.terms[term] for term in padded if term >= 0]
        log_factor = float(log_weight - scored.problem.design.log_sizes[len(terms)])
        model = {
            "terms": terms,
            "probability": None if math.isnan(probability) else float(probability),
        }
        if scored.log_evidence is None:
            models.append(model | {"bic": -2 * log_factor + 0.0})
        else:
            evidence = scored.log_evidence + log_factor
            models.append(
                model | {"log_bayes_factor": log_factor, "log_marginal_likelihood": evidence}
            )
    return models


def tabulate(
    regression: Regression, posterior: Posterior, models: list[dict[str, Any]]
) -> dict[str, pd.DataFrame]:
    matrix, kept = regression.matrix, regression.kept
    chances = np.append(
        np.ones(regression.fixed), np.repeat(posterior.inclusion, regression.widths)
    )
    some = slice(None, None, math.ceil(len(matrix.rows) / _MOST_FITTED))
    spreads = np.array([matrix.columns[column].std(ddof=1) for column in kept])
    summaries = posterior.parameters.values()
    figures = {key: np.array([x[key] for x in summaries], float) for key in next(iter(summaries))}
    columns: dict[str, dict[str, Any]] = {
        "inclusion": {
            "term": regression.terms,
            "columns": regression.widths,
            "probability": posterior.inclusion,
            "mcse": posterior.errors,
        },
        "coefficients": {
            "name": regression.names,
            "term": regression.owners,
            "probability": chances,
            "mean": posterior.mean,
            "sd": posterior.sd,
            "column_sd": np.append(0, spreads),
        },
        "parameters": {"name": list(posterior.parameters), **figures},
        "models": {key: [model[key] for model in models] for key in models[0]},
        "sizes": {"n_terms": np.arange(len(posterior.sizes)), "probability": posterior.sizes},
        "fitted": {
            "observed": matrix.response[some],
            "fitted": posterior.mean[0] + posterior.mean[1:] @ matrix.columns[:, some][kept],
        },
    }
    columns["models"]["terms"] = [" + ".join(model["terms"]) for model in models]
    columns["models"]["probability"] = posterior.best.probability
    return {name: pd.DataFrame(table) for name, table in columns.items()} | posterior.tables
