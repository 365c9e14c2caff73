"""Functions of numbers that the interpreter needs beyond libm's."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic

from gamete.core.jit import inner
from gamete.inference.doubles import bounded_exp, bounded_log, mills_ratio

_HALF_LOG_TWO_PI = math.log(2 * math.pi) / 2
_SHORTEST_VECTOR = 8


@intrinsic
def special(context: Any, address: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """Calls C. A function of fewer than four doubles ignores the registers of the rest."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.DoubleType(), [ir.DoubleType()] * 4 + [ir.IntType(32)])
        callee = builder.inttoptr(arguments[0], kind.as_pointer())
        return builder.call(callee, [*arguments[1:], ir.Constant(ir.IntType(32), 0)])

    return types.float64(types.int64, *[types.float64] * 4), generate


@inner
def exponentiate(source: np.ndarray, out: np.ndarray, count: int) -> None:
    """In vector instructions, and by libm where those do not reach."""
    if count >= _SHORTEST_VECTOR:
        reached = 0
        for i in range(count):
            reached += abs(source[i]) < 700
            out[i] = bounded_exp(source[i])
        if reached == count:
            return
    for i in range(count):
        if count < _SHORTEST_VECTOR or not abs(source[i]) < 700:
            out[i] = 0.0 if source[i] < -746 else math.exp(source[i])


@inner
def take_logs(source: np.ndarray, out: np.ndarray, count: int) -> None:
    if count >= _SHORTEST_VECTOR:
        reached = 0
        for i in range(count):
            reached += (source[i] > 1e-300) & (source[i] < 1e300)
            out[i] = bounded_log(source[i])
        if reached == count:
            return
    for i in range(count):
        if count < _SHORTEST_VECTOR or not 1e-300 < source[i] < 1e300:
            out[i] = math.log(source[i])


@inner
def softplus_of(x: np.ndarray, spare: np.ndarray, out: np.ndarray, count: int) -> None:
    """log(1 + exp(x)), to full relative precision."""
    for i in range(count):
        out[i] = -abs(x[i])
    exponentiate(out, spare, count)
    for i in range(count):
        small = spare[i]
        series = small * (1 - small * (0.5 - small * (1 / 3 - small / 4)))
        out[i] = (x[i] if x[i] > 0 else 0.0) + (bounded_log(1 + small) if small > 1e-3 else series)


@inner
def ilogit_of(x: np.ndarray, spare: np.ndarray, out: np.ndarray, count: int) -> None:
    for i in range(count):
        spare[i] = -x[i]
    exponentiate(spare, out, count)
    for i in range(count):
        out[i] = 1 / (1 + out[i])


@inner
def log_phi_of(x: np.ndarray, out: np.ndarray, count: int) -> None:
    """The logarithm of the normal distribution function, also far in either tail."""
    for i in range(count):
        z = abs(x[i])
        ratio, log_density = mills_ratio(z if z < 1e150 else 1e150), -z * z / 2 - _HALF_LOG_TWO_PI
        tail = ratio * bounded_exp(log_density)
        logarithm = bounded_log(ratio if x[i] < 0 else 1 - tail)
        upper = logarithm if tail > 1e-5 else -tail * (1 + tail * (0.5 + tail / 3))
        out[i] = log_density + logarithm if not x[i] >= 0 else upper


@inner
def log_phi_slopes(x: np.ndarray, values: np.ndarray, out: np.ndarray, count: int) -> None:
    for i in range(count):
        out[i] = bounded_exp(-x[i] * x[i] / 2 - _HALF_LOG_TWO_PI - values[i])
        out[i] = out[i] if x[i] > -1e3 else -x[i]


@inner
def digamma(x: float) -> float:
    if not x > 0:
        return math.nan
    total = 0.0
    while x < 8:
        total -= 1 / x
        x += 1
    y = 1 / (x * x)
    return total + math.log(x) - 0.5 / x - y * (1 / 12 - y * (1 / 120 - y * (1 / 252 - y / 240)))
