"""Posterior predictive checks, and the predictive loss of Gelfand and Ghosh (1998)."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from gamete.core.errors import InputError

Statistic = Callable[[np.ndarray], float]

EXTREME_TAIL = 0.01


class Predictions(NamedTuple):
    summary: dict[str, Any]
    columns: dict[str, np.ndarray]  # [observation, ...]
    replicated: dict[str, np.ndarray]  # each statistic, by replicate


def check_predictions(
    observed: np.ndarray, replicates: np.ndarray, statistics: Mapping[str, Statistic]
) -> Predictions:
    """Set `observed` beside `replicates` [draw, ...]. Missing observations are passed over."""
    replicates = np.asarray(replicates, dtype=float)
    if replicates.shape[1:] != observed.shape:
        raise InputError(
            f"Replicated data have shape {replicates.shape[1:]}, but the observed data have shape "
            f"{observed.shape}. Simulate one value for each that was observed."
        )
    present = np.isfinite(observed)
    if not present.any():
        raise InputError("Predictive checks need data, but every observation is missing.")
    values = np.vstack([observed[present], replicates[:, present]])
    if not np.isfinite(values).all():
        raise InputError("Replicated data hold NaN or infinity. Simulate finite values only.")
    mean, variance = values[1:].mean(axis=0), values[1:].var(axis=0)
    low, high = np.quantile(values[1:], [0.025, 0.975], axis=0, method="inverted_cdf")

    computed = _default_statistics(values)
    for name, statistic in statistics.items():
        computed[str(name)] = _apply(name, statistic, observed, replicates)
    fit, penalty = float(((values[0] - mean) ** 2).sum()), float(variance.sum())
    summary = {
        "replicates": len(replicates),
        "checks": {name: _check(each[0], each[1:]) for name, each in computed.items()},
        "coverage": float(((low <= values[0]) & (values[0] <= high)).mean()),
        "loss": {"total": fit + penalty, "fit": fit, "penalty": penalty},
    }
    columns = {}
    for name, column in {"mean": mean, "q2.5": low, "q97.5": high}.items():
        columns[f"predictive_{name}"] = whole = np.full(observed.shape, np.nan)
        whole[present] = column
    return Predictions(summary, columns, {name: each[1:] for name, each in computed.items()})


def _default_statistics(values: np.ndarray) -> dict[str, np.ndarray]:
    """Of each row of [data set, value], without those that are the same in all rows."""
    mean, sd = values.mean(axis=1), values.std(axis=1)
    scores = _standardise(values, axis=1)
    computed = {
        "mean": mean,
        "sd": sd,
        "skewness": np.einsum("ij,ij,ij->i", scores, scores, scores) / values.shape[1],
        "minimum": values.min(axis=1),
        "maximum": values.max(axis=1),
        # The observed row shares in the mean and sd, so that it is treated as any replicate is.
        "largest residual": np.abs(_standardise(values, axis=0)).max(axis=1),
    }
    if (values[0] == np.abs(values[0]).round()).all():
        computed["share of zeros"] = (values == 0).mean(axis=1)
    return {name: each for name, each in computed.items() if not _ties(each[0], each).all()}


def _standardise(values: np.ndarray, axis: int) -> np.ndarray:
    scores = values - values.mean(axis=axis, keepdims=True)
    sd = scores.std(axis=axis, keepdims=True)
    scores /= np.where(sd > 0, sd, np.inf)
    return scores


def _apply(
    name: str, statistic: Statistic, observed: np.ndarray, replicates: np.ndarray
) -> np.ndarray:
    """The statistic of the observed data, then of each replicate with the same values missing."""
    missing = np.isnan(observed)
    # Each call gets a copy, so a statistic that sorts in place harms nothing.
    answers = [statistic(np.where(missing, np.nan, data)) for data in (observed, *replicates)]
    try:
        values = np.array(answers, dtype=float).reshape(len(answers))
    except (TypeError, ValueError) as error:
        raise InputError(f"The statistic {name!r} must return one number.") from error
    if not np.isfinite(values).all():
        data = "a replicate" if np.isfinite(values[0]) else "the observed data"
        raise InputError(
            f"The statistic {name!r} is not finite for {data}. Define it for all data."
        )
    return values


def _ties(observed: float, replicated: np.ndarray) -> np.ndarray:
    """Equal but for rounding: the same counts summed in another order must still tie."""
    return np.abs(replicated - observed) <= 1e-13 * abs(observed) + 1e-9 * replicated.std()


def _check(observed: float, replicated: np.ndarray) -> dict[str, Any]:
    tied = _ties(observed, replicated)
    equal, above = float(tied.mean()), float((~tied & (replicated > observed)).mean())
    low, high = np.quantile(replicated, [0.025, 0.975], method="inverted_cdf")
    # Ties count against an alarm, and so do the data themselves, lest few replicates raise one.
    as_extreme = min(above + equal, 1 - above) * len(replicated)
    return {
        "observed": float(observed),
        "mean": float(replicated.mean()),
        "q2.5": float(low),
        "q97.5": float(high),
        "p_value": above + equal / 2,
        "extreme": (as_extreme + 1) / (len(replicated) + 1) < EXTREME_TAIL,
    }
