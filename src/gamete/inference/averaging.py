"""The posterior of a quantity when the model is uncertain: a mixture of the models' posteriors."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gamete.inference.diagnostics import summarise
from gamete.inference.quantiles import LEVELS, QUANTILES


def average_draws(
    draws: Sequence[np.ndarray], probabilities: np.ndarray, errors: np.ndarray | None = None
) -> dict[str, float]:
    """Mean, sd, Monte Carlo error and quantiles over models, from each one's [chain, draw].

    The models may have any numbers of draws. `errors` is as in `average_summaries`.
    """
    # A quantity that a model fixes has no spread and no error, even if given as a single draw.
    summaries = [
        summarise(each) if np.ptp(each) else {"mean": each.flat[0], "sd": 0, "mcse": 0}
        for each in (np.asarray(each, dtype=float) for each in draws)
    ]
    moments = average_summaries(summaries, probabilities, errors)
    return moments | mixture_quantiles(draws, probabilities)


def average_summaries(
    summaries: Sequence[Mapping[str, Any]],
    probabilities: np.ndarray,
    errors: np.ndarray | None = None,
) -> dict[str, float]:
    """The mixture's "mean", "sd" and "mcse", from those of each model. What is unknown is NaN.

    `errors` are the standard errors of the log marginal likelihoods behind the probabilities.
    Without them, "mcse" takes the probabilities as exact.
    """
    means, sds, mcses = (
        np.array([summary.get(key) for summary in summaries], dtype=float)
        for key in ("mean", "sd", "mcse")
    )
    mean = float(probabilities @ means)
    # The variance within models plus that between them, in a form that cancels no digits.
    sd = math.sqrt(probabilities @ (sds**2 + (means - mean) ** 2))
    noise = mcses**2 if errors is None else mcses**2 + ((means - mean) * errors) ** 2
    return {"mean": mean, "sd": sd, "mcse": math.sqrt(probabilities**2 @ noise)}


def mixture_quantiles(draws: Sequence[np.ndarray], probabilities: np.ndarray) -> dict[str, float]:
    """Each model's draws share its probability equally."""
    sizes = [np.size(each) for each in draws]
    values = np.concatenate([np.ravel(each) for each in draws]).astype(float)
    weights = np.repeat(probabilities / sizes, sizes)
    found = np.quantile(values, LEVELS, weights=weights, method="inverted_cdf")
    return dict(zip(QUANTILES, found.tolist(), strict=True))
