"""The kernel that splits delimited text into cells, and reads those that are plain numbers."""

import math

import numpy as np

from gamete.core.jit import inlined, inner, kernel
from gamete.formats.vocabulary import COMMA, DOUBTFUL, POINT

IRREGULAR = -1
ENDS_ROW = 1 << 31  # added to where a cell stops
LONG = -1  # the key of a word of more than seven bytes
NUMBER = -2  # the key of a number

_LONGEST_REPEATED = 4  # numbers this short are few, and may be genotypes
_QUOTE, _SPACE, _FEED, _RETURN, _PLUS, _MINUS, _POINT, _COMMA, _ZERO, _E = b'" \n\r+-.,0e'
_MOST_DIGITS, _MOST_SCALE, _EXACT_SCALE = 19, 25, 22
_TENS = np.array([float(10**power) for power in range(_MOST_SCALE + 1)])
_FIVES = np.array([5**power for power in range(_MOST_SCALE + 1)])


@kernel
def scan(
    text: np.ndarray,
    at: int,
    separator: int,
    keys: np.ndarray,
    spans: np.ndarray,
    values: np.ndarray,
    forms: np.ndarray,
    starts: np.ndarray,
) -> tuple[int, int, int]:
    """Scan from `at` until `keys` is full. Give the counts of cells and numbers, and the new `at`.

    `keys` and `spans` get an entry for each cell, and the last three for each number. A short
    word's key is its length, then its bytes. `text` must end a line. The count is IRREGULAR at a
    quoted cell that holds a quotation mark or a line break.
    """
    count = numbers = 0
    while count < len(keys) and at < len(text):
        while _byte(text, at) == _SPACE:
            at += 1
        quoted = _byte(text, at) == _QUOTE
        closing = _QUOTE if quoted else separator
        first = at + quoted
        value, form, at = _number(text, first, closing)
        number_end = at
        while not _ends_cell(_byte(text, at), closing):
            at += 1
        last = at
        if quoted:
            if _byte(text, at) != _QUOTE or not _ends_cell(_byte(text, at + 1), separator):
                return IRREGULAR, numbers, at
            at += 1
        while last > first and _byte(text, last - 1) == _SPACE:
            last -= 1
        key = LONG
        if last == number_end and last - first > _LONGEST_REPEATED and not math.isnan(value):
            values[numbers], forms[numbers], starts[numbers], key = value, form, first, NUMBER
            numbers += 1
        elif last - first < 8:
            key = last - first
            for index in range(last - first):
                key |= _byte(text, first + index) << 8 * (index + 1)
        keys[count], spans[0, count] = key, first
        spans[1, count] = last if _byte(text, at) == separator else last | ENDS_ROW
        count += 1
        at += 1
        if _byte(text, at - 1) == _RETURN and _byte(text, at) == _FEED:
            at += 1
    return count, numbers, at


@inner
def _byte(text: np.ndarray, at: int) -> int:
    return np.int64(text[np.uint64(at)])  # type: ignore[return-value]


@inner
def _ends_cell(byte: int, closing: int) -> bool:
    return (byte == closing) | (byte == _FEED) | (byte == _RETURN)


@inlined
def _number(text: np.ndarray, at: int, closing: int) -> tuple[float, int, int]:
    """The value, form and end of the number here. NaN leaves the cell to Python."""
    sign = _byte(text, at)
    first = at + ((sign == _MINUS) | (sign == _PLUS))
    digits, at = _digits(text, first, np.uint64(0))
    whole, scale, form, mark = at - first, 0, 0, _byte(text, at)
    if ((mark == _POINT) | (mark == _COMMA)) & (mark != closing):
        digits, end = _digits(text, at + 1, digits)
        scale, at, form = end - at - 1, end, POINT if mark == _POINT else COMMA
    count = whole + scale
    while count > _MOST_DIGITS and _byte(text, first) <= _ZERO:  # leading zeros, and the mark
        count, first = count - (_byte(text, first) == _ZERO), first + 1
    if not 0 < count <= _MOST_DIGITS:
        return math.nan, form, at
    if _byte(text, at) | 0x20 == _E:
        negative = _byte(text, at + 1) == _MINUS
        start = at + 1 + (negative | (_byte(text, at + 1) == _PLUS))
        exponent, end = _digits(text, start, np.uint64(0))
        if not 0 < end - start <= 3:
            return math.nan, form, at
        scale, at = scale + int(np.int64(exponent)) * (1 if negative else -1), end
    elif scale == 3 and 0 < whole <= 3 and _byte(text, first) != _ZERO:
        form |= DOUBTFUL
    value = _nearest(digits, scale)
    return -value if sign == _MINUS else value, form, at


@inner
def _digits(text: np.ndarray, at: int, digits: np.uint64) -> tuple[np.uint64, int]:
    while _ZERO <= _byte(text, at) < _ZERO + 10:
        digits = digits * np.uint64(10) + np.uint64(_byte(text, at) - _ZERO)
        at += 1
    return digits, at


@inner
def _nearest(digits: np.uint64, scale: int) -> float:
    """The float nearest to digits / 10**scale, or NaN where 64 bits cannot tell."""
    if digits <= np.uint64(2**53) and abs(scale) <= _EXACT_SCALE:  # both exact, so one rounding
        return float(digits) / _TENS[scale] if scale >= 0 else float(digits) * _TENS[-scale]
    if not 0 < scale <= _MOST_SCALE:
        return math.nan
    fraction, exponent = math.frexp(float(digits) / _TENS[scale])
    mantissa, shift = int(fraction * 2.0**53), 53 - exponent - scale
    if shift < 0:
        return math.nan
    # The guess is a few units off, so the exact remainder is small though its terms overflow.
    shifted = digits << np.uint64(shift) if shift < 64 else np.uint64(0)
    remainder = np.int64(shifted - np.uint64(mantissa) * np.uint64(_FIVES[scale]))
    mantissa += (2 * remainder + _FIVES[scale]) // (2 * _FIVES[scale])
    return math.ldexp(float(mantissa), exponent - 53) if 2**52 < mantissa < 2**53 else math.nan
