"""What the estimators share: the fit that they start from, and means with their errors."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gamete.inference.diagnostics import probability_error
from gamete.inference.samplers.slots import Slot
from gamete.inference.samplers.state import LIKELIHOOD, PRIOR, log_posterior
from gamete.inference.samplers.student import Student, fit_student
from gamete.inference.samplers.walker import Walker

DRAWS_FOR_EACH_PARAMETER = 20
_FEWEST_DRAWS = 40  # of each chain


class Estimate(NamedTuple):
    """Of a logarithm."""

    value: float
    se: float | None


class UnavailableError(Exception):
    """This estimate cannot be had. The message is a sentence for the report."""


@dataclass(frozen=True, eq=False)
class Fit:
    """Draws of a slot. The first half of each chain fits a t, and the second is judged by it."""

    slot: Slot
    thetas: np.ndarray  # [chain, draw, parameter]
    parts: np.ndarray
    rng: np.random.Generator

    @cached_property
    def walker(self) -> Walker:
        return Walker([self.slot], self.rng, start=self.best)

    @cached_property
    def best(self) -> np.ndarray:
        """The highest draw of the first halves, on the free scale: there it is never at a bound."""
        heights = log_posterior(self.parts[:, : self.half + 1])
        return self.thetas[np.unravel_index(heights.argmax(), heights.shape)]

    @property
    def half(self) -> int:
        return self.thetas.shape[1] // 2

    @cached_property
    def _free_and_jacobian(self) -> tuple[np.ndarray, np.ndarray]:
        return self.walker.to_free(self.thetas)

    @property
    def free(self) -> np.ndarray:
        return self._free_and_jacobian[0]

    @cached_property
    def student(self) -> Student:
        chains, draws, size = self.free.shape
        if draws < _FEWEST_DRAWS or chains * draws < DRAWS_FOR_EACH_PARAMETER * size:
            raise UnavailableError(f"There are too few draws for {size:,} parameters.")
        if (student := fit_student(self.free[:, : self.half])) is None:
            raise UnavailableError("A parameter is constant, or follows from the others.")
        return student

    def log_ratios(self) -> tuple[np.ndarray, np.ndarray]:
        """Posterior over t: at the second halves [chain, draw], and at fresh draws of the t."""
        student, later = self.student, slice(self.half, None)
        heights = self.parts[..., LIKELIHOOD] + self.parts[..., PRIOR] + self._free_and_jacobian[1]
        fresh = student.draw(self.rng, self.free[..., 0].size)
        return (
            heights[:, later] - student.log_density(self.free[:, later]),
            log_posterior(self.walker.weigh(fresh)) - student.log_density(fresh),
        )


def shares_of_mean(logs: np.ndarray) -> tuple[float, np.ndarray]:
    """The log of the mean of exp(`logs`), and each term over that mean."""
    if not np.isfinite(largest := logs.max()):
        raise UnavailableError("The draws and the posterior do not overlap.")
    terms = np.exp(logs - largest)
    return float(largest + math.log(terms.mean())), terms / terms.mean()


def log_mean(logs: np.ndarray) -> Estimate:
    """From draws [chain, draw], or from independent ones [draw]."""
    value, shares = shares_of_mean(logs)
    if logs.ndim == 1:
        return Estimate(value, float(shares.std()) / math.sqrt(len(shares)))
    return Estimate(value, probability_error(shares))


def difference(first: Estimate, second: Estimate) -> Estimate:
    """Of independent estimates."""
    return Estimate(first.value - second.value, math.hypot(first.se or 0, second.se or 0))
