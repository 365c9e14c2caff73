"""Where a chain begins."""

from collections.abc import Iterator, Mapping

import numpy as np

from gamete.core.errors import InputError
from gamete.inference.samplers.model import Model

_NEAR_TRIES = 200
_WIDER_TRIES = 2000
_WIDEST = 1e6


def given_start(model: Model, rng: np.random.Generator) -> np.ndarray:
    """NaN where the user gives none."""
    start = model.start(rng) if callable(model.start) else model.start
    theta = np.full(model.size, np.nan)
    entries = start.items() if isinstance(start, Mapping) else [(None, start)] * (start is not None)
    for name, value in entries:
        places = model.places(name)
        try:
            theta[places] = np.asarray(value, float).ravel()
        except (TypeError, ValueError):
            count = f"{len(places):,} number{'s' * (len(places) > 1)}"
            raise InputError(f"start must give {count} for {name or 'the model'}.") from None
    outside = (theta < model.layout.lower) | (theta > model.layout.upper) | np.isinf(theta)
    for i in np.flatnonzero(outside | (model.whole & (theta > np.floor(theta)))):
        raise InputError(
            f"start gives {model.names[i]} the value {theta[i]}, which it cannot take."
        )
    return theta


def candidate_starts(model: Model, theta: np.ndarray, rng: np.random.Generator) -> Iterator:
    """`theta` with its gaps filled at random: first within 2 of 0 or of a bound, then wider."""
    low, high, gaps = model.layout.lower, model.layout.upper, np.isnan(theta)
    reaches = [2.0] * _NEAR_TRIES + np.geomspace(2, _WIDEST, _WIDER_TRIES).tolist()
    for attempt, reach in enumerate(reaches if gaps.any() else [0.0]):
        uniform = rng.random(model.size)
        if attempt % 4 > 1:  # ordered parameters are common, and chance seldom gives them
            uniform = np.sort(uniform)[:: 1 if attempt % 2 else -1]
        distance = (1 + 2 * reach) ** (2 * uniform - 1)
        with np.errstate(invalid="ignore"):
            guesses = np.select(
                [np.isfinite(high - low), np.isfinite(low), np.isfinite(high)],
                [low + (high - low) * uniform, low + distance, high - distance],
                reach * (2 * uniform - 1),
            )
        whole = np.round(guesses).clip(np.ceil(low), np.floor(high))
        yield np.where(gaps, np.where(model.whole, whole, guesses), theta)
