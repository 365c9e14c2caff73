"""Options that hold numbers, which may be typed as text and as fractions such as 1/50."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gamete.core.errors import InputError

Numbers = str | float | Sequence[Any] | np.ndarray | None


def read_number_list(given: Any) -> np.ndarray:
    """From a number, a sequence, or text with commas. Empty if any is not a number."""
    try:
        items = np.array(given.split(",") if isinstance(given, str) else given, object).ravel()
        return np.array([*map(_number, items)], float)
    except (TypeError, ValueError, ZeroDivisionError):
        return np.empty(0)


def read_number(option: str, given: Any) -> float:
    if len(numbers := read_number_list(given)) != 1:
        raise InputError(f"{option} cannot be {given!r}. Give one number, such as 0.02 or 1/50.")
    return float(numbers[0])


def _number(item: Any) -> float:
    if isinstance(item, str) and "/" in item:
        above, below = map(float, item.split("/"))
        return above / below
    return float(item)
