"""A chain's table of its user's functions, Python and Numba alike, and the wording of faults."""

import contextlib
import ctypes
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from gamete.core.errors import InputError
from gamete.core.foreign import (
    Form,
    PythonEntry,
    adapter,
    call_compiled,
    call_python,
    compile_adapter,
    is_compiled,
)
from gamete.core.jit import inner

NO_FUNCTION = -1
_ADDRESS, _COMPILED, _LENGTH, _SPLIT, _OUTPUTS = range(5)


class Function(NamedTuple):
    function: Any
    form: Form
    label: str
    show: Callable[[np.ndarray], str]  # its argument
    length: int  # of its argument, both parts together
    split: int = 0
    outputs: int = 0  # how many values it returns; 0 for a log density

    def __call__(self, x: np.ndarray, rng: np.random.Generator | None = None) -> np.ndarray:
        """From Python, unchecked."""
        arguments = {"point": (x,), "random": (x, rng), "pair": (x[: self.split], x[self.split :])}
        with np.errstate(all="ignore"):
            result = self.function(*arguments[self.form])
        try:
            return np.asarray(result if result is not None else "", float)
        except (TypeError, ValueError):
            kind = type(result).__name__
            raise InputError(f"{self.label} must return numbers, but returned {kind}.") from None

    def values(self, x: np.ndarray, rng: np.random.Generator | None = None) -> np.ndarray:
        """From Python: its finite values."""
        values = self(x.copy(), rng).ravel()
        if len(values) != self.outputs or not np.isfinite(values).all():
            raise unusable(self, x, values)
        return values


class Calls(NamedTuple):
    table: np.ndarray  # [function, field]
    inbox: np.ndarray  # the argument of the next call
    outbox: np.ndarray  # the values from the last
    latest: np.ndarray  # [0]: the function of the last


class UnusableValueError(Exception):
    """The latest function gave NaN, infinity or the wrong number of values."""


class ImpossibleDrawError(Exception):
    """The latest conditional drew the point in the inbox, where the posterior is zero."""


@inner
def call(rng: np.random.Generator, calls: Calls, function: int, x: np.ndarray) -> float:
    """The function works on a copy of `x`, so it can harm nothing, and a fault keeps its point."""
    row = calls.table[function]
    calls.latest[0] = function
    for i in range(row[_LENGTH]):
        calls.inbox[i] = x[i]
    if row[_COMPILED]:
        inbox, outbox = calls.inbox[: row[_LENGTH]], calls.outbox[: row[_OUTPUTS]]
        value = call_compiled(row[_ADDRESS], rng, inbox, row[_SPLIT], outbox)
    else:
        value = call_python(row[_ADDRESS])
    if not value < np.inf or (row[_OUTPUTS] and value == -np.inf):
        raise UnusableValueError
    return value


class Switchboard:
    """Holds `calls`, and all that its addresses point to. Not to be shared between threads."""

    def __init__(self, functions: Sequence[Function], rng: np.random.Generator) -> None:
        self.functions, self.rng = functions, rng
        self._raised: list[BaseException] = []
        longest = max(max(function.length, function.outputs) for function in functions)
        table = np.zeros((len(functions), 5), np.int64)
        self.calls = Calls(table, np.zeros(longest), np.zeros(longest), np.zeros(1, np.int64))
        self._alive = []
        for row, function in zip(table, functions, strict=True):
            compiled = is_compiled(function.function)
            address, owner = (_compiled_entry if compiled else self._python_entry)(function)
            row[:] = address, compiled, function.length, function.split, function.outputs
            self._alive.append(owner)

    def _python_entry(self, function: Function) -> tuple[int, Any]:
        run, rng, raised = adapter(function.function, function.form), self.rng, self._raised
        x, out = self.calls.inbox[: function.length], self.calls.outbox[: function.outputs]

        def entry() -> float:
            try:
                return run(rng, x.copy(), function.split, out)
            except BaseException as error:  # none can cross the kernel
                if isinstance(error, OverflowError) and not function.outputs:
                    return -np.inf  # where math.exp fails, NumPy's and Numba's give this
                raised.append(error)
                return np.nan

        pointer = PythonEntry(entry)
        return ctypes.cast(pointer, ctypes.c_void_p).value or 0, pointer

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        """Goes round each kernel. Samplers try wild points, where overflow is routine."""
        try:
            with np.errstate(all="ignore"):
                yield
        except Exception as error:
            raise self._explain(self._raised.pop() if self._raised else error) from None

    def _explain(self, error: BaseException) -> BaseException:
        function = self.functions[self.calls.latest[0]]
        x = self.calls.inbox[: function.length].copy()
        if isinstance(error, ImpossibleDrawError):
            return InputError(
                f"{function.label} drew {function.show(x)}, which the bounds, prior or likelihood "
                "rule out. Check that it is the conditional of this model."
            )
        if isinstance(error, UnusableValueError):
            return unusable(function, x, function(x.copy(), self.rng))
        if isinstance(error, Exception):
            error.add_note(f"In {function.label}, at {function.show(x)}.")
        return error


def unusable(function: Function, x: np.ndarray, values: np.ndarray) -> InputError:
    if function.outputs and values.size != function.outputs:
        wanted = f"{function.outputs:,} value{'s' * (function.outputs > 1)}"
        return InputError(f"{function.label} must return {wanted}, but returned {values.size:,}.")
    found = "infinity" if np.isinf(values).any() and not np.isnan(values).any() else "NaN"
    way_out = "Narrow the bounds to where it is defined" + (
        "." if function.outputs else ", or return -inf where the density is zero."
    )
    return InputError(f"{function.label} returned {found} at {function.show(x)}. {way_out}")


def _compiled_entry(function: Function) -> tuple[int, Any]:
    return compile_adapter(function.function, function.form)
