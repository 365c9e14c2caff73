"""Every number of a model has a *slot*: a constant, a root that samplers set, or a result.

Operations are kept in an order in which they can run, and work on whole arrays of slots, so that
a loop of the model stays one operation.
"""

import heapq
from collections.abc import Sequence

import numpy as np

from gamete.bugs.machine import codes
from gamete.bugs.machine.operations import Operation, take_rows
from gamete.bugs.machine.programs import Workspace, encode, sparse_zeros
from gamete.bugs.machine.ranges import bound
from gamete.bugs.machine.shortcuts import NONE, find_shortcuts
from gamete.core.errors import InputError

MOST_SLOTS = 200_000_000

_BY_SLOT = {
    "values": np.nan,
    "known": False,
    "low": -np.inf,
    "high": np.inf,
    "maker": NONE,
    "row": 0,
}
_MANY_ROWS = 2000
_HASH = np.uint64(0x9E3779B97F4A7C15)


class Graph:
    """Arrays by slot run past `size`. `low` and `high` bound all values that a slot can take."""

    def __init__(self) -> None:
        self.size, self.operations = 0, list[Operation]()
        self.values, self.low, self.high = np.empty(0), np.empty(0), np.empty(0)
        self.known = np.empty(0, bool)
        self.maker, self.row = np.empty(0, np.int32), np.empty(0, np.int32)
        self._numbers: dict[float, int] = {}
        self._singles: dict[tuple[int, int, int, bytes], np.ndarray] = {}
        self._grow(1024)

    def roots(self, shape: int | tuple[int, ...]) -> np.ndarray:
        """New slots that no operation computes."""
        first, count = self.size, int(np.prod(shape))
        if first + count > MOST_SLOTS:
            raise InputError(
                f"The model needs more than {MOST_SLOTS:,} numbers. Shorten its loops, or move "
                "sums that it repeats out of them."
            )
        if first + count > len(self.values):
            self._grow(max(first + count, 3 * len(self.values) // 2))
        self.size += count
        for name, blank in _BY_SLOT.items():
            getattr(self, name)[first : self.size] = blank
        return np.arange(first, self.size, dtype=np.int32).reshape(shape)

    def fix(self, slots: np.ndarray, values: np.ndarray | float) -> None:
        """Makes constants of roots that no operation reads yet."""
        self.values[slots], self.known[slots] = values, True
        self.low[slots] = np.where(np.isnan(values), -np.inf, values)
        self.high[slots] = np.where(np.isnan(values), np.inf, values)

    def number(self, value: float) -> int:
        if value not in self._numbers:
            self._numbers[value] = int(self.roots(1)[0])
            self.fix(np.array(self._numbers[value]), value)
        return self._numbers[value]

    def constant(self, values: np.ndarray | float) -> np.ndarray:
        """Equal values share a slot, so that what is computed from them is shared too."""
        if np.size(values) == 1:
            return np.full(np.shape(values), self.number(float(np.ravel(values)[0])), np.int32)
        distinct, which = np.unique(np.asarray(values, float), return_inverse=True)
        slots = self.roots(len(distinct))
        self.fix(slots, distinct)
        return slots[which].reshape(np.shape(values))

    def apply(
        self, code: int, operands: Sequence[np.ndarray], width: int = 1, address: int = 0
    ) -> np.ndarray:
        """The slots [row, width] of the result. Constant, trivial and repeated rows are free."""
        operands, count = tuple(operands), max(map(len, operands))
        if not min(map(len, operands)):
            return np.empty((0, width), np.int32)
        if code >= codes.UNIFORM:
            return self._append(Operation(code, self.roots((count, width)), operands))
        key = (code, width, address, b"".join(x.tobytes() for x in operands) if count == 1 else b"")
        if count == 1 and key in self._singles:
            return self._singles[key]
        out = np.empty((count, width), np.int32)
        out[:] = find_shortcuts(self, code, operands, width)
        if len(rows := np.flatnonzero(out[:, 0] == NONE)):
            operands = take_rows(operands, rows, count)
            distinct, which = _distinct_rows(operands, len(rows))
            slots = self.roots((len(distinct), width))
            self._compute(Operation(code, slots, take_rows(operands, distinct, len(rows)), address))
            out[rows] = slots[which]
        if count == 1:
            self._singles[key] = out
        return out

    def operand_of(self, slots: np.ndarray, code: int, position: int = 0) -> np.ndarray:
        """Where an elementwise `code` made a slot, that operand of it, and elsewhere NONE."""
        found, makers = np.full(slots.shape, NONE, np.int32), self.maker[slots]
        for maker in np.flatnonzero(np.bincount(makers[makers != NONE])).tolist():
            if (operation := self.operations[maker]).code == code:
                operand, own = operation.operands[position], makers == maker
                found[own] = operand[self.row[slots[own]] % len(operand), 0]
        return found

    def narrow(self, slots: np.ndarray, low: np.ndarray | float, high: np.ndarray | float) -> None:
        """Promises that these slots stay in a range. `tighten` passes it on."""
        self.low[slots] = np.fmax(self.low[slots], low)
        self.high[slots] = np.fmin(self.high[slots], high)
        self._singles = {
            key: x for key, x in self._singles.items() if key[0] not in codes.COMPARISONS
        }

    def tighten(self) -> None:
        for operation in self.operations:
            low, high = self.low[operation.out], self.high[operation.out]
            self._bound(operation)
            self.low[operation.out] = np.fmax(self.low[operation.out], low)
            self.high[operation.out] = np.fmin(self.high[operation.out], high)

    def mark(self, slots: np.ndarray) -> np.ndarray:
        marked = np.zeros(self.size, bool)
        marked[slots] = True
        return marked

    def ancestors(self, slots: np.ndarray, given: np.ndarray | None = None) -> list[Operation]:
        """The rows of operations that compute these slots, in order, stopping at any marked."""
        wanted: dict[int, list[np.ndarray]] = {}
        heap: list[int] = []

        def want(own: np.ndarray) -> None:
            makers = self.maker.take(own)
            is_new = makers != NONE if given is None else (makers != NONE) & ~given.take(own)
            if not is_new.any():
                return
            if not is_new.all():
                own, makers = own[is_new], makers[is_new]
            groups = [own]
            if (makers != makers[0]).any():
                order = np.argsort(makers, kind="stable")
                groups = np.split(own[order], np.flatnonzero(np.diff(makers[order])) + 1)
            for group in groups:
                if (maker := int(self.maker[group[0]])) not in wanted:
                    heapq.heappush(heap, -maker)
                wanted.setdefault(maker, []).append(self.row.take(group))

        want(np.ravel(slots))
        found = []
        while heap:
            operation = self.operations[maker := -heapq.heappop(heap)]
            rows = np.zeros(len(operation.out), bool)
            rows[np.concatenate(wanted.pop(maker))] = True
            found.append(operation if rows.all() else operation.take(rows))
            read = [operand.ravel() for operand in found[-1].operands]
            # A long operand often has one maker, and then needs no sorting.
            for own in read if len(rows) > _MANY_ROWS else [np.concatenate(read)]:
                want(own)
        return found[::-1]

    def workspace(self, rng: np.random.Generator) -> Workspace:
        """For a chain, once every program that it will run has its slots."""
        values = sparse_zeros(self.size)
        np.copyto(values, self.values[: self.size], where=self.maker[: self.size] == NONE)
        return Workspace(values, rng)

    def _compute(self, operation: Operation) -> None:
        is_constant = np.ones(len(operation.out), bool)
        for operand in operation.operands:
            is_constant &= self.known[operand].all(axis=1)
        if is_constant.any():
            folded = operation.take(is_constant)
            self._folding.run(encode([folded]))
            self.fix(folded.out, self.values[folded.out])
        if not is_constant.all():
            self._append(operation.take(~is_constant) if is_constant.any() else operation)

    def _append(self, operation: Operation) -> np.ndarray:
        self.maker[operation.out] = len(self.operations)
        self.row[operation.out] = np.arange(len(operation.out))[:, None]
        self.operations.append(operation)
        self._bound(operation)
        return operation.out

    def _bound(self, operation: Operation) -> None:
        if operation.code == codes.WHERE:  # a branch that is always NaN adds nothing to the range
            condition, *branches = operation.operands
            a, b = (
                np.where(self.known[x] & np.isnan(self.values[x]), other, x)
                for x, other in (branches, branches[::-1])
            )
            operation = operation._replace(operands=(condition, a, b))
        bound(operation, self.low, self.high)

    def _grow(self, capacity: int) -> None:
        """Pages that are never written take no memory."""
        for name in _BY_SLOT:
            new = np.zeros(capacity, getattr(self, name).dtype)
            new[: self.size] = getattr(self, name)[: self.size]
            setattr(self, name, new)
        self._folding = Workspace(self.values, np.random.default_rng(0))


def _distinct_rows(operands: tuple[np.ndarray, ...], count: int) -> tuple[np.ndarray, np.ndarray]:
    """The first of each set of equal rows, in order, and each row's set."""
    every, varying = np.arange(count), [x for x in operands if len(x) == count]
    if count == 1 or any((x[1:, 0] > x[:-1, 0]).all() for x in varying):
        return every, every
    keys = np.zeros(count, np.uint64)
    for operand in varying:
        mixers = np.cumprod(np.full(operand.shape[1], _HASH))
        keys = (keys ^ keys >> np.uint64(29)) * _HASH + operand.astype(np.uint64) @ mixers
    _, first, which = np.unique(keys, return_index=True, return_inverse=True)
    twin = first[which]
    for operand in varying:  # a clash of hashes only loses the sharing
        twin = np.where((operand[twin] == operand).all(axis=1), twin, every)
    is_first = twin == every
    return np.flatnonzero(is_first), (np.cumsum(is_first) - 1)[twin]
