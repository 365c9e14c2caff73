"""Sampling over models: Carlin and Chib's product space, or a user's reversible jumps.

The chain runs under weights that share its time evenly. Dividing them out gives the Bayes factors.
"""

import contextlib
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from gamete.core.errors import InputError
from gamete.inference.chains import Run, Samples
from gamete.inference.diagnostics import Verdict, judge, probability_error
from gamete.inference.evidence import posterior_probabilities
from gamete.inference.marginal.bridge import bridge_sampling
from gamete.inference.marginal.estimate import Estimate, Fit, UnavailableError, shares_of_mean
from gamete.inference.marginal.evidence import DISAGREEING_ERRORS, FAULTS, require_estimable
from gamete.inference.samplers.budget import Budget
from gamete.inference.samplers.jumps import Jump, link_models
from gamete.inference.samplers.posterior import (
    Posterior,
    describe_draws,
    describe_steps,
    draws_in_slot,
    require_movement,
)
from gamete.inference.samplers.scouting import mode_between_chains
from gamete.inference.samplers.slots import Slot
from gamete.inference.samplers.switches import JUMPS, PRODUCT_SPACE
from gamete.inference.samplers.switching import (
    Space,
    SwitchingWalker,
    balance_weights,
    pilot_draws,
)

MAX_LOG_FACTOR_ERROR = 0.05

_PILOT_DRAWS = 100
_PILOT_DRAWS_FOR_EACH_PARAMETER = 5


class Standing(NamedTuple):
    factors: list[Estimate]  # log Bayes factors to the model with most evidence
    probability_errors: np.ndarray
    posteriors: list[Posterior]
    verdict: Verdict

    @property
    def shortfall(self) -> float:
        return self.verdict.shortfall


class Chosen(NamedTuple):
    run: Run
    standing: Standing
    steps: list[Any]  # by model
    disagreements: list[list[str]]  # by model
    method: dict[str, Any]


def run_pilots(slots: Sequence[Slot], budget: Budget) -> list[Fit]:
    largest = min(max(slot.model.size for slot in slots), 200)
    drawn = pilot_draws(slots, budget, _PILOT_DRAWS + _PILOT_DRAWS_FOR_EACH_PARAMETER * largest)
    return [Fit(slot, *draws, budget.rng) for slot, draws in zip(slots, drawn, strict=True)]


def sample_models(
    pilots: Sequence[Fit],
    names: Sequence[str],
    jumps: Sequence[Jump] | None,
    prior: np.ndarray,
    budget: Budget,
) -> Chosen:
    slots, count, walkers = [pilot.slot for pilot in pilots], len(pilots), list[SwitchingWalker]()
    if jumps is None:
        space = Space(PRODUCT_SPACE, list(map(_with_pseudo_prior, pilots, names)))
    else:
        draws = [pilot.thetas.reshape(-1, pilot.slot.model.size) for pilot in pilots]
        links = link_models([slot.model for slot in slots], names, jumps, draws, budget.rng)
        space = Space(JUMPS, slots, links)
    bridges = [_bridge(pilot) for pilot in pilots]
    guesses = [-x.value for x in bridges if x] if all(bridges) else [0.0] * count
    log_weights = balance_weights(space, np.array(guesses), np.full(count, 1 / count), budget)

    def start(rng: np.random.Generator) -> SwitchingWalker:
        walkers.append(SwitchingWalker(space, log_weights, len(walkers) % count, rng))
        return walkers[-1]

    def describe(samples: Samples) -> Standing:
        require_movement(walkers)
        return _weigh_models(samples, slots, names, log_weights, prior)

    run, standing = budget.converge(start, describe)
    visited = run.samples["slot"]
    shares = np.bincount(visited.ravel(), minlength=count) / visited.size
    method = {
        "method": "Carlin and Chib's method" if jumps is None else "reversible jump",
        "switch_rate": float(np.diff(visited).astype(bool).sum() / visited.size),
        "levels": [
            {"name": name, "log_weight": log_weight, "share": share}
            for name, log_weight, share in zip(names, log_weights, shares, strict=True)
        ],
    }
    steps = [describe_steps(walkers, slot) for slot in range(count)]
    return Chosen(run, standing, steps, list(_disagreements(standing.factors, bridges)), method)


def _with_pseudo_prior(pilot: Fit, name: str) -> Slot:
    try:
        require_estimable(pilot)
        return pilot.slot._replace(reference=pilot.student)
    except UnavailableError as error:
        raise InputError(f"No pseudo-prior can be fitted for {name}. {error}") from None


def _bridge(pilot: Fit) -> Estimate | None:
    """None if it cannot be had, or if chains on separate modes leave their weights unknown."""
    with contextlib.suppress(*FAULTS):
        require_estimable(pilot)
        if mode_between_chains(pilot.walker, pilot.thetas, pilot.parts) is None:
            return bridge_sampling(pilot)
    return None


def _weigh_models(
    samples: Samples,
    slots: Sequence[Slot],
    names: Sequence[str],
    log_weights: np.ndarray,
    prior: np.ndarray,
) -> Standing:
    """Averages each move's chances of the models, which vary far less than the visits do."""
    chances = np.moveaxis(samples["log_chances"], -1, 0)
    for name, own in zip(names, chances, strict=True):
        if own.max() == -np.inf:
            raise InputError(
                f"No move could reach {name}. Check that the jumps land inside its bounds, or "
                "allow a longer run."
            )
    log_shares, terms = map(np.array, zip(*map(shares_of_mean, chances), strict=True))
    logs = log_shares - log_weights
    best, probabilities = logs.argmax(), posterior_probabilities(logs, prior)
    factors = [
        Estimate(log - logs[best], probability_error(term - terms[best]))
        for log, term in zip(logs, terms, strict=True)
    ]
    overall = np.tensordot(probabilities, terms, 1)
    errors = probabilities * [probability_error(term - overall) for term in terms]

    posteriors = [
        describe_draws(slot.model, *draws_in_slot(samples, number, slot.model))
        for number, slot in enumerate(slots)
    ]
    verdict = judge(
        {
            f"{parameter} of {name}": summary
            for name, posterior in zip(names, posteriors, strict=True)
            for parameter, summary in posterior.parameters.items()
        },
        {f"P({name})": error for name, error in zip(names, errors, strict=True)},
        {
            f"the Bayes factor of {name}": ((factor.se or 0) / MAX_LOG_FACTOR_ERROR) ** 2
            for name, factor in zip(names, factors, strict=True)
        },
    )
    return Standing(factors, errors, posteriors, verdict)


def _disagreements(
    factors: Sequence[Estimate], bridges: Sequence[Estimate | None]
) -> Iterator[list[str]]:
    """Nothing else would show an auxiliary's density that is not that of its draws."""
    of_best = bridges[int(np.argmax([factor.value for factor in factors]))]
    for factor, own in zip(factors, bridges, strict=True):
        sentences = []
        if own and of_best:
            gap = abs(factor.value - (own.value - of_best.value))
            if gap > DISAGREEING_ERRORS * math.hypot(*(x.se or 0 for x in (factor, own, of_best))):
                sentences.append(
                    f"Bridge sampling of the pilot runs gives a log Bayes factor {gap:.3g} away, "
                    "more than the errors allow. Check the densities of any auxiliaries, and "
                    "that each model converges alone."
                )
        yield sentences
