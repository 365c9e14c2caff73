"""A first look at a trait by regression at a few hundred sites, for a prior and the proposals."""

from typing import NamedTuple

import numpy as np

from gamete.qtl.sampler.state import Model
from gamete.qtl.sites import Sites

_BIN_CM = 5.0
_MOST_BINS = 400  # plus up to one a chromosome; keeps bin-by-bin tables small
_OBVIOUS_CHI_SQUARE = 18.0


class CoarseScan(NamedTuple):
    """A *bin* is a run of neighbouring sites, and its *anchor* the middle one."""

    bin_of: np.ndarray  # [site]
    bin_start: np.ndarray  # [bin + 1]: first sites
    anchors: np.ndarray
    columns: np.ndarray  # [effect, bin, individual]: expected codes of effects that can interact
    residual: np.ndarray  # the trait less its obvious effects
    variance: float  # of that residual, on the standard scale
    obvious: np.ndarray  # the site of each, strongest first


def scan_coarsely(sites: Sites, arrays: Model, trait: np.ndarray) -> CoarseScan:
    width = max(_BIN_CM, sites.length.sum() / _MOST_BINS)
    genome, count = sites.genome, arrays.n_observed
    step = (sites.position - sites.position[sites.first[genome.chromosome]]) // width
    opens = np.append(True, (np.diff(step) != 0) | (np.diff(genome.chromosome) != 0))
    bin_start = np.append(np.flatnonzero(opens), len(opens))
    anchors = (bin_start[:-1] + bin_start[1:]) // 2

    columns = np.zeros((arrays.n_interacting.max(), len(anchors), len(trait)), np.float32)
    for kind, used in enumerate(arrays.n_interacting):
        here = genome.kind[anchors] == kind
        probabilities, coding = genome.probabilities[anchors[here]], arrays.coding[kind, :used]
        columns[:used, here] = np.einsum("bsi,esi->ebi", probabilities, coding)

    residual, found = _remove_obvious(trait, columns.reshape(-1, len(trait)), count)
    variance = float(np.clip(residual @ residual / count, 0.01, 1))
    bin_of, obvious = opens.cumsum() - 1, anchors[found % len(anchors)]
    return CoarseScan(bin_of, bin_start, anchors, columns, residual, variance, obvious)


def _remove_obvious(
    trait: np.ndarray, columns: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    residual, found = trait.copy(), np.empty(0, int)
    squares = np.einsum("ci,ci->c", columns, columns) + np.float32(0.01)
    while len(found) < min(count // 5, 100):
        scores = columns @ residual
        explained = scores * scores / squares
        best = explained.argmax()
        if count * explained[best] <= _OBVIOUS_CHI_SQUARE * (residual @ residual - explained[best]):
            break
        residual -= columns[best] * (scores[best] / squares[best])
        found = np.append(found, best)
    return residual, found
