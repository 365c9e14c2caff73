"""What either method finds, and the limit on the number of changes that they share."""

import math
from typing import Any, NamedTuple

import numpy as np

from gamete.changepoint.priors import Prior
from gamete.changepoint.process import Process
from gamete.core.errors import InputError
from gamete.inference.chains import Samples

MOST_CHANGES = 600

_USUAL_CAP = 30


class Fit(NamedTuple):
    prior: Prior  # with the cap that was used
    steps: Samples  # [chain, draw, ...]
    probabilities: np.ndarray  # [k]
    log_marginals: np.ndarray  # [k], in the units of the process; NaN where unknown
    errors: np.ndarray  # [k], of those
    given_k: dict[int, np.ndarray]  # k to [change, (mean, sd, three quantiles)], where exact
    summary: dict[str, Any]


def most_possible(process: Process) -> int:
    return len(process.breaks) - 3 if process.periodic else MOST_CHANGES


def cap_for(process: Process, changes: float) -> int:
    """A cap with ample room above this many changes."""
    wanted = max(_USUAL_CAP, math.ceil(changes + 5 * math.sqrt(changes) + 5))
    return min(wanted, most_possible(process), MOST_CHANGES)


def raise_cap(process: Process, prior: Prior) -> Prior:
    if prior.most == MOST_CHANGES:
        raise InputError(
            f"The data call for more than {MOST_CHANGES} changes, which is the limit. Fit a "
            "shorter stretch, or for noisy counts give a larger --dispersion."
        )
    return prior._replace(most=min(2 * prior.most, most_possible(process), MOST_CHANGES))


def is_final(process: Process, prior: Prior) -> bool:
    """Whether no more changes than the cap's can exist."""
    return process.periodic and prior.most == most_possible(process)
