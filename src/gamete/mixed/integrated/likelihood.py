"""The likelihood of the covariances with b and u integrated out, which is also REML's."""

import math
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np

from gamete.inference.sparse.factor import Factor
from gamete.inference.sparse.plan import Plan
from gamete.mixed.equations import Equations

Output = TypeVar("Output")

_STEP = 1e-5
_WORTH_A_THREAD = 1e6  # nanoseconds


class _Local(threading.local):
    def __reduce__(self) -> tuple[Any, ...]:
        """A cluster's worker gets an empty one."""
        return _Local, ()


class Likelihood:
    """Covariances are arrays [point, component, effect, effect]. Threads may share one of these."""

    def __init__(self, equations: Equations, plan: Plan, jobs: int) -> None:
        self.equations, self.plan = equations, plan
        self._jobs = jobs if plan.work > _WORTH_A_THREAD else 1
        self._local = _Local()
        model = equations.unknowns.model
        self.freedom = int((~np.isnan(model.response)).sum()) - equations.unknowns.coefficients
        weights = np.log(model.weights) @ (~np.isnan(model.response)).sum(axis=1)
        relationships = sum(t.log_determinant * len(t.component.known) for t in model.terms)
        self.constant = (weights - relationships - self.freedom * math.log(2 * math.pi)) / 2

    def factorise(self, precisions: np.ndarray) -> Factor | None:
        """This thread's factor, valid until its next call. None if rounding defeats it."""
        if not hasattr(self._local, "factor"):
            self._local.factor, self._local.key = Factor(self.plan), None
        own, key = self._local, precisions.tobytes()
        if key != own.key:
            own.key = key if own.factor.factorise(self.equations.matrix @ precisions) else None
        return None if own.key is None else own.factor

    def spread(self, work: Callable[[Any], Output], items: Iterable[Any]) -> list[Output]:
        """`map`, on threads where a factorisation outlasts starting one."""
        if self._jobs == 1:
            return list(map(work, items))
        with ThreadPoolExecutor(self._jobs) as pool:
            return list(pool.map(work, items))

    def parts(self, covariances: np.ndarray, *, threaded: bool = False) -> np.ndarray:
        """[2, point]: log|V| + log|X'V⁻¹X| up to a constant, and y'Py."""
        precisions, log_determinants = self.equations.precisions(covariances)
        found = (self.spread if threaded else map)(self._parts_at, precisions)
        parts = np.array(list(found)).reshape(-1, 2).T
        parts[0] += log_determinants
        return parts

    def __call__(self, covariances: np.ndarray, *, threaded: bool = False) -> np.ndarray:
        """The logarithm, less `constant`."""
        return -self.parts(covariances, threaded=threaded).sum(axis=0) / 2

    def with_gradient(
        self, covariances_of: Callable[[np.ndarray], np.ndarray], point: np.ndarray
    ) -> tuple[float, np.ndarray]:
        """In any coordinates. Only the cheap map to the precisions is differenced."""
        equations, pattern = self.equations, self.equations.pattern
        precisions, log_determinants = equations.precisions(covariances_of(neighbours(point)))
        factor = self.factorise(precisions[0])
        if factor is None:
            return -math.inf, np.zeros(len(point))
        right = equations.right @ precisions[0]
        x = factor.solve(right)
        squares = equations.squares @ precisions[0] - right @ x
        value = -(factor.log_determinant + log_determinants[0] + squares) / 2
        moments = factor.inverse_entries() + x[pattern.indices] * x.repeat(np.diff(pattern.indptr))
        moments[pattern.indptr[:-1]] /= 2
        slopes = 2 * (moments @ equations.matrix - x @ equations.right) + equations.squares
        return value, -differentiate(precisions @ slopes + log_determinants) / 2

    def _parts_at(self, precisions: np.ndarray) -> tuple[float, float]:
        factor = self.factorise(precisions)
        if factor is None:
            return math.inf, math.inf
        whitened = factor.whiten(self.equations.right @ precisions)
        squares = self.equations.squares @ precisions - whitened @ whitened
        return factor.log_determinant, squares if squares > 0 else math.inf


def neighbours(point: np.ndarray) -> np.ndarray:
    """The point, and those that `differentiate` needs the values at."""
    steps = _STEP * np.eye(len(point))
    return np.vstack([point, point + steps, point - steps])


def differentiate(values: np.ndarray) -> np.ndarray:
    above, below = np.split(values[1:], 2)
    return (above - below) / (2 * _STEP)
