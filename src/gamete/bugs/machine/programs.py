"""Operations encoded for the interpreter, and a chain's memory to run them in."""

import math
import mmap
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from gamete.bugs.machine import codes
from gamete.bugs.machine.operations import Operation, work_of
from gamete.bugs.machine.tape import BUFFERS, CHUNK, Tape
from gamete.core.binding import Call, bind, invoke

NO_SLOTS = np.empty(0, np.int32)

_MANY_SLOTS = 500_000


class Program(NamedTuple):
    """Read-only, so chains share it."""

    code: np.ndarray
    places: np.ndarray
    terms: np.ndarray
    cleared: np.ndarray
    largest_matrix: int
    work: float  # roughly the nanoseconds of a forward run


def encode(
    operations: Sequence[Operation], terms: np.ndarray = NO_SLOTS, active: np.ndarray | None = None
) -> Program:
    """`active` marks the slots that a backward run gives derivatives for."""
    code = np.zeros((len(operations), codes.START + 3 * codes.OPERANDS), np.int64)
    places, start, largest = [NO_SLOTS], 0, 0
    for row, operation in zip(code, operations, strict=True):
        count = len(operation.out)
        row[: codes.START] = operation.code, count, 0, operation.address
        row[codes.START :: 3] = start  # an operand that is absent reads harmlessly
        for j, operand in enumerate((operation.out, *operation.operands)):
            if j and active is not None and active[operand].any():
                repeats = 4 * np.count_nonzero(np.diff(operand[:, 0])) + 4 <= count
                row[codes.ACTIVE] |= (1 + codes.REPEATS * repeats) << (j - 1)
            width = operand.shape[1]
            is_shared = len(operand) < count and width > 1
            row[codes.START + 3 * j :][:3] = start, width, 0 if is_shared else width
            places.append(
                operand.ravel() if is_shared or len(operand) == count else operand.repeat(count)
            )
            start += len(places[-1])
        if codes.LOG_DETERMINANT <= operation.code <= codes.CHOLESKY:
            largest = max(largest, math.isqrt(operation.operands[0].shape[1]))
    edges = NO_SLOTS if active is None else np.diff(active, prepend=False, append=False)
    return Program(
        code,
        np.concatenate(places, dtype=np.uint32, casting="unsafe"),
        np.ravel(terms).astype(np.uint32),
        np.flatnonzero(edges).reshape(-1, 2),
        largest,
        work_of(operations) + terms.size,
    )


def sparse_zeros(count: int) -> np.ndarray:
    """Only the pages that are written take memory. NumPy's own would be huge, or already used."""
    if count < _MANY_SLOTS:
        return np.zeros(count)
    return np.frombuffer(mmap.mmap(-1, 8 * count, access=mmap.ACCESS_COPY))


class Workspace:
    """One chain's values of all slots. The calls that it makes are valid while it lives."""

    def __init__(self, values: np.ndarray, rng: np.random.Generator) -> None:
        self.values, self.slopes, self.rng = values, sparse_zeros(len(values)), rng
        self._buffers, self._alive = np.zeros((BUFFERS, CHUNK)), list[Any]()

    def bind(self, kernel: Callable[[Any], float], record: tuple) -> Call:
        return bind(kernel, record, self._alive)

    def forward(self, program: Program) -> Call:
        """Computes its operations, and returns the sum of its terms."""
        from gamete.bugs.machine.forward import run_forward

        return self.bind(run_forward, self._tape(program))

    def backward(self, program: Program) -> Call:
        """After `forward`, leaves that sum's derivatives in `slopes`, at the active slots."""
        from gamete.bugs.machine.backward import run_backward

        return self.bind(run_backward, self._tape(program))

    def run(self, program: Program) -> float:
        kept = len(self._alive)
        total = invoke(self.forward(program))
        del self._alive[kept:]
        return total

    def _tape(self, program: Program) -> Tape:
        squares = np.zeros((2, program.largest_matrix, program.largest_matrix))
        memory = self.values, self.slopes, self._buffers, squares, self.rng
        return Tape(program.code, program.places, program.terms, program.cleared, *memory)
