"""The weight of a subset, from its fit and its size."""

import math
from typing import NamedTuple

import numpy as np

from gamete.core.errors import require_range

# A closer fit is rounding. All exact fits tie here, so the smallest of them wins.
LEAST_UNEXPLAINED = 1e-12


class Score(NamedTuple):
    """A subset's log weight is its log prior, less each of these times what it names."""

    power: float  # the log of its residual sum of squares over that of the empty subset
    penalty: float  # its number of columns
    volume: float = 0.0  # the log determinant of its columns' products


def bic_delta(rows: int, delta: float) -> Score:
    require_range("--delta", delta, 0, 1000)
    return Score(rows / 2, delta * math.log(rows) / 2)


def default_cap(freedom: int, widths: np.ndarray) -> int:
    """The most terms in a subset, given the degrees of freedom that the fixed columns leave.

    BIC grows without bound as a fit nears saturation, so subsets must stay well short of it.
    If all terms together use at most half the freedom, they do. Otherwise a subset gets a share
    1 / log(terms) of it, the order of size up to which a search among so many can tell signal
    from noise, and never over half. The ceiling of 200 bounds time and memory.
    """
    if 2 * widths.sum() <= freedom:
        return min(len(widths), 200)
    columns = freedom / max(math.log(len(widths)), 2)
    return min(max(int(columns / widths.mean()), 1), 200)
