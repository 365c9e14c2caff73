"""Posterior summaries and the convergence rule.

R-hat and effective sample sizes (ESS) follow Vehtari, Gelman, Simpson, Carpenter and Buerkner
(2021), Bayesian Analysis 16, 667-718. `halves` always means an array [half chain, draw].
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypedDict

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft
from scipy.special import ndtri

MAX_RHAT = 1.01
MIN_ESS = 400
MAX_PROBABILITY_ERROR = 0.02

# With fewer draws a chain, its halves are too short to show any autocorrelation.
_MIN_DRAWS = 10

Summary = TypedDict(
    "Summary",
    {
        "mean": float | None,
        "sd": float | None,
        "q2.5": float | None,
        "q50": float | None,
        "q97.5": float | None,
        "mcse": float | None,
        "ess": float | None,
        "ess_tail": float | None,
        "rhat": float | None,
    },
)


def summarise(draws: np.ndarray | Sequence[np.ndarray]) -> Summary:
    """Moments, quantiles and diagnostics of one quantity, from an array [chain, draw].

    Chains of unequal lengths (draws conditional on an event) are evenly thinned to the shortest
    for the diagnostics only. What is undefined is None: the diagnostics when a chain is too
    short, and everything when a draw is not finite. A constant has `mcse` 0 and no ESS or R-hat.
    """
    chains = [np.asarray(chain, dtype=float) for chain in draws]
    ascending = np.sort(np.concatenate(chains))
    summary = _describe(ascending)
    shortest = min(map(len, chains))
    if summary["sd"] is None or shortest < _MIN_DRAWS:
        return summary
    if summary["sd"] == 0:
        summary["mcse"] = 0.0
        return summary
    halves = _split(np.array([_thin(chain, shortest) for chain in chains]))
    if (ess_of_mean := _effective_size(halves)) is not None:
        summary["mcse"] = summary["sd"] / math.sqrt(ess_of_mean)
        summary["ess"], summary["rhat"] = _rank_diagnostics(halves)
        tails = [_effective_size(1.0 * (halves <= _quantile(ascending, p))) for p in (0.05, 0.95)]
        summary["ess_tail"] = min(filter(None, tails), default=None)
    return summary


def probability_error(indicator: np.ndarray) -> float:
    """The Monte Carlo error of the mean of `indicator` [chain, draw]; inf for too few draws."""
    if indicator.shape[1] < _MIN_DRAWS:
        return math.inf
    halves = _split(np.asarray(indicator, dtype=float))
    ess = _effective_size(halves)
    if ess is None:
        return 0.0
    # Noise ends the sum of autocorrelations early, which can hide a small lasting disagreement.
    between_halves = halves.mean(axis=1).var(ddof=1) / len(halves)
    return math.sqrt(max(halves.var(ddof=1) / ess, between_halves))


def shortfall(summary: Summary) -> float:
    """Roughly the factor by which the run must grow; at most 1 exactly when it has converged."""
    if summary["mcse"] == 0:
        return 0.0
    rhat, bulk = summary["rhat"], summary["ess"]
    if rhat is None or bulk is None:
        return math.inf
    ess = min(bulk, summary["ess_tail"] or math.inf)
    # Both 1 / ESS and R-hat squared less one fall in proportion to the number of draws.
    factor = max(MIN_ESS / ess, (rhat**2 - 1) / (MAX_RHAT**2 - 1))
    return _on_side_of_one(factor, met=rhat < MAX_RHAT and ess > MIN_ESS)


def probability_shortfall(error: float) -> float:
    """`shortfall` for a probability with this Monte Carlo error."""
    return _on_side_of_one((error / MAX_PROBABILITY_ERROR) ** 2, met=error < MAX_PROBABILITY_ERROR)


class Verdict(NamedTuple):
    shortfall: float  # for `run_chains`
    summary: dict[str, Any]  # the keys "converged" and "convergence" of a result


def judge(
    quantities: Mapping[str, Summary],
    probability_errors: Mapping[str, float],
    other_shortfalls: Mapping[str, float] | None = None,
) -> Verdict:
    """The convergence rule, on all that a fit reports."""
    shortfalls = {name: probability_shortfall(error) for name, error in probability_errors.items()}
    shortfalls |= {name: shortfall(quantity) for name, quantity in quantities.items()}
    shortfalls |= other_shortfalls or {}
    slowest = max(shortfalls, key=shortfalls.__getitem__)
    sizes = (ess for q in quantities.values() for ess in (q["ess"], q["ess_tail"]) if ess)
    figures = {
        "max_rhat": max((q["rhat"] for q in quantities.values() if q["rhat"]), default=None),
        "min_ess": min(sizes, default=None),
        "max_probability_mcse": max(probability_errors.values(), default=None),
        "slowest": slowest,
    }
    factor = shortfalls[slowest]
    return Verdict(factor, {"converged": factor <= 1, "convergence": figures})


def _on_side_of_one(factor: float, *, met: bool) -> float:
    """The rule's inequalities are strict, and rounding must not decide them."""
    return min(factor, 1.0) if met else max(factor, math.nextafter(1.0, 2.0))


def _describe(ascending: np.ndarray) -> Summary:
    """A summary with the moments and quantiles filled in."""
    mean = sd = lower = median = upper = None
    if len(ascending) and np.isfinite(ascending[[0, -1]]).all():
        lower, median, upper = (_quantile(ascending, level) for level in (0.025, 0.5, 0.975))
        # In units of the range no square overflows, and a constant's moments come out exact.
        span = float(ascending[-1] - ascending[0]) or 1.0
        scaled = (ascending - median) / span
        mean = median + span * float(scaled.mean())
        sd = span * float(scaled.std(ddof=1)) if len(ascending) > 1 else None
    return {
        "mean": mean,
        "sd": sd,
        "q2.5": lower,
        "q50": median,
        "q97.5": upper,
        "mcse": None,
        "ess": None,
        "ess_tail": None,
        "rhat": None,
    }


def _quantile(ascending: np.ndarray, level: float) -> float:
    """NumPy's default quantile, without its second sort."""
    position = level * (len(ascending) - 1)
    below, above = ascending[math.floor(position)], ascending[math.ceil(position)]
    return float(below + (above - below) * (position % 1))


def _thin(chain: np.ndarray, length: int) -> np.ndarray:
    return chain if len(chain) == length else chain[np.arange(length) * len(chain) // length]


def _split(chains: np.ndarray) -> np.ndarray:
    half = chains.shape[1] // 2
    return np.concatenate([chains[:, :half], chains[:, -half:]])


def _rank_diagnostics(halves: np.ndarray) -> tuple[float | None, float]:
    """Bulk ESS and R-hat of draws that are not all the same."""
    order = np.argsort(halves, axis=None)
    ascending = halves.ravel()[order]
    bulk = _normal_scores(ascending, order).reshape(halves.shape)
    rhat = _rhat(bulk)

    # Distances from the median fall and then rise, so a stable sort merely merges two runs.
    middle = len(ascending) // 2
    distance = np.abs(ascending - (ascending[middle - 1] + ascending[middle]) / 2)
    if np.ptp(distance) > 0:
        outward = np.argsort(distance, kind="stable")
        folded = _normal_scores(distance[outward], order[outward]).reshape(halves.shape)
        rhat = max(rhat, _rhat(folded))
    return _effective_size(bulk), rhat


def _normal_scores(ascending: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Blom's scores of the ranks, averaged over ties; `order` says where each value belongs."""
    count = len(ascending)
    edges = np.flatnonzero(np.concatenate([[True], ascending[1:] != ascending[:-1], [True]]))
    mean_ranks = (edges[:-1] + edges[1:] + 1) / 2
    scores = np.empty(count)
    scores[order] = np.repeat(ndtri((mean_ranks - 0.375) / (count + 0.25)), np.diff(edges))
    return scores


def _rhat(halves: np.ndarray) -> float:
    length = halves.shape[1]
    if (halves == halves[:, :1]).all():
        return math.inf
    within = halves.var(axis=1, ddof=1).mean()
    return math.sqrt((length - 1) / length + halves.mean(axis=1).var(ddof=1) / within)


def _effective_size(halves: np.ndarray) -> float | None:
    """The ESS of the mean by Geyer's initial monotone sequence; None for a constant."""
    span = np.ptp(halves)
    if span == 0:
        return None
    correlation = _autocorrelation(halves / span)
    last = (len(correlation) - 3) // 2
    pairs = correlation[0 : 2 * last : 2] + correlation[1 : 2 * last : 2]
    kept = int(np.argmax(np.append(pairs, 0) <= 0))
    # The one further even lag steadies the estimate for antithetic chains, as does the floor.
    time = 2 * np.minimum.accumulate(pairs[:kept]).sum() - 1 + max(correlation[2 * kept], 0)
    return float(halves.size / max(time, 1 / math.log10(halves.size)))


def _autocorrelation(halves: np.ndarray) -> np.ndarray:
    """By lag, over all chains together: a difference between chains counts as correlation."""
    length = halves.shape[1]
    means = halves.mean(axis=1, keepdims=True)
    padded = 2 * next_fast_len(length, real=True)
    spectrum = rfft(halves - means, padded)
    # Averaging the power spectra first leaves a single inverse transform.
    power = (spectrum.real**2 + spectrum.imag**2).mean(axis=0)
    covariance = irfft(power, padded)[:length] / length
    within = covariance[0] * length / (length - 1)
    correlation = 1 - (within - covariance) / (covariance[0] + means.var(ddof=1))
    correlation[0] = 1
    return correlation
