"""The Cholesky factor of a matrix whose values change while its pattern stays."""

import math

import numpy as np

from gamete.inference.sparse.head import backward, factorise_head, forward, invert_head, log_pivots
from gamete.inference.sparse.plan import Plan
from gamete.inference.sparse.tail import factorise_tail, invert_tail, solve_tail


class Factor:
    """Owns its memory, so each thread needs its own. Arguments are never changed."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.log_determinant = math.nan
        self._size, self._head, self._tail = plan.size, plan.head, plan.tail
        self._numbers = np.zeros(len(plan.rows) + plan.tail**2)
        self._square = self._numbers[len(plan.rows) :]
        self._sums = np.zeros(plan.size)

    def factorise(self, values: np.ndarray) -> bool:
        """Take values laid out as `lower.data`. False unless finite and positive definite."""
        plan, numbers = self.plan, self._numbers
        values = np.ascontiguousarray(values, float)
        if values.shape != plan.places.shape:
            raise ValueError(f"Expected {len(plan.places)} values, not {values.shape}.")
        self.log_determinant = math.nan
        spans = plan.row_starts, plan.row_spans
        factorise_head(values, plan.places, plan.starts, plan.rows, *spans, numbers, self._sums)
        if self._tail and not factorise_tail(self._square, self._tail):
            return False
        self.log_determinant = log_pivots(values, plan.diagonal, plan.places, numbers)
        return not math.isnan(self.log_determinant)

    def solve(self, rhs: np.ndarray) -> np.ndarray:
        """The inverse times rhs[size] or rhs[size, k]."""
        return self._back_substitute(self.whiten(rhs))

    def whiten(self, rhs: np.ndarray) -> np.ndarray:
        """Half a solve: whiten(a).T @ whiten(b) is a.T @ inverse @ b."""
        x = self._checked(rhs).take(self.plan.order, axis=0)
        sides = x if x.ndim == 2 else x[:, None]
        forward(self.plan.starts, self.plan.rows, self._numbers, sides)
        if self._tail:
            solve_tail(self._square, sides[self._head :], transposed=False)
        return x

    def colour(self, normals: np.ndarray) -> np.ndarray:
        """The other half: standard normals become draws with the inverse as their covariance."""
        return self._back_substitute(self._checked(normals).copy())

    def inverse_entries(self) -> np.ndarray:
        """The inverse at the places of `lower.data`."""
        self._require_factor()
        plan, inverse = self.plan, self._numbers.copy()
        if self._tail:
            invert_tail(inverse[len(plan.rows) :], self._tail)
        invert_head(plan.starts, plan.rows, inverse, self._sums, self._tail)
        return inverse[plan.places]

    def _back_substitute(self, x: np.ndarray) -> np.ndarray:
        sides = x if x.ndim == 2 else x[:, None]
        if self._tail:
            solve_tail(self._square, sides[self._head :], transposed=True)
        backward(self.plan.starts, self.plan.rows, self._numbers, sides)
        return x.take(self.plan.steps, axis=0)

    def _checked(self, sides: np.ndarray) -> np.ndarray:
        self._require_factor()
        sides = np.asarray(sides, float)
        if sides.ndim not in (1, 2) or len(sides) != self._size:
            raise ValueError(f"Expected {self._size} rows, not the shape {sides.shape}.")
        return sides

    def _require_factor(self) -> None:
        if math.isnan(self.log_determinant):
            raise ValueError("There is no factor until a factorisation succeeds.")
