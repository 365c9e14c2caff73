"""Bayes factors, and the words for them."""

import math

_SCALE = ((10, "very strong support"), (6, "strong evidence"), (2, "support"), (0, "weak support"))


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
