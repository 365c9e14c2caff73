"""Golden-section search, for many functions of one variable at once.

SciPy's takes them one at a time, and importing it takes a fifth of a small check of a cross.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

_GOLDEN = (math.sqrt(5) - 1) / 2


def golden_minimum(
    function: Callable[[np.ndarray], Any], near: np.ndarray, far: np.ndarray, precision: float
) -> tuple[np.ndarray, np.ndarray]:
    """Where each has its minimum between `near` and `far`, to within `precision`, and its value."""
    inner = far + _GOLDEN * (near - far)
    lowest = function(inner)
    while np.abs(far - inner).max() > precision:
        trial = near + _GOLDEN * (far - near)
        tried = function(trial)
        better = tried < lowest
        near, far = np.where(better, inner, trial), np.where(better, far, near)
        inner, lowest = np.where(better, trial, inner), np.minimum(tried, lowest)
    return inner, lowest
