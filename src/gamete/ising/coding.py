"""From 0/1 coding to -1/+1 and back. With x = (s + 1) / 2, both give the same chances."""

import numpy as np

from gamete.core.errors import InputError
from gamete.ising.estimate import Estimate
from gamete.ising.graph import Graph

BINARY, SPIN = "0/1", "-1/+1"
_SPELLINGS = {"0/1": BINARY, "01": BINARY, "binary": BINARY}
_SPELLINGS |= dict.fromkeys(["spin", "-1/+1", "-1/1", "+1/-1"], SPIN)


def read_coding(coding: str) -> str:
    if (spelling := str(coding).strip().casefold()) not in _SPELLINGS:
        raise InputError(f"--coding cannot be {coding!r}. Choose 0/1, or spin for -1/+1.")
    return _SPELLINGS[spelling]


def as_spins(graph: Graph, estimate: Estimate) -> Estimate:
    fields, couplings = np.split(estimate.theta, [graph.variables])
    theta = np.concatenate([fields / 2 + graph.sum_at_ends(couplings) / 4, couplings / 4])
    variances = np.concatenate(
        [estimate.spin_variances, estimate.variances[graph.variables :] / 16]
    )
    log_partition = estimate.log_partition
    if log_partition is not None:
        log_partition -= fields.sum() / 2 + couplings.sum() / 4
    return estimate._replace(theta=theta, variances=variances, log_partition=log_partition)


def from_spins(graph: Graph, theta: np.ndarray) -> np.ndarray:
    fields, couplings = np.split(theta, [graph.variables])
    return np.concatenate([2 * fields - 2 * graph.sum_at_ends(couplings), 4 * couplings])
