"""Traits seen only as an interval: censored values, and the liability behind ordered categories.

A liability has no scale of its own. It floats, with the QTL under the same priors as for a normal
trait, and each draw is divided by its residual standard deviation when it is reported.
"""

import math

import numpy as np

from gamete.core.jit import inner
from gamete.inference.truncated import draw_between, log_mass_between
from gamete.qtl.sampler.state import (
    ABOVE,
    EXACT,
    POLYGENIC,
    RESIDUAL,
    TERMS,
    Model,
    State,
    is_covariate,
    prior_precision,
    variance_prior,
)

_ALL = -1


@inner
def redraw_liability(rng: np.random.Generator, model: Model, state: State, fit: np.ndarray) -> None:
    for i in range(len(fit)):
        fit[i] = state.trait[i] - state.residual[i]
    if len(state.cuts):
        _move_cuts_and_noise(rng, model, state, fit)
        _rescale(rng, model, state, fit)
    sd = math.sqrt(state.variances[RESIDUAL])
    for i in range(len(fit)):
        category = model.category[i]
        if category == EXACT:
            continue
        if len(state.cuts):
            low, high = state.cuts[category], state.cuts[category + 1]
        elif category == ABOVE:
            low, high = model.trait[i], math.inf
        else:
            low, high = -math.inf, model.trait[i]
        state.residual[i] = sd * draw_between(rng, (low - fit[i]) / sd, (high - fit[i]) / sd)
        state.trait[i] = fit[i] + state.residual[i]


@inner
def _log_likelihood(model: Model, cuts: np.ndarray, fit: np.ndarray, sd: float, cut: int) -> float:
    """Of the categories on either side of one cut, or of `_ALL`."""
    total = 0.0
    for i in range(len(fit)):
        category = model.category[i]
        if category != EXACT and (cut == _ALL or cut - 1 <= category <= cut):
            low, high = cuts[category] - fit[i], cuts[category + 1] - fit[i]
            total += log_mass_between(low / sd, high / sd)
    return total


@inner
def _move_cuts_and_noise(
    rng: np.random.Generator, model: Model, state: State, fit: np.ndarray
) -> None:
    """Metropolis steps with the liabilities integrated out; given those, both could barely move."""
    cuts, variance = state.cuts, state.variances[RESIDUAL]
    sd, step = math.sqrt(variance), 3 / math.sqrt(model.n_observed)
    for cut in range(1, len(cuts) - 1):
        before = cuts[cut]
        after = before + sd * step * rng.standard_normal()
        if cut != model.fixed_cut and cuts[cut - 1] < after < cuts[cut + 1]:
            ratio = 0.5 * model.cut_precision * (before * before - after * after) / variance
            ratio -= _log_likelihood(model, cuts, fit, sd, cut)
            cuts[cut] = after
            if not ratio + _log_likelihood(model, cuts, fit, sd, cut) > -rng.standard_exponential():
                cuts[cut] = before

    change = rng.standard_normal() * math.exp(rng.random() * math.log(step))
    after = variance * math.exp(change)
    freedom, squares = variance_prior(model, state)
    ratio = 0.5 * (squares * (1 / variance - 1 / after) - freedom * change)
    ratio += _log_likelihood(model, cuts, fit, math.sqrt(after), _ALL)
    if ratio - _log_likelihood(model, cuts, fit, sd, _ALL) > -rng.standard_exponential():
        state.variances[RESIDUAL] = after


@inner
def _rescale(rng: np.random.Generator, model: Model, state: State, fit: np.ndarray) -> None:
    """Multiply everything by one factor, on which only the genetic and residual priors depend."""
    terms, cuts, variances = state.counts[TERMS], state.cuts, state.variances
    dimensions = int(len(model.eigenvalues) > 0)
    squares = model.polygenic_precision * variances[POLYGENIC]
    for term in range(terms):
        if not is_covariate(model, state, state.terms, term):
            squares += prior_precision(model, state, state.terms, term) * state.effects[term] ** 2
            dimensions += 1

    factor, current = 1.0, -math.inf
    for step in range(5):
        change = rng.standard_normal() / math.sqrt(dimensions + model.variance_freedom)
        tried = factor * math.exp(change) if step else 1.0
        value = (dimensions - model.variance_freedom) * math.log(tried) - squares * tried**2 / 2
        value -= model.variance_squares / (2 * variances[RESIDUAL] * tried * tried)
        if value > current - rng.standard_exponential():
            factor, current = tried, value

    for values in (state.effects[:terms], cuts):
        for index in range(len(values)):
            values[index] *= factor
    for index in range(len(variances)):
        variances[index] *= factor * factor
    for i in range(len(fit)):
        fit[i] *= factor
        state.polygenic[i] *= factor
