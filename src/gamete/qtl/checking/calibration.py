"""The error rate and the scale of the map that the cross itself shows.

A marker or an individual is judged against these, so that a map in the wrong units or a noisy
assay is one finding and not hundreds.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from gamete.genetics.cross import Chromosome, Cross
from gamete.genetics.hmm import MarkerModel
from gamete.inference.golden import golden_minimum
from gamete.qtl.checking.likelihood import log_likelihoods, select, stretched, typed_individuals

_SAMPLE_CALLS, _FEWEST_SAMPLED = 300_000, 30
_LEAST_ERROR, _MOST_ERROR = 1e-6, 0.3
_MOST_STRETCH = 200.0
_MOST_ROUNDS = 8
_SLIGHT = 1.0  # a gain in log likelihood


class Calibration(NamedTuple):
    model: MarkerModel  # with the fitted error rate, which is never below the stated one
    stretch: dict[str, float]  # of each chromosome's map
    evidence: float  # the log likelihood ratio of the fitted error rate to the stated one

    @property
    def typical_stretch(self) -> float:
        """One bad interval stretches its own chromosome, but not the typical one."""
        return float(np.median([*self.stretch.values(), 1.0]))


def sample(cross: Cross, calls: int = _SAMPLE_CALLS) -> Cross:
    """Enough of the genotyped individuals to fit a few numbers, taken evenly."""
    markers = sum(len(chromosome.markers) for chromosome in cross.chromosomes)
    typed = typed_individuals(cross)
    size = max(calls // markers, _FEWEST_SAMPLED)
    return select(cross, typed[:: math.ceil(len(typed) / size)]) if len(typed) else cross


def calibrate(cross: Cross, model: MarkerModel) -> Calibration:
    """Maximum likelihood, by turns over the stretches and the error rate."""
    few = sample(cross)
    least = min(max(model.error_prob, _LEAST_ERROR), _MOST_ERROR)
    model, evidence, stated = replace(model, error_prob=least), 0.0, None
    for _ in range(_MOST_ROUNDS):
        fits = {c.name: _fit_stretch(few, c, model) for c in few.chromosomes}
        stretch = {name: factor for name, (factor, _) in fits.items()}
        before = sum(value for _, value in fits.values())
        stated = before if stated is None else stated
        error, after = _maximise(partial(_at_error, few, stretch, model), least, _MOST_ERROR, 0.2)
        if after > before:
            model, evidence = replace(model, error_prob=error), after - stated
        if after - before < _SLIGHT:
            break
    return Calibration(model, stretch, evidence)


def at_stretch(cross: Cross, chromosome: Chromosome, model: MarkerModel, factor: float) -> float:
    return float(log_likelihoods(cross, stretched(chromosome, factor), model).sum())


def _fit_stretch(cross: Cross, chromosome: Chromosome, model: MarkerModel) -> tuple[float, float]:
    function = partial(at_stretch, cross, chromosome, model)
    factor, value = _maximise(function, 1 / _MOST_STRETCH, _MOST_STRETCH, 0.03)
    # Where the calls say next to nothing, the map stands.
    return (factor if value - function(1.0) > _SLIGHT else 1.0), value


def _at_error(cross: Cross, stretch: dict[str, float], model: MarkerModel, error: float) -> float:
    model = replace(model, error_prob=error)
    return sum(at_stretch(cross, c, model, stretch[c.name]) for c in cross.chromosomes)


def _maximise(
    function: Callable[[float], float], low: float, high: float, precision: float
) -> tuple[float, float]:
    near, far = np.log([low, high])
    place, lowest = golden_minimum(lambda x: -function(math.exp(x)), near, far, precision)
    return math.exp(place), -float(lowest)
