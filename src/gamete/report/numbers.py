"""How many digits the numbers of a table get."""

import math
from collections.abc import Sequence
from numbers import Integral
from typing import Any

_SIGNIFICANT_DIGITS = 3
_MOST_DECIMALS = 5
_MOST_DIGITS = 8
_LARGEST_PLAIN = 1e9
# In place of a format spec: every number gets its own significant digits.
_EACH_TO_ITSELF = "significant"


def column_spec(numbers: Sequence[Any]) -> str:
    """The same decimals all down a column, so that the points line up, if its range allows."""
    if all(isinstance(number, Integral) for number in numbers):
        return ",d"
    sizes = sorted(abs(number) for number in numbers if _has_size(number)) or [1]
    middle, largest = sizes[len(sizes) // 2], sizes[-1]
    decimals = max(0, _decimals(middle))
    if 0.1 <= largest <= 1 and min(numbers) >= 0:
        decimals = _SIGNIFICANT_DIGITS  # most likely probabilities
    elif decimals > _MOST_DECIMALS or largest > _LARGEST_PLAIN or sizes[0] < 10.0 ** (1 - decimals):
        return _EACH_TO_ITSELF
    return f"z,.{decimals}f"


def row_decimals(errors: Sequence[Any]) -> list[int | None]:
    """For each row, decimals that show two or more digits of its SD or SE. None if it has none.

    Rows share them where they can, but may differ in scale by any factor.
    """
    own = [_decimals(error) - 1 if _has_size(error) else None for error in errors]
    known = [decimals for decimals in own if decimals is not None]
    if known and max(known) - min(known) <= 2:
        return [None if decimals is None else max(known) for decimals in own]
    return own


def spec_to(decimals: int | None, number: Any, *, may_vanish: bool) -> str:
    """For a number known to so many decimals, with an exponent if it would be long."""
    if decimals is None or not math.isfinite(number):
        return _EACH_TO_ITSELF
    if not may_vanish and 0 < abs(number) < 10.0 ** -max(decimals, 0):
        return _EACH_TO_ITSELF
    if decimals <= _MOST_DECIMALS and abs(number) < _LARGEST_PLAIN:
        return f"z,.{max(decimals, 0)}f"
    if not number:
        return _EACH_TO_ITSELF
    digits = decimals - _decimals(number) + _SIGNIFICANT_DIGITS
    return f"#.{min(max(digits, _SIGNIFICANT_DIGITS), _MOST_DIGITS)}g"


def format_number(number: Any, spec: str, *, signed: bool = True) -> str:
    """Among numbers that are not `signed`, such as probabilities, a small one never shows as 0."""
    if math.isinf(number):
        return "\N{INFINITY}" if number > 0 else "-\N{INFINITY}"
    if spec == _EACH_TO_ITSELF:
        is_whole = 99.95 <= abs(number) < _LARGEST_PLAIN or not number
        spec = "z,.0f" if is_whole else f"#.{_SIGNIFICANT_DIGITS}g"
    # One missing value turns a column of counts into floats.
    text = format(round(number) if spec.endswith("d") else number, spec).removesuffix(".")
    if not signed and number > 0 and text.startswith("0.00") and not text.strip("0."):
        return f"< {text[:-1]}1"
    return text


def with_interval(mean: float, low: float, high: float) -> str:
    """To the digits that the interval supports."""
    if high <= low:
        return f"{mean:.4g}"
    place = math.floor(math.log10(high - low)) - 1
    digits = max(math.floor(math.log10(max(-low, high))) - place, 1)
    spec = f"z.{max(-place, 0)}f" if -8 < place < 8 else f".{digits}e"
    return f"{mean:{spec}} ({low:{spec}} to {high:{spec}})"


def _has_size(number: Any) -> bool:
    return bool(number) and math.isfinite(number)


def _decimals(number: Any) -> int:
    return _SIGNIFICANT_DIGITS - 1 - math.floor(math.log10(abs(number)))
