"""Calling a user's function from a kernel, by its address.

A kernel that took the function itself would be compiled anew for each one, and never cached.
"""

import ctypes
import functools
from collections.abc import Callable
from typing import Any, Literal, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.dispatcher import Dispatcher
from numba.extending import intrinsic, overload

# What a function takes: (x), (x, rng), or x in two parts.
Form = Literal["point", "random", "pair"]

PythonEntry = ctypes.CFUNCTYPE(ctypes.c_double)
_VECTOR = types.float64[::1]


def is_compiled(function: Any) -> bool:
    return isinstance(function, Dispatcher) and not function.targetoptions.get("forceobj")


def suits_threads(function: Any) -> bool:
    """Python holds the GIL, and Numba's own threads can abort the process under ours."""
    return is_compiled(function) and not function.targetoptions.get("parallel")


def adapter(function: Any, form: Form) -> Callable[[Any, np.ndarray, int, np.ndarray], float]:
    """The one signature of all functions: the sum of the values, which `out` takes if not empty."""
    return {
        "point": lambda rng, x, split, out: _deliver(function(x), out),
        "random": lambda rng, x, split, out: _deliver(function(x, rng), out),
        "pair": lambda rng, x, split, out: _deliver(function(x[:split], x[split:]), out),
    }[form]


@functools.lru_cache(maxsize=256)
def compile_adapter(function: Any, form: Form) -> tuple[int, Any]:
    """The address of a Numba function's adapter, and the object that keeps it valid."""
    generator = numba.typeof(np.random.default_rng(0))
    signature = types.float64(generator, _VECTOR, types.int64, _VECTOR)
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    (compiled,) = numba.njit(signature, **options)(adapter(function, form)).overloads.values()
    return compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name), compiled


def _deliver(result: Any, out: np.ndarray) -> float:
    if isinstance(result, float) and not len(out):
        return result
    values = np.asarray(result, float).ravel()
    if len(out):
        if len(values) != len(out):
            return np.nan
        out[:] = values
    return values.sum()


@overload(_deliver, strict=False)
def _deliver_compiled(result: Any, out: Any) -> Any:
    def number(result: Any, out: Any) -> Any:
        if len(out) == 1:
            out[0] = result
        return float(result) if len(out) <= 1 else np.nan

    def array(result: Any, out: Any) -> Any:
        total, count = 0.0, 0
        for value in result.flat:
            if count < len(out):
                out[count] = value
            total, count = total + value, count + 1
        return total if len(out) in (0, count) else np.nan

    def sequence(result: Any, out: Any) -> Any:
        return _deliver(np.array(result), out)

    if isinstance(result, types.Number | types.Boolean):
        return number
    return array if isinstance(result, types.Array) else sequence


@intrinsic
def _call_compiled(typing: Any, address: Any, rng: Any, x: Any, split: Any, out: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        convention, kinds = context.call_conv, signature.args[1:]
        kind = convention.get_function_type(types.float64, kinds).as_pointer()
        status, value = convention.call_function(
            builder, builder.inttoptr(arguments[0], kind), types.float64, kinds, arguments[1:]
        )
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return value

    return types.float64(types.int64, rng, _VECTOR, types.int64, _VECTOR), generate


@intrinsic
def _call_python(typing: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.DoubleType(), []).as_pointer()
        return builder.call(builder.inttoptr(arguments[0], kind), [])

    return types.float64(types.int64), generate


# For compiled code only: with the address from `compile_adapter`, and with a `PythonEntry`'s.
call_compiled = cast(Callable[..., float], _call_compiled)
call_python = cast(Callable[[int], float], _call_python)
