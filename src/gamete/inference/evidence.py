"""Bayes factors, the words for them, and the probabilities of models."""

import math
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from gamete.core.errors import InputError

ModelPrior = str | Sequence[float] | Mapping[str, float] | None

_SCALE = ((10, "very strong support"), (6, "strong evidence"), (2, "support"), (0, "weak support"))
WORD_STEPS = tuple(bound for bound, _ in _SCALE)
_LARGEST_LOG = math.log(np.finfo(float).max)
_FLAT_NAMES_SHOWN = 5


def two_ln_bayes_factor(probability: float, prior: float, draws: int) -> float:
    """Twice the log of posterior over prior odds, for a probability estimated from `draws` draws.

    An event seen always or never counts as missed or seen half a time, which bounds the result.
    """
    least = 0.5 / draws
    probability = min(max(probability, least), 1 - least)
    prior = min(max(prior, 1e-300), 1 - 1e-15)
    return 2 * math.log(probability / (1 - probability) * (1 - prior) / prior)


def evidence_in_words(two_ln_bf: float) -> str:
    """The usual scale for 2 ln BF, whose steps are at 0, 2, 6 and 10."""
    return next((words for bound, words in _SCALE if two_ln_bf >= bound), "against")


def ratio_from_log(log_ratio: float) -> float:
    """A Bayes factor or odds from its logarithm; infinite if it is too large for a float."""
    return math.exp(log_ratio) if log_ratio < _LARGEST_LOG else math.inf


def ratio_in_digits(log_ratio: float) -> str:
    """A Bayes factor or odds of any size as text, from its logarithm: 4.00, 4,862, 3.1e+1200."""
    if math.log(99.95) <= log_ratio < math.log(1e6):
        return f"{math.exp(log_ratio):,.0f}"
    if math.log(1e-3) <= log_ratio < math.log(1e6):
        return f"{math.exp(log_ratio):#.3g}"
    exponent, fraction = divmod(log_ratio / math.log(10), 1)
    digits, _, carry = f"{10**fraction:.1e}".partition("e")
    return f"{digits}e{int(exponent) + int(carry):+d}"


def log_mean_ratio(log_ratios: np.ndarray) -> np.ndarray:
    """The log of the mean of some ratios, from their logs along the first axis."""
    return np.logaddexp.reduce(log_ratios, axis=0) - math.log(len(log_ratios))


def prior_probabilities(prior: ModelPrior, names: Sequence[str]) -> np.ndarray:
    """From positive weights, in the models' order or by name. By default they are equal."""
    if prior is None:
        return np.full(len(names), 1 / len(names))
    if isinstance(prior, Mapping):
        by_name = {str(name): weight for name, weight in prior.items()}
        if by_name.keys() != set(names):
            raise InputError(
                f"--prior names {', '.join(by_name)}, but the models are {', '.join(names)}. "
                "Give a weight for each."
            )
        prior = [by_name[name] for name in names]
    try:
        weights = np.array(prior.split(",") if isinstance(prior, str) else prior, dtype=float)
    except (TypeError, ValueError):
        weights = np.empty(0)
    if weights.shape != (len(names),) or not (np.isfinite(weights) & (weights > 0)).all():
        raise InputError(
            f"--prior is {prior!r}. Give {len(names)} positive numbers separated by commas, one "
            f"each for {', '.join(names)}."
        )
    weights = np.maximum(weights / weights.max(), np.finfo(float).tiny)
    return weights / weights.sum()


def posterior_probabilities(log_marginals: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Of the models with these log marginal likelihoods and prior probabilities."""
    log_weights = log_marginals - log_marginals.max() + np.log(prior)
    weights = np.exp(log_weights - log_weights.max())
    return weights / weights.sum()


def probability_errors(probabilities: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """The probabilities' errors, to first order in independent errors of the log marginals."""
    slopes = np.diag(probabilities) - np.outer(probabilities, probabilities)
    # One less a probability near 1 would lose every digit, but each row sums to zero.
    np.fill_diagonal(slopes, 0)
    np.fill_diagonal(slopes, -slopes.sum(axis=1))
    return np.linalg.norm(slopes * errors, axis=1)


def require_shared_flat_priors(flat: Mapping[str, Collection[str]], way_out: str = "") -> None:
    """Refuse models unless all have flat priors on the same parameters, given by model name."""
    for model, parameters in flat.items():
        for other, others in flat.items():
            if unshared := [name for name in parameters if name not in others]:
                listed = ", ".join(unshared[:_FLAT_NAMES_SHOWN])
                listed += " and more" * (len(unshared) > _FLAT_NAMES_SHOWN)
                raise InputError(
                    f"There is no Bayes factor between {model!r} and {other!r}: only {model!r} has "
                    f"a flat prior on {listed}. The height of a flat prior is arbitrary, and "
                    "cancels only if both models have it, so any answer could be had. Give "
                    f"{listed} a proper prior{way_out}."
                )
