"""What every route to a fit gives, in 0/1 coding."""

from typing import NamedTuple

import numpy as np

# The weak prior is normal on each coupling, a log odds ratio, and flat on the fields. Swapping a
# variable's two values only changes signs under it.
WEAK_SD = 2.5


class Estimate(NamedTuple):
    theta: np.ndarray  # [parameter]
    variances: np.ndarray  # [parameter]
    spin_variances: np.ndarray  # [variable]: of the fields in -1/+1 coding
    log_partition: float | None
    log_likelihood: float | None  # without the prior
    iterations: int
    converged: bool
    notes: tuple[str, ...] = ()  # sentences on anything that is not exact


class Existence(NamedTuple):
    """Whether the likelihood has one finite maximum."""

    exists: bool | None  # None if undecided
    causes: tuple["Cause", ...] = ()


class Cause(NamedTuple):
    """A smallest set of variables that loses the maximum by itself."""

    variables: tuple[int, ...]
    unseen: tuple[tuple[int, ...], ...] = ()  # a few of their combinations whose chances go to 0
