"""Single-precision arithmetic that the compiler turns into vector instructions."""

import math

import numpy as np

from gamete.core.jit import inner

ZERO, HALF, ONE = np.float32(0), np.float32(0.5), np.float32(1)

_LN2 = math.log(2)
_LOG2_E = np.float32(1 / _LN2)
_LEAST_EXPONENT = np.float32(-80)
_C1, _C2, _C3, _C4, _C5, _C6 = (np.float32(_LN2**k / math.factorial(k)) for k in range(1, 7))
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_MIX_1, _MIX_2 = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)
_UNIT = np.float32(2.0**-23)


@inner
def exp_negative(x: np.float32) -> np.float32:
    """exp(x) for x <= 0 to single precision, levelling off at 2 ** -80. libm's stays scalar."""
    power = x * _LOG2_E
    power = power if power > _LEAST_EXPONENT else _LEAST_EXPONENT
    whole = np.floor(power + HALF)
    f = power - whole
    series = ONE + f * (_C1 + f * (_C2 + f * (_C3 + f * (_C4 + f * (_C5 + f * _C6)))))
    return series * np.int32((np.int32(whole) + 127) << 23).view(np.float32)


@inner
def sum_of_logs(values: np.ndarray) -> float:
    """For positive float32 values: add their exponents, multiply their mantissas, take one log."""
    total = 0.0
    for start in range(0, len(values), 1000):  # 1000 mantissas below 2 cannot overflow
        part = values[start : start + 1000]
        exponents, mantissas = 0, 1.0
        for i in range(len(part)):
            bits = np.float32(part[i]).view(np.int32)
            exponents += int(bits >> 23)
            mantissas *= float(np.int32((bits & 0x7FFFFF) | 0x3F800000).view(np.float32))
        total += (exponents - 127 * len(part)) * _LN2 + math.log(mantissas)
    return total


@inner
def dot(left: np.ndarray, right: np.ndarray) -> float:
    """The inner product, summed in double precision."""
    total = 0.0
    for i in range(len(left)):
        total += np.float64(left[i]) * np.float64(right[i])
    return total


@inner
def fill(values: np.ndarray, value: np.float32) -> None:
    for i in range(len(values)):
        values[i] = value


@inner
def copy(source: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(out)):
        out[i] = source[i]


@inner
def multiply(left: np.ndarray, right: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(out)):
        out[i] = left[i] * right[i]


@inner
def add_product(scale: float, left: np.ndarray, right: np.ndarray, out: np.ndarray) -> None:
    factor = np.float32(scale)
    for i in range(len(out)):
        out[i] += factor * left[i] * right[i]


@inner
def fill_uniform(rng: np.random.Generator, out: np.ndarray) -> None:
    """Uniforms strictly inside (0, 1), from a SplitMix64 stream that one draw of `rng` seeds."""
    seed = np.uint64(rng.random() * 2.0**53) * _MIX_2
    for i in range(len(out)):
        bits = seed + np.uint64(i) * _GOLDEN
        bits = (bits ^ (bits >> np.uint64(30))) * _MIX_1
        bits = (bits ^ (bits >> np.uint64(27))) * _MIX_2
        out[i] = (np.float32(np.int32(bits >> np.uint64(41))) + HALF) * _UNIT


@inner
def pick(rng: np.random.Generator, count: int) -> int:
    """A uniform index below `count`."""
    return int(rng.random() * count)


@inner
def search(cumulative: np.ndarray, value: float) -> int:
    """The first index whose entry exceeds `value`, or the length if none does."""
    low, high = 0, len(cumulative)
    while low < high:
        middle = (low + high) >> 1
        if cumulative[middle] > value:
            high = middle
        else:
            low = middle + 1
    return low
