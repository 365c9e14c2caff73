"""Information criteria from draws of the log likelihood, each with its reasons for doubt.

DIC follows Spiegelhalter, Best, Carlin and van der Linde (2002), and leave-one-out and WAIC follow
Vehtari, Gelman and Gabry (2017). ArviZ smooths the importance weights; it no longer offers WAIC.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from gamete.inference.diagnostics import summarise

_HIGHEST_K = 0.7
_FINITE_VARIANCE_K = 0.5
_HIGHEST_WAIC_VARIANCE = 0.4
_FEWEST_EFFECTIVE_WEIGHTS = 100
_MAXIMUM_SLACK = 0.05  # in log likelihood: the most by which an optimiser may stop short
_BLOCK = 256  # observations at a time, which bounds the temporary arrays


class Criteria(NamedTuple):
    figures: dict[str, float]
    unreliable: dict[str, str]  # a sentence for each figure that should not be trusted
    columns: dict[str, np.ndarray]  # by observation


def deviance_criteria(log_likelihood: np.ndarray, at_mean: float | None) -> Criteria:
    """DIC with pD as half the deviance's variance, and as its mean less its value at the mean."""
    mean = -2 * float(log_likelihood.mean())
    figures, unreliable = {"mean_deviance": mean}, {}
    if at_mean is not None and math.isfinite(at_mean):
        effective = mean + 2 * float(at_mean)
        figures |= {"dic_plug_in": mean + effective, "pd_plug_in": effective}
        # A likelihood that is the same at every draw leaves only rounding error.
        if effective < -1e-9 * abs(mean):
            unreliable["dic_plug_in"] = (
                f"The plug-in DIC is unreliable: its pD is negative ({effective:.3g}), so the "
                "posterior mean fits worse than a typical draw, as when there are several modes."
            )
    if log_likelihood.size > 1:
        effective = 2 * float(log_likelihood.var(ddof=1))
        figures |= {"dic_variance": mean + effective, "pd_variance": effective}
    return Criteria(figures, unreliable, {})


def schwarz_criterion(
    log_likelihood: np.ndarray, at_maximum: float, parameters: int, observations: int
) -> Criteria:
    """BIC on the scale of the deviance, so that lower is better."""
    highest, unreliable = max(float(at_maximum), float(log_likelihood.max())), {}
    if highest > at_maximum + _MAXIMUM_SLACK:
        unreliable["bic"] = (
            "BIC is unreliable: a draw fits better than the maximum that was found. It uses that "
            "draw, and the true BIC may be lower."
        )
    bic = -2 * highest + parameters * math.log(observations)
    return Criteria({"bic": bic, "parameter_count": parameters}, unreliable, {})


def pointwise_criteria(pointwise: np.ndarray) -> Criteria:
    """Leave-one-out, WAIC and conditional predictive ordinates, from [chain, draw, observation]."""
    draws = pointwise.shape[0] * pointwise.shape[1]
    if draws < 2:
        return Criteria({}, {}, {})
    # One efficiency serves all observations: it only sets how much of the tail is smoothed.
    efficiency = min(1.0, (summarise(pointwise.sum(axis=2))["ess"] or draws) / draws)
    blocks = [
        _score_block(pointwise[:, :, start : start + _BLOCK], efficiency)
        for start in range(0, pointwise.shape[2], _BLOCK)
    ]
    fitted, log_cpo, variance, loo, k = np.concatenate(blocks, axis=1)
    columns = {"log_cpo": log_cpo, "elpd_loo": loo, "elpd_waic": fitted - variance, "pareto_k": k}

    figures = {"lpml": float(log_cpo.sum())}
    for name in ("loo", "waic"):
        elpd = columns[f"elpd_{name}"]
        figures[f"elpd_{name}"] = float(elpd.sum())
        figures[f"elpd_{name}_se"] = error_of_sum(elpd)
        figures[f"p_{name}"] = float((fitted - elpd).sum())
    limit = min(_HIGHEST_K, 1 - 1 / math.log10(draws))
    figures["pareto_k_limit"] = limit
    figures["max_pareto_k"] = float(np.fmax.reduce(k))
    figures["high_pareto_k"] = int((k > limit).sum())
    return Criteria(figures, _pointwise_doubts(k, limit, variance), columns)


def error_of_sum(terms: np.ndarray) -> float:
    """The standard error of a sum over observations, as ArviZ defines it."""
    return math.sqrt(len(terms) * terms.var())


def _score_block(block: np.ndarray, efficiency: float) -> np.ndarray:
    """[log mean density, log harmonic mean, variance, leave-one-out, Pareto k; observation]."""
    terms = np.ascontiguousarray(block.reshape(-1, block.shape[2]).T, dtype=float)
    log_draws = math.log(terms.shape[1])
    fitted = logsumexp(terms, axis=1) - log_draws
    log_cpo = log_draws - logsumexp(-terms, axis=1)
    left_out = [_leave_out(*each, efficiency) for each in zip(terms, log_cpo, strict=True)]
    return np.vstack([fitted, log_cpo, terms.var(axis=1, ddof=1), np.transpose(left_out)])


def _leave_out(terms: np.ndarray, log_cpo: float, efficiency: float) -> tuple[float, float]:
    """One observation's leave-one-out log density and Pareto k."""
    from arviz_stats.base import array_stats

    try:
        with np.errstate(all="ignore"):
            elpd, k, _ = array_stats.loo(terms[None], r_eff=efficiency)
    except ValueError:  # too few draws, or no two different values in the tail
        elpd = k = math.nan
    if np.isfinite([elpd, k]).all():
        return float(elpd), float(k)
    # No tail could be fitted. Either the weights take a few values, as with a discrete parameter,
    # and need no smoothing; or a few draws have all the weight.
    weights = np.exp(terms.min() - terms)
    spread_out = weights.sum() ** 2 >= _FEWEST_EFFECTIVE_WEIGHTS * (weights**2).sum()
    return log_cpo, math.nan if spread_out else math.inf


def _pointwise_doubts(k: np.ndarray, limit: float, variance: np.ndarray) -> dict[str, str]:
    doubts = {}
    if (k > limit).any():
        advice = "Take more draws." if limit < _HIGHEST_K else "Look for outliers or overfitting."
        doubts["elpd_loo"] = (
            f"LOO is unreliable: Pareto k is above {limit:.2g} for {_count(k, limit)}. {advice}"
        )
    if (variance > _HIGHEST_WAIC_VARIANCE).any():
        doubts["elpd_waic"] = (
            f"WAIC is unreliable: the log likelihood's variance is above {_HIGHEST_WAIC_VARIANCE} "
            f"for {_count(variance, _HIGHEST_WAIC_VARIANCE)}."
        )
    if (k > _FINITE_VARIANCE_K).any():
        doubts["lpml"] = (
            "LPML is unreliable: the harmonic mean behind the CPO is unstable (Pareto k above "
            f"{_FINITE_VARIANCE_K}) for {_count(k, _FINITE_VARIANCE_K)}."
        )
    return doubts


def _count(values: np.ndarray, limit: float) -> str:
    above, worst = int((values > limit).sum()), int(np.nanargmax(values)) + 1
    if above == 1:
        return f"observation {worst}"
    return f"{above:,} of {len(values):,} observations, most of all for number {worst}"
