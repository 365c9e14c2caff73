"""The best subsets, and their probabilities as estimated from draws.

Weights are exact, so only their total is estimated. A diffuse posterior never repeats a subset,
and seldom visits its best ones. Raising the weights to ever higher powers draws chains onto those,
where the total can be measured, and bridge sampling carries it back down that ladder.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gamete.inference.chains import Samples
from gamete.inference.evidence import log_mean_ratio
from gamete.inference.subsets.chain import Pilot, SubsetChain
from gamete.inference.subsets.problem import Models

_FEWEST_MEETINGS = 100
_ENOUGH_COVERAGE = 0.5  # of the probability, by the subsets seen
_HIGHEST_POWER = 16  # chains that have not met by then are stuck apart
_MOST_WORK = 3  # terms drawn on all rungs, over those of the run itself
_STEP = 1.5  # of the power, times the spread of the log weights
_FEWEST_RUNG_DRAWS, _MOST_RUNG_DRAWS, _SETTLING_SWEEPS = 100, 500, 25  # for each of two chains


class _Rung(NamedTuple):
    """Draws from the weights raised to a power. The halves of them are independent."""

    power: float
    log_ratio: float  # of the total of the weights to that of their powers
    terms: np.ndarray  # [draw, place]
    log_weights: np.ndarray  # not raised


def best_sampled(pilot: Pilot, samples: Samples, count: int, *, climb: bool = True) -> Models:
    """If the total is out of reach, these are only the best seen, with probabilities of NaN.

    Without `climb` there are no further sweeps.
    """
    rungs, log_total = [], math.nan
    for rung in _climb(pilot, samples):
        rungs.append(rung)
        meetings, estimate = _meet(rung)
        if math.isnan(log_total):
            log_total = estimate
        if not climb or meetings >= max(_ENOUGH_COVERAGE * len(rung.terms), _FEWEST_MEETINGS):
            break
    terms = np.concatenate([rung.terms for rung in rungs])
    first_seen, _ = _distinct(terms)
    log_weights = np.concatenate([rung.log_weights for rung in rungs])[first_seen]
    log_total = np.maximum(log_total, np.logaddexp.reduce(log_weights))
    best = np.argsort(-log_weights, kind="stable")[:count]
    return Models(terms[first_seen[best]], log_weights[best], np.exp(log_weights[best] - log_total))


def _climb(pilot: Pilot, samples: Samples) -> Iterator[_Rung]:
    """The first rung is the run itself. Each other has at most a quarter as many draws."""
    terms = samples["terms"].reshape(-1, pilot.problem.cap)
    rung = _Rung(1.0, 0.0, terms, samples["log_weight"].ravel())
    yield rung
    draws = min(len(terms) // 8, _MOST_RUNG_DRAWS)
    if draws < _FEWEST_RUNG_DRAWS:
        return
    chains = [SubsetChain(pilot, rng) for rng in np.random.default_rng(0).spawn(2)]
    for chain in chains:
        chain.sample(1, draws)
    work_left = _MOST_WORK * np.count_nonzero(terms >= 0)
    while rung.power < _HIGHEST_POWER:
        step = _STEP / max(rung.log_weights.std(), _STEP / rung.power)
        power, halves = rung.power + step, []
        for chain in chains:
            chain.problem = pilot.problem.sharpened(power)
            chain.sample(1, _SETTLING_SWEEPS)
            halves.append(chain.sample(draws, 1))
        log_weights = np.concatenate([half["log_weight"] for half in halves]) / power
        bridge = log_mean_ratio(-step / 2 * log_weights)
        bridge -= log_mean_ratio(step / 2 * rung.log_weights)
        terms = np.concatenate([half["terms"] for half in halves])
        rung = _Rung(power, rung.log_ratio + bridge, terms, log_weights)
        yield rung
        if (work_left := work_left - np.count_nonzero(terms >= 0)) < 0:
            return


def _meet(rung: _Rung) -> tuple[int, float]:
    """How many draws are of subsets that the other half saw, and the log total if enough are.

    The subsets seen by one half have a known weight, and their probability is the share of the
    other half's draws that fall among them.
    """
    first_seen, visits = _distinct(rung.terms)
    one, other = (np.bincount(x, minlength=len(first_seen)) for x in np.array_split(visits, 2))
    meetings = int(one[other > 0].sum() + other[one > 0].sum())
    if meetings < _FEWEST_MEETINGS:
        return meetings, math.nan
    chances = (one > 0) * other.sum() + (other > 0) * one.sum()
    known = np.logaddexp.reduce(rung.power * rung.log_weights[first_seen] + np.log(chances))
    return meetings, rung.log_ratio + known - math.log(meetings)


def _distinct(terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each distinct subset first occurs, and which of them each draw is."""
    keys = np.ascontiguousarray(terms).view(f"V{terms[0].nbytes}").ravel()
    _, first_seen, visits = np.unique(keys, return_index=True, return_inverse=True)
    return first_seen, visits
